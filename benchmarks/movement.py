"""Estimates for the operators that move data, against their limits and their compulsory traffic.

    python -m benchmarks.movement [--soc SOC]

The goals are 1.3 times the limit for runs of 512 bytes or more, 4 times for the rest, and traffic of 1.05 times.
"""

import argparse
from contextlib import closing
from itertools import groupby
from typing import Any

from opgen import pipeline
from opgen.api import open_harness
from opgen.dtypes import DType
from opgen.hardware.socs import find_chip
from opgen.perf.estimate import profile
from opgen.perf.machine import machine_of
from opgen.spec.finding import find_spec
from opgen.verify.sizes import form_with_shapes

LONG, SHORT = 1.3, 4.0
TRAFFIC = 1.05
END = 1 << 40


def sliced(*bounds: tuple[int, int, int]) -> dict[str, Any]:
    begin, end, steps = zip(*bounds, strict=True)
    return {"begin": begin, "end": end, "steps": steps, "axes": tuple(range(-len(bounds), 0))}


# The operator, its goal, the dtype, the shape of x or of its members, and the attrs.
CALLS: list[tuple[str, float, str, Any, dict[str, Any]]] = [
    ("pack", LONG, "float16", [(4096, 1024)] * 4, {"axis": 0}),
    ("pack", LONG, "int8", [(4328, 512)] * 2, {"axis": 1}),
    ("pack", LONG, "int64", [(1228, 512)] * 2, {"axis": 1}),
    ("pack", LONG, "float32", [(4096, 250)] * 3, {"axis": 1}),
    ("pack", LONG, "float32", [(64, 128)] * 1000, {"axis": 0}),
    ("pack", SHORT, "float32", [(1024, 1024)] * 2, {"axis": -1}),
    ("pack", SHORT, "float16", [(1024, 1024)] * 3, {"axis": -1}),
    ("pack", SHORT, "uint8", [(1080, 1920)] * 3, {"axis": -1}),
    ("pack", SHORT, "int64", [(512, 512)] * 5, {"axis": -1}),
    ("pack", SHORT, "float32", [(4096,)] * 1000, {"axis": -1}),
    ("pack", SHORT, "uint8", [(1 << 20, 3)] * 2, {"axis": 1}),
    ("concat_d", LONG, "bfloat16", [(16378, 6, 128), (16378, 5, 128)], {"concat_dim": 1}),
    ("concat_d", LONG, "bfloat16", [(rows, 128) for rows in (1725, 49, 1098, 59, 2048) * 8], {"concat_dim": 0}),
    ("concat_d", LONG, "float32", [(4096, 129), (4096, 1000), (4096, 333)], {"concat_dim": 1}),
    ("concat_d", SHORT, "uint8", [(1 << 20, 3), (1 << 20, 1)], {"concat_dim": 1}),
    ("concat_d", SHORT, "float32", [(1 << 18, width) for width in (3, 1, 7, 2)], {"concat_dim": 1}),
    ("concat_d", SHORT, "float16", [(1 << 16, 64), (1 << 16, 32)], {"concat_dim": 1}),
    ("split", LONG, "float16", (8192, 3072), {"split_dim": 1, "num_split": 3}),
    ("split", SHORT, "float32", (31, 4700, 96), {"split_dim": 2, "num_split": 2}),
    ("unpack", LONG, "float32", (8, 1024, 1024), {"axis": 0}),
    ("unpack", SHORT, "uint8", (1080, 1920, 3), {"axis": -1}),
    ("unpack", SHORT, "float32", (1 << 20, 4), {"axis": -1}),
    ("transpose", LONG, "float16", (1024, 4, 12288), {"perm": (1, 0, 2)}),
    ("transpose", LONG, "float32", (6, 64, 8, 160), {"perm": (0, 2, 1, 3)}),
    ("transpose", SHORT, "float16", (2048, 32, 96), {"perm": (1, 2, 0)}),
    ("transpose", SHORT, "float32", (2048, 2048), {"perm": (1, 0)}),
    ("transpose", SHORT, "int8", (4097, 511), {"perm": (1, 0)}),
    ("transpose", SHORT, "uint8", (1080, 1920, 3), {"perm": (1, 0, 2)}),
    ("transpose", SHORT, "float16", (4, 5, 6, 7, 6, 5, 8, 9), {"perm": (7, 5, 3, 1, 6, 4, 2, 0)}),
    ("slice", LONG, "float32", (4096, 4096), sliced((0, END, 2), (1024, 3072, 1))),
    ("slice", LONG, "float16", (4096, 4096), sliced((-1, -END, -1), (3, 4001, 1))),
    ("slice", SHORT, "float32", (2048, 2048), sliced((-1, -END, -1))),
    ("slice", SHORT, "float32", (2048, 4096), sliced((0, END, 2))),
    ("slice", SHORT, "uint8", (1080, 1920, 4), sliced((0, 3, 1))),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--soc", default="ascend910b")
    machine = machine_of(find_chip(parser.parse_args().soc))
    print("estimate over limit (goal), us, traffic; ! marks a miss")
    for name, calls in groupby(CALLS, key=lambda call: call[0]):
        with closing(open_harness(pipeline.compile_spec(find_spec(name)), machine.chip)) as harness:
            for _, goal, dtype, shape, attrs in calls:
                signature = next(each for each in harness.support if each["T"] is DType(dtype))
                form = form_with_shapes(harness.spec, signature, attrs, {"x": shape})
                result = profile(harness, form, machine)
                ratio, traffic = result.estimated_us / result.limit_us, result.gm_bytes / result.work.gm_bytes
                print(
                    f"{ratio:6.2f}{' !'[ratio > goal]}({goal}) {result.estimated_us:8.1f} {traffic:5.2f}"
                    f"{' !'[traffic > TRAFFIC]} {result.bound:8}{name} {form}"
                )


if __name__ == "__main__":
    main()
