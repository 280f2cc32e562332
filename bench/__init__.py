"""Benchmarks: each job runs through levada, its limit and its peers. docs/benchmarks.md has the method."""
