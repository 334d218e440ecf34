"""From YAML text to validated settings."""
