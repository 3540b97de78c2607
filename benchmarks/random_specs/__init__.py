"""Random specs from the whole language, run against the golden: python -m benchmarks.random_specs --help"""
