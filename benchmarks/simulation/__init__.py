"""The parts of `benchmarks/night`."""
