"""The rows, models, measurement and page of benchmark.py."""
