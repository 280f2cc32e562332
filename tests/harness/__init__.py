"""Real servers, a levada runner and a replay model, shared by the tests, the demo and the benchmarks."""
