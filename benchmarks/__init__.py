"""Benchmarks. `docs/benchmarks.md` gives their commands and their current figures."""
