"""Speed, memory and size targets, each printed beside its measurement. See docs/benchmarks.md."""
