"""Grid cells in, stored estimates out: seeds, runner and store."""
