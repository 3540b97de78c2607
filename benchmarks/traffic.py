"""GM traffic and estimates for the operators that compute on lists, groups and ranks, and for RmsNormGrad.

    python -m benchmarks.traffic

The goal is traffic of at most 1.05 times the compulsory bytes, and 1.1 for RmsNormGrad. Each runs on the first
SoC of its spec.
"""

from contextlib import closing
from dataclasses import replace
from typing import Any

from benchmarks.movement import TRAFFIC
from opgen import pipeline
from opgen.api import open_harness
from opgen.perf.estimate import profile
from opgen.perf.machine import machine_of
from opgen.spec.finding import find_spec
from opgen.verify.harness import choose_chip
from opgen.verify.sizes import form_with_shapes

UNEQUAL = [(1 << 23,), *[(40_000,)] * 100, *[(768,)] * 200]
GRADIENTS = [(8192, 4096), (65536, 128), (1024, 7168), (128, 4096), (4096, 16384)]
# The operator, the shapes of its inputs, and the number of ranks.
CALLS: list[tuple[str, dict[str, Any], int]] = [
    ("add_n", {"x": [(2048, 2048)] * 8}, 0),
    ("foreach_add", {"x1": UNEQUAL}, 0),
    ("foreach_addcdiv_scalar", {"x1": UNEQUAL}, 0),
    ("foreach_norm", {"x": UNEQUAL}, 0),
    ("grouped_block_quant", {"x": (8192, 4096), "group_index": (64,)}, 0),
    ("grouped_block_quant", {"x": (32000, 64), "group_index": (1000,)}, 0),
    ("grouped_dynamic_mx_quant", {"x": (8192, 4096), "group_index": (64,)}, 0),
    ("grouped_dynamic_mx_quant", {"x": (32000, 64), "group_index": (1000,)}, 0),
    ("quant_all_reduce", {"x": (1024, 8192)}, 2),
    ("quant_all_reduce", {"x": (1024, 8192)}, 8),
    ("quant_all_reduce_bias", {"x": (1024, 8192)}, 8),
    *(("rms_norm_grad", {"dy": shape}, 0) for shape in GRADIENTS),
]
GOALS = {"rms_norm_grad": 1.1}


def main() -> None:
    print("traffic over compulsory, estimate over limit, us; ! marks a miss")
    for name, shapes, ranks in CALLS:
        compiled = pipeline.compile_spec(find_spec(name))
        with closing(open_harness(compiled, choose_chip(compiled.operator, None))) as harness:
            form = replace(form_with_shapes(harness.spec, next(iter(harness.support)), {}, shapes), ranks=ranks)
            result = profile(harness, form, machine_of(harness.chip))
        traffic, ratio = result.gm_bytes / result.work.gm_bytes, result.estimated_us / result.limit_us
        mark = " !"[traffic > GOALS.get(name, TRAFFIC)]
        print(f"{traffic:5.2f}{mark} {ratio:6.2f} {result.estimated_us:8.1f}  {name} {form}"[:160])


if __name__ == "__main__":
    main()
