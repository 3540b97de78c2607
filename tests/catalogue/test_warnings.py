"""The catalogue compiles without a warning. CI runs this with clang too, on which the device compiler is based."""

import functools
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from opgen import pipeline
from opgen.api import open_harness
from opgen.hardware.socs import FAMILIES
from opgen.resources import CATALOGUE
from opgen.sim.compiler import find_compiler, read_sources
from opgen.sim.kernel_parts import kernel_parts
from opgen.sim.runtime import COMMON_FLAGS, HOST_INCLUDES, KERNEL_INCLUDES
from opgen.spec.finding import find_spec
from opgen.verify.harness import choose_chip

ONE_OF_EACH = (
    "log",
    "add",
    "softmax",
    "transpose",
    "foreach_add",
    "grouped_block_quant",
    "quant_all_reduce",
    "top_k",
    "crc32",
)
WITH_KERNEL = sorted({path.parents[1] for path in (Path(__file__).parents[2] / "generated").glob("*/op_kernel/*.cpp")})


@pytest.mark.parametrize("name", ONE_OF_EACH)
def test_operator(name, opgen_test):
    compiled = pipeline.compile_spec(find_spec(name))
    with closing(open_harness(compiled, choose_chip(compiled.operator, None))) as harness:
        assert harness.simulator.built.warnings == ""
    report = opgen_test(name, "--case", "*/typical")
    assert report["ok"], report["failures"]


@pytest.fixture(scope="module")
def clang_says(tmp_path_factory):
    """What clang says of a kernel's unit. Our headers are precompiled once for each architecture."""
    compiler = find_compiler()
    if not compiler.is_clang:
        pytest.skip("set CXX to clang; test_operators.py compiles every kernel with the default compiler")

    def run(flags, arguments, text, folder):
        command = [*compiler.command, "-std=c++17", *COMMON_FLAGS, *flags, *KERNEL_INCLUDES, HOST_INCLUDES[0]]
        return subprocess.run([*command, *arguments], input=text, cwd=folder, capture_output=True, text=True)

    @functools.cache
    def precompiled(flags, standard):
        folder = tmp_path_factory.mktemp("clang")
        text = standard + '#include "sim/registration.h"\n#include "kernel_operator.h"\n'
        arguments = ["-fpch-instantiate-templates", "-x", "c++-header", "-", "-o", "kernel.pch"]
        result = run(flags, arguments, text, folder)
        assert result.returncode == 0, result.stderr
        return folder / "kernel.pch"

    def says(folder, flags, text):
        header = precompiled(flags, text.partition('#include "')[0])  # the standard library must come before ours
        result = run(flags, ["-fsyntax-only", "-include-pch", header, "-x", "c++", "-"], text, folder)
        return result.returncode, result.stderr

    return says


@pytest.mark.parametrize("folder", WITH_KERNEL, ids=lambda folder: folder.name)
def test_clang_takes_the_kernel_in_each_signature(folder, clang_says):
    operator = pipeline.compile_spec(CATALOGUE / f"{folder.name}.yaml").operator
    sources, seen = read_sources(folder), []
    # Each signature once, on the SoC with the most. The 310P has code of its own, which one signature shows.
    for soc in sorted(operator.support, key=lambda soc: -len(operator.kernel_variants(soc))):
        variants = operator.kernel_variants(soc)
        chosen = [each for each in variants if each not in seen] or ([] if FAMILIES[soc].has_copy_pad else variants[:1])
        seen += chosen
        for part in kernel_parts(sources, FAMILIES[soc], chosen):
            for unit in part.units:
                assert clang_says(folder, part.flags, unit) == (0, "")
    assert seen
