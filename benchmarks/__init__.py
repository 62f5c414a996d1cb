"""Speed, memory and accuracy, measured: run `python -m benchmarks.NAME DATA`."""
