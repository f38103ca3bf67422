"""Measurements that are too slow for the tests. Run `python -m benchmarks --help`."""
