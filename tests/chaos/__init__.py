"""Strikes running pipelines with faults, and checks that each destination ends equal to its source.

A trial joins one of `origins` to one of `destinations`, and `faults` strike it. `run` plans the trials.
"""
