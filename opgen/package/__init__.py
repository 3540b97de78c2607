"""Wraps rendered operators in what their users build: a CMake project, or folders for the ops-math tree."""
