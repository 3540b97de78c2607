"""A C++ model of CANN, its build cache and its driver."""
