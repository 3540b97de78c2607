"""Each function of the formula language in ops-math's `golden.py`. A name with an underscore is from its template."""

TAKE_LISTS = ("len", "stack", "concatenate")
NEED_SCIPY = ("sigmoid", "erf", "erfc", "silu", "gelu")

# By the rule that gives their type. Each is numpy's function of that name, unless `_OTHERWISE` has it.
_ELEMENTWISE = {
    "same": (
        *("add", "subtract", "multiply", "negative", "abs", "sign", "minimum", "maximum"),
        *("bitwise_and", "bitwise_or", "bitwise_xor", "invert"),
    ),
    "number": ("floor_divide", "remainder", "fmod", "power", "left_shift", "right_shift"),
    "rounding": ("floor", "ceil", "trunc", "round"),
    "comparison": ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal"),
    "test": ("signbit", "isnan", "isinf", "isfinite"),
    "float": (
        *("divide", "sqrt", "rsqrt", "exp", "expm1", "log", "log2", "log10", "log1p", "sigmoid", "erf", "erfc"),
        *("sin", "cos", "tan", "arcsin", "arccos", "arctan", "arctan2"),
        *("sinh", "cosh", "tanh", "arcsinh", "arccosh", "arctanh"),
    ),
}
_OTHERWISE = {
    "power": "_power",
    "rsqrt": "lambda x: 1 / _np.sqrt(x)",
    "sigmoid": 'lambda x: 1 / (1 + _np.exp(-x)) if x.dtype.kind == "c" else _special.expit(x)',
    "erf": "_special.erf",
    "erfc": "_special.erfc",
}
_REDUCTIONS = ("sum", "mean", "max", "min", "prod", "any", "all", "argmax", "argmin")
_NUMPY_VIEWS = ("expand_dims", "squeeze", "swapaxes", "flip", "roll", "tile", "repeat")
_OWN = (
    *("where", "clip", "cast", "view", "len", "range", "groups", "blocks"),
    *("reshape", "transpose", "split", "unstack", "stack", "concatenate", "strided_slice"),
    *("broadcast_to", "zeros", "full", "var", "std", "softmax", "log_softmax", "logsumexp"),
    *("silu", "softplus", "gelu"),
)
_SCANS = {"cumsum": "add", "cumprod": "multiply", "cummax": "maximum", "cummin": "minimum"}
_OWN_BY_POSITION = (
    *("take", "take_along_axis", "sort", "argsort", "topk", "searchsorted"),
    *("arange", "tril", "triu", "pad"),
)
BY_POSITION = (*_SCANS, *_OWN_BY_POSITION)

DEFINITIONS = {
    **{
        name: f'_elementwise("{name}", "{rule}", {_OTHERWISE.get(name, f"_np.{name}")})'
        for rule, names in _ELEMENTWISE.items()
        for name in names
    },
    **{name: f'_reduction("{name}")' for name in _REDUCTIONS},
    **{name: f"_viewing(_np.{name})" for name in _NUMPY_VIEWS},
    **{name: f"_{name}" for name in (*_OWN, *_OWN_BY_POSITION)},
    **{name: f"_scan(_np.{function})" for name, function in _SCANS.items()},
    "sliding_window_view": "_viewing(_np.lib.stride_tricks.sliding_window_view)",
    "int": "int",
    "zip": "lambda first, second: tuple(zip(first, second))",
    "relu": 'lambda value: _elementwise("maximum", "same", _np.maximum)(value, 0)',
}
