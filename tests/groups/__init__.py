"""Processes that share a topic."""
