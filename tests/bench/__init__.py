"""Benchmarks and their peers. Run one from `tests/` as `python -m bench.NAME`."""
