"""Inputs that depend on their shape alone, and on a seed where two must differ."""

import itertools

import torch


def _generator(shape, seed):
    return torch.Generator().manual_seed(hash((*shape, seed)) % 2**32)


def normal(*shape, seed=0):
    return torch.randn(shape, generator=_generator(shape, seed))


def half(*shape, seed=0):
    return normal(*shape, seed=seed).half()


def brain(*shape, seed=0):
    return normal(*shape, seed=seed).bfloat16()


def below(end, *shape, start=0, seed=0):
    return torch.randint(start, end, shape, generator=_generator(shape, seed))


def ints(*values):
    return torch.tensor(values, dtype=torch.int32)


def every(**choices):
    """Each combination of some attrs' values."""
    return [dict(zip(choices, values, strict=True)) for values in itertools.product(*choices.values())]


def calls(inputs, attrs=({},), **fixed):
    return [(inputs, fixed | each) for each in attrs]
