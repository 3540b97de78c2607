"""Estimates for gathers and stores of whole rows, against the time of their compulsory bytes, on the 910B.

    python -m benchmarks.runs [OPERATOR...]

That time is the launch of all cores, and the bytes at the best measured rate. The goal is 1.5 times it for rows of
1 KiB or more, and 2 times for the operator that also normalises and rotates.
"""

import argparse
from contextlib import closing
from typing import Any

from opgen import pipeline
from opgen.api import open_harness
from opgen.perf.estimate import profile
from opgen.perf.machine import machine_of
from opgen.spec.finding import find_spec
from opgen.verify.harness import choose_chip
from opgen.verify.sizes import form_with_shapes

Shapes = dict[str, tuple[int, ...]]


def _paged(tokens: int, heads: int) -> Shapes:
    cache = (tokens // 128 + 64, 128, heads, 128)
    return {"key": (tokens, heads, 128), "value": (tokens, heads, 128), "key_cache": cache, "value_cache": cache}


def _fused(tokens: int) -> Shapes:
    cache = (tokens // 128 + 8, 128, 8, 128)
    return {"qkv": (tokens, 6144), "cos_sin_cache": (8192, 128), "key_cache": cache, "value_cache": cache}


# For each operator: its goal, its attrs, and the shapes of its calls. The dtypes are float16, and int64 where allowed.
CALLS: dict[str, tuple[float, dict[str, Any], list[Shapes]]] = {
    "embedding": (
        1.5,
        {},
        [
            {"weight": (max(tokens, 8192), width), "indices": (tokens,)}
            for tokens, width in ((32, 512), (1024, 512), (8192, 512), (32768, 512), (32, 4096), (4096, 4096))
        ],
    ),
    "reshape_and_cache": (
        1.5,
        {},
        [_paged(*each) for each in ((1, 4), (16, 4), (64, 4), (256, 4), (1024, 4), (8192, 4), (32768, 4), (4096, 8))],
    ),
    "split_qkv_rms_norm_rope_cache": (2, {"num_heads": 32}, [_fused(tokens) for tokens in (1, 32, 256, 4096)]),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("operators", nargs="*", default=list(CALLS))
    arguments = parser.parse_args()
    print("estimate over the bytes' time and over the limit, traffic over compulsory, us; ! marks a miss")
    for name in arguments.operators:
        goal, attrs, calls = CALLS[name]
        compiled = pipeline.compile_spec(find_spec(name))
        with closing(open_harness(compiled, choose_chip(compiled.operator, "ascend910b"))) as harness:
            machine = machine_of(harness.chip)
            signature = [each for each in harness.support if str(each["T"]) == "float16"][-1]
            for shapes in calls:
                result = profile(harness, form_with_shapes(harness.spec, signature, attrs, shapes), machine)
                us = result.estimated_us
                ratio, traffic = us / result.work.bytes_limit_us(machine), result.gm_bytes / result.work.gm_bytes
                figures = f"{ratio:5.2f}{' !'[ratio > goal]}{us / result.limit_us:6.2f}{traffic:6.2f}{us:8.1f}"
                print(f"{figures}  {result.bound:8}{name} {shapes}"[:160], flush=True)


if __name__ == "__main__":
    main()
