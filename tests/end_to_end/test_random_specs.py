"""Random specs and shapes, compiled and compared with the golden. `--random-specs N` says how many."""

import itertools
import traceback
from contextlib import closing
from dataclasses import replace

import pytest
import yaml
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import mutually_broadcastable_shapes

from opgen import pipeline
from opgen.api import open_harness
from opgen.hardware.socs import FAMILIES
from opgen.verify.cases.computation import Computation
from opgen.verify.cases.generated import generated_cases
from opgen.verify.cases.stated import Example
from opgen.verify.data.ranges import typical_values
from opgen.verify.harness import choose_chip
from opgen.verify.running import run_case
from opgen.verify.sizes import form_with_shapes

FLOAT_FUNCTIONS = """abs sign floor ceil trunc round sqrt rsqrt exp expm1 log log2 log10 log1p sin cos tan arcsin arccos
arctan sinh cosh tanh arcsinh arccosh arctanh erf erfc sigmoid""".split()  # noqa: SIM905
COMPARISONS = ["==", "!=", "<", "<=", ">", ">="]

# In a form, F, I and B stand for a float, an integer and a bool tensor, and f and i for the same or a host number.
SHARED_FORMS = ["{T} + {t}", "{t} - {T}", "{T} * {t}", "-{T}", "abs({T})", "minimum({T}, {t})", "maximum({t}, {T})"]
SHARED_FORMS += ["clip({T}, {t}, {t})", "where({B}, {T}, {t})", "where({B}, {t}, {T})", "{T} if flag else {T}"]
SHARED_FORMS += ["{T} // {t}", "{T} % {t}", "fmod({T}, {t})", "{T} ** 2", "{T} ** 3", "{T} ** {t}", "sign({T})"]
FORMS = {
    "F": [
        [form.replace("{T}", "{F}").replace("{t}", "{f}") for form in SHARED_FORMS],
        ["{F} + {f}", "{F} - {f}", "{F} * {f}", "{F} / {f}", "{f} / {F}", "{F} * {f} + {f}", "{F} if p > 1 else {f}"],
        [f"{function}({{F}})" for function in FLOAT_FUNCTIONS] + ["arctan2({F}, {f})"],
        ["{I} * {F}", "{I} / {i}", "{B} * {F}", "cast({F}, float16)", "cast({I}, float32)", "where({B}, 1.5, p)"],
    ],
    "I": [
        [form.replace("{T}", "{I}").replace("{t}", "{i}") for form in SHARED_FORMS],
        ["{I} & {i}", "{I} | {i}", "{I} ^ {i}", "~{I}", "{I} << {i}", "{I} >> {i}"],
        [
            "cast({F}, int32)",
            "cast({F}, int8)",
            "cast({I}, int16)",
            "cast({I}, uint8)",
            "{B} + {I}",
            "where({B}, 3, n)",
        ],
    ],
    "B": [
        [f"{{F}} {comparison} {{f}}" for comparison in COMPARISONS],
        [f"{{I}} {comparison} {{i}}" for comparison in COMPARISONS],
        ["{B} & {B}", "{B} | {B}", "{B} ^ {B}", "~{B}", "{B} == {B}", "where({B}, {B}, {B})", "cast({F}, bool)"],
        ["isnan({F})", "isinf({F})", "isfinite({F})", "signbit({F})"],
    ],
}
HOST_NUMBERS = {"f": ["0.5", "2", "(-1.25)", "0", "1", "0.1", "p", "(p * p + 1)"], "i": ["2", "1", "0", "3", "7", "n"]}
DTYPES = {
    "F": ["float16", "float32", "bfloat16", "float64"],
    "I": ["int32", "int8", "uint8", "int16", "int32", "int64", "uint16", "uint32"],
    "B": ["bool"],
}


class Operands:
    """Fills the places of a form."""

    def __init__(self, draw, names):
        self.draw, self.names = draw, names

    def __getitem__(self, kind):
        if kind in HOST_NUMBERS and self.draw(st.booleans()):
            return self.draw(st.sampled_from(HOST_NUMBERS[kind]))
        known = self.names[kind.upper()]
        if not known:
            return {"I": "cast({F}, int32)", "B": "({F} > 0)"}[kind.upper()].format_map(self)
        return self.draw(st.sampled_from(known[::-1]))  # the latest first, so that formulas grow deep


@st.composite
def specs(draw):
    soc = draw(st.sampled_from(["ascend910b", *FAMILIES]))
    kinds = ["F", *draw(st.lists(st.sampled_from("FIFB"), min_size=1, max_size=4))]
    inputs = {f"x{number}": {"dtype": kind} for number, kind in enumerate(kinds)}
    for tensor in list(inputs.values())[2:]:
        tensor |= draw(st.sampled_from([{}, {}, {}, {"scalar": True}, {"shape": [1]}]))
    names = {kind: [name for name, tensor in inputs.items() if tensor["dtype"] == kind] for kind in DTYPES}
    operands = Operands(draw, names)

    values, lines = {}, []
    for number in range(draw(st.integers(4, 9))):
        kind = draw(st.sampled_from("FFIB" if "I" in kinds else "FFFB"))
        form = draw(st.sampled_from(FORMS[kind]).flatmap(st.sampled_from))
        lines.append(f"v{number} = {form.format_map(operands)}")
        names[kind].append(f"v{number}")
        values[f"v{number}"] = kind
    # Each value that nothing reads is an output, so that no line is dead.
    last = [name for number, name in enumerate(values) if not any(name in line for line in lines[number + 1 :])]
    outputs = {f"y{number}": {"dtype": values[name]} for number, name in enumerate(last)}
    lines += [f"{output} = {name}" for output, name in zip(outputs, last, strict=True)]
    # All outputs must have one shape, whichever inputs they read.
    if len(outputs) > 1:
        for tensor in (inputs["x0"], *outputs.values()):
            tensor["shape"] = ["..."]

    dtypes = {}
    for kind in dict.fromkeys(tensor["dtype"] for tensor in (inputs | outputs).values()):
        held = [dtype for dtype in DTYPES[kind] if dtype in FAMILIES[soc].dtypes]
        chosen = list(dict.fromkeys(draw(st.lists(st.sampled_from(held), min_size=1, max_size=2))))
        dtypes[kind] = {"aicore": chosen, "aicpu": list(chosen)}
    tiling = {"core_split": draw(st.sampled_from(["big_small", "even"])), "buffers": draw(st.sampled_from([2, 1]))}
    if draw(st.booleans()):
        tiling["tile_elements"] = draw(st.sampled_from([256, 1024]))
    return {
        "spec": 1,
        "name": "RandomFormula",
        "socs": [soc],
        "dtypes": dtypes,
        "inputs": inputs,
        "outputs": outputs,
        "attrs": {
            "p": {"type": "float", "default": 0.3},
            "n": {"type": "int", "default": 5},
            "flag": {"type": "bool", "default": False},
        },
        "compute": "\n".join(lines) + "\n",
        "tiling": tiling,
    }


REDUCTIONS = {
    "F": ["sum({F}", "mean({F}", "max({F}", "min({F}", "sum({F} * {F}", "prod(clip({F}, -1.25, 1.25)", "mean({I}"],
    "I": ["max({I}", "min({I}", "cast(sum({I}", "cast(prod({I}", "cast(argmax({F}", "cast(argmin({I}"],
    "B": ["any({B}", "all({B}"],
}
AXES = ["-1", "0", "axis", "(0, -1)", "None", "range(1, x0.ndim)"]
VIEWS = ["{}", "{}", "{}", "{}[..., 1::2]", "{}[::3]", "split({}, 2, axis=-1)[1]", "transpose({})", "{}[1:, None]"]


@st.composite
def row_specs(draw):
    """Reductions over one set of axes and of one view, with elementwise work before, between and after."""
    spec = draw(specs())
    soc = draw(st.sampled_from(["ascend910b", "ascend950"]))
    kinds = ["F", "F", *draw(st.lists(st.sampled_from("IFB"), max_size=2))]
    inputs = {f"x{number}": {"dtype": kind, "shape": ["..."]} for number, kind in enumerate(kinds)}
    axes, view = draw(st.sampled_from(AXES)), draw(st.sampled_from(VIEWS))
    if view == "{}":
        del inputs["x1"]["shape"]
    lines = [f"w{number} = {view.format(name)}" for number, name in enumerate(inputs)]
    lines[1] += " + 0 * w0" if view == "{}" else ""
    whole = {kind: [f"w{number}" for number, own in enumerate(kinds) if own == kind] for kind in DTYPES}
    operands, outputs = Operands(draw, whole), {}
    for number in range(draw(st.integers(1, 3))):
        kind = draw(st.sampled_from("FFFIB"))
        form = draw(st.sampled_from([each for each in REDUCTIONS[kind] if "arg" not in each or axes in AXES[:3]]))
        reduced = f"{form.format_map(operands)}, axis={axes}, keepdims=True)" + ", int32)" * form.startswith("cast")
        lines.append(f"r{number} = {reduced}")
        row = Operands(draw, {each: [f"r{number}"] if each == kind else names for each, names in whole.items()})
        mixed = {"F": "r{0} + {1}", "I": "r{0} - {1}", "B": "where(r{0}, {1}, 0.5)"}[kind]
        after = draw(st.sampled_from(FORMS["F"]).flatmap(st.sampled_from)).format_map(row)
        lines.append(f"v{number} = ({mixed.format(number, whole['F'][-1])}) * ({after})")
        whole["F"].append(f"v{number}")
        if draw(st.booleans()):
            outputs[f"y{number}"] = {"dtype": {"I": "int32", "B": "bool", "F": "F"}[kind]}, f"r{number}"
    if not outputs or draw(st.booleans()):
        outputs["y"] = {"dtype": "F"}, whole["F"][-1]
    dtypes = {}
    for kind in dict.fromkeys(kinds):
        chosen = list(dict.fromkeys(draw(st.lists(st.sampled_from(DTYPES[kind]), min_size=1, max_size=2))))
        dtypes[kind] = {"aicore": chosen, "aicpu": list(chosen)}
    return spec | {
        "socs": [soc],
        "dtypes": dtypes,
        "inputs": inputs,
        "outputs": {name: tensor for name, (tensor, _) in outputs.items()},
        "attrs": spec["attrs"] | {"axis": {"type": "int", "default": -1}},
        "compute": "\n".join(lines + [f"{name} = {value}" for name, (_, value) in outputs.items()]) + "\n",
        "tiling": draw(st.sampled_from([{}, spec["tiling"]])),
    }


@st.composite
def broadcasts(draw):
    """The shapes of five inputs that broadcast together, and the shape of the result."""
    long_side = draw(st.sampled_from([300, 40, 9, 4]))
    most_dims = {300: 2, 40: 3, 9: 5, 4: 8}[long_side]
    whole = tuple(draw(st.lists(st.integers(2, long_side), min_size=1, max_size=most_dims)))
    parts = mutually_broadcastable_shapes(num_shapes=5, base_shape=whole, max_dims=len(whole), max_side=long_side)
    return draw(parts).input_shapes, whole


def shape_cases(harness, drawn):
    spec = harness.spec
    for number, ((parts, whole), signature) in enumerate(zip(drawn, itertools.cycle(harness.support))):
        free = [name for name, tensor in spec.inputs.items() if tensor.shape is None and not tensor.scalar]
        shapes = {"x0": whole} | dict(zip(free, parts, strict=False))
        form = form_with_shapes(spec, signature, {"flag": number % 2 == 1}, shapes)
        if harness.accepts(form):
            yield Computation(f"shapes-{number}", form, typical_values(spec), core_count=(None, 1, 3)[number % 3])


def first_failure(path, drawn):
    compiled = pipeline.compile_spec(path)
    with closing(open_harness(compiled, choose_chip(compiled.operator, None))) as harness:
        for case in itertools.chain(generated_cases(harness), shape_cases(harness, drawn)):
            if not isinstance(case, Example):
                # A random formula is often badly conditioned. It need only be computed as it is written.
                result = run_case(replace(case, standards=()) if isinstance(case, Computation) else case, harness, 0)
                if result.outcome.status == "failed":
                    return f"{result.case}: {result.description}\n{result.outcome.message}"
    return None


@pytest.mark.parametrize("family", [specs, row_specs], ids=["elementwise", "rows"])
def test_random_specs(request, write_spec, family):
    findings = []

    # Shrinking would compile hundreds of operators, so a failing spec is kept as it is, and the run goes on.
    @seed(request.config.getoption("--random-seed"))
    @settings(
        max_examples=request.config.getoption("--random-specs"),
        phases=[Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(family(), st.lists(broadcasts(), min_size=6, max_size=6))
    def check(spec, drawn):
        path = write_spec(yaml.safe_dump(spec, sort_keys=False, default_flow_style=None))
        try:
            failure = first_failure(path, drawn)
        except Exception:
            failure = traceback.format_exc()
        if failure:
            findings.append(f"{path}\n{spec['compute']}{failure}")

    check()
    assert not findings, "\n\n".join(findings)
