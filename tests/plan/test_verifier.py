"""A sound plan of two stages, broken in one way at a time."""

from dataclasses import replace

import pytest

from opgen.dtypes import DType
from opgen.formula import analyse
from opgen.formula.host import MEMBER, ONE, ZERO
from opgen.formula.shapes import SCALAR
from opgen.plan import general_plan
from opgen.plan.model import Access, IndexStep, Plan
from opgen.plan.values import broadcast_to
from opgen.plan.verifier import BadPlan, verified
from opgen.spec.loader import read_spec


@pytest.fixture(scope="module")
def stages(write_spec):
    path = write_spec("""
        spec: 1
        name: TwoSums
        inputs: {x: {dtype: float32, shape: [M, N]}}
        outputs: {y: float32}
        compute: y = sum(exp(sum(x, axis=1)), axis=0)
    """)
    spec = read_spec(path).spec
    analysis = analyse(spec)
    (formula,) = analysis.formulas.values()
    return general_plan(spec, analysis, formula).stages


def storing(stage, **changes):
    (store,) = stage.stores
    return replace(stage, stores=(replace(store, **changes),))


def buffer_of(stage):
    return stage.stores[0].access.buffer


EACH_PIECE = IndexStep("piece", (ZERO, ONE, MEMBER), SCALAR)
BREAKS = {
    "too soon": lambda a, b: (a, replace(b, waits=False)),
    "stage 1 reads .* too soon": lambda a, b: (b, a),
    "too late": lambda a, b: (a, b, a),
    "nothing reads": lambda a, b: (a,),
    "stores nothing": lambda a, b: (a, replace(b, stores=())),
    "two stores have one name": lambda a, b: (a, replace(b, stores=b.stores * 2)),
    "not the tiles that it reads": lambda a, b: (replace(a, loads=()), b),
    "stores the input x": lambda a, b: (a, storing(b, access=a.loads[0].access)),
    "which is float16": lambda a, b: (a, storing(b, access=Access(replace(buffer_of(b), dtype=DType.FLOAT16)))),
    "go to one place": lambda a, b: (a, storing(b, access=Access(buffer_of(b), (broadcast_to(a.domain.shape),)))),
    "differs by member": lambda a, b: (a, storing(b, access=Access(buffer_of(b), (EACH_PIECE,)))),
    "not over the domain's axes": lambda a, b: (a, replace(b, domain=replace(b.domain, axes=None))),
}


@pytest.mark.parametrize(("fault", "broken"), BREAKS.items(), ids=BREAKS)
def test_the_verifier_names_each_fault(stages, fault, broken):
    with pytest.raises(BadPlan, match=fault):
        verified(Plan(broken(*stages)))


@pytest.fixture(scope="module")
def sort(write_spec):
    path = write_spec("""
        spec: 1
        name: Best
        inputs: {x: {dtype: float32, shape: [M, 9]}}
        outputs: {y: float32, i: int64}
        compute: y, i = topk(x, 2)
    """)
    spec = read_spec(path).spec
    analysis = analyse(spec)
    (stage,) = general_plan(spec, analysis, *analysis.formulas.values()).stages
    return stage


SORT_BREAKS = {
    "has no order": lambda stage: replace(stage, domain=replace(stage.domain, order=None)),
    "not one plain view": lambda stage: replace(stage, is_affine=False),
    "once at most": lambda stage: replace(stage, stores=(*stage.stores, replace(stage.stores[0], name="again"))),
    "not the whole result": lambda stage: replace(stage, stores=(replace(stage.stores[0], value=stage.loads[0].tile),)),
}


@pytest.mark.parametrize(("fault", "broken"), SORT_BREAKS.items(), ids=SORT_BREAKS)
def test_the_verifier_names_each_fault_of_a_sort(sort, fault, broken):
    with pytest.raises(BadPlan, match=fault):
        verified(Plan((broken(sort),)))
