"""Runs the examples of README.md and docs/ against the test servers."""
