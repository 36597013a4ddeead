"""Every vector as a test: `pytest conformance --impl IMPL`. conftest.py adds `test_vector`."""
