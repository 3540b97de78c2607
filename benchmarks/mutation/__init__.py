"""How many wrong operators `opgen test` catches, on random specs: python -m benchmarks.mutation --help"""
