"""What the planner may take to be true of a call's shapes: what it can prove, and what it may assume.

An assumption is checked when a call is tiled. A call that breaks one runs the general plan, which has none.
"""

from collections import Counter
from collections.abc import Callable
from itertools import zip_longest

from opgen.formula import host, shapes
from opgen.formula.functions import FUNCTIONS
from opgen.formula.graph import Node, walk
from opgen.formula.needs import can_hold
from opgen.plan.model import Access, Assumption, Buffer, IndexStep
from opgen.plan.sizes import ONE, ZERO, Dims, Sizes, atoms, is_size, unmixed

StepForm = tuple[str, tuple[Node, ...]]


def implies(a: Node, b: Node) -> bool:
    return b is host.TRUE or a is b or not can_hold(host.conjunction(a, host.negation(b)))


class Proofs:
    def __init__(self, sizes: Sizes, *, may_assume: bool) -> None:
        self.sizes, self.may_assume = sizes, may_assume
        self._assumptions: dict[object, Assumption] = {}

    @property
    def assumptions(self) -> tuple[Assumption, ...]:
        return tuple(self._assumptions.values())

    def identical(self, a: Node, b: Node) -> bool:
        return a is b or self.sizes.dims(a) == self.sizes.dims(b)

    def same(self, a: Node, b: Node) -> bool:
        """But for leading axes of size 1."""
        return a is b or self._bare(a) == self._bare(b)

    def within(self, a: Node, b: Node) -> bool:
        return a is b or self.sizes.bare(self.sizes.broadcast([self._bare(a), self._bare(b)])) == self._bare(b)

    def look_alike(self, a: Node, b: Node) -> bool:
        """Whether nothing in the spec sets two shapes apart, so that most calls will have them equal."""
        return _look_alike(self._bare(a), self._bare(b), _share_an_atom)

    def differ_by_one_name(self, a: Node, b: Node) -> bool:
        """Whether two shapes are written alike, but that one has a named dim where the other has another."""
        ours, theirs = (Counter((part.op, part.value) for part in walk(self._bare(shape))) for shape in (a, b))
        return [op for op, _ in (ours - theirs).elements()] == [op for op, _ in (theirs - ours).elements()] == ["dim"]

    def may_lie_within(self, a: Node, b: Node) -> bool:
        """For shapes that are known to broadcast: whether the first is not seen to be the larger."""
        whole = self.sizes.bare(self.sizes.broadcast([self._bare(a), self._bare(b)]))
        return _look_alike(whole, self._bare(b), lambda size, own: own is not ONE or size is ONE)

    def assume(self, text: str, condition: Node = host.TRUE, when: Node = host.TRUE, key: object = None) -> bool:
        """Whether it may. Of assumptions with one key, the first stands for all."""
        if self.may_assume:
            guarded = host.disjunction(host.negation(when), condition)
            self._assumptions.setdefault((key or condition, when), Assumption(text, guarded))
        return self.may_assume

    def assume_equal(self, a: Node, b: Node, when: Node, text: str) -> bool:
        key = frozenset(map(self.sizes.dims, (a, b)))
        return self.identical(a, b) or self.assume(text, host.equality(a, b), when, key)

    def assume_within(self, a: Node, b: Node, when: Node) -> bool:
        return self.assume_equal(shapes.broadcast([b, a]), b, when, "no operand is larger than what is reduced")

    def is_or_assume_multiple(self, size: Node, factor: Node, when: Node) -> bool:
        divides = host.equality(host.apply(FUNCTIONS["remainder"], [size, factor]), ZERO)
        return self.sizes.is_multiple(size, factor) or self.assume("interleaved pieces are equal", divides, when)

    def extended(self, access: Access, *steps: IndexStep) -> Access:
        """With more steps, less those that change nothing."""
        for step in steps:
            if step.op in ("reshape", "broadcast_to"):
                while access.steps and self._is_absorbed(access, step):
                    access = Access(access.buffer, access.steps[:-1])
                if self.identical(access.shape, step.shape):
                    continue
            access = Access(access.buffer, (*access.steps, step))
        return access

    def form_of(self, access: Access) -> tuple[Buffer, tuple[StepForm, ...]]:
        """The same for views that are seen to be the same."""
        return access.buffer, tuple((step.op, tuple(map(self.sizes.normal, step.args))) for step in access.steps)

    def is_affine(self, access: Access) -> bool:
        """Whether each axis of the view is sure to have one stride."""
        shape, is_contiguous = access.buffer.shape, True
        for step in access.steps:
            if step.op == "reshape" and not is_contiguous and not self._only_splits(shape, step.shape):
                return False
            shape, is_contiguous = step.shape, is_contiguous and _keeps_contiguous(step)
        return True

    def allows(self, access: Access) -> bool:
        return self.may_assume or self.is_affine(access)

    def _bare(self, shape: Node) -> Dims:
        return self.sizes.bare(self.sizes.dims(shape))

    def _is_absorbed(self, access: Access, following: IndexStep) -> bool:
        last, before = access.steps[-1], Access(access.buffer, access.steps[:-1]).shape
        return last.op == following.op or (last.op in ("reshape", "broadcast_to") and self.same(before, last.shape))

    def _only_splits(self, source: Node, target: Node) -> bool:
        """Whether a reshape does no more than add or drop axes of size 1, and split one axis."""
        before, after = (list(self.sizes.without_ones(self.sizes.dims(shape))) for shape in (source, target))
        for end in (0, -1):
            while before and after and before[end] is after[end]:
                del before[end], after[end]
        return len(before) <= 1 and all(map(is_size, before))


def _keeps_contiguous(step: IndexStep) -> bool:
    is_run_of_rows = step.op == "piece" or (step.op == "slice" and step.args[-1] is ONE)
    return step.op == "reshape" or (is_run_of_rows and step.args[0] is ZERO)


def _share_an_atom(a: Node, b: Node) -> bool:
    return a is b or not set(atoms(a)).isdisjoint(atoms(b))


def _look_alike(a: Dims, b: Dims, sizes_agree: Callable[[Node, Node], bool]) -> bool:
    for back, (x, y) in enumerate(zip_longest(reversed(a), reversed(b), fillvalue=ONE)):
        if is_size(x) and is_size(y):
            if not sizes_agree(x, y):
                return False
        elif x is not y:
            return _runs_look_alike(a[: max(len(a) - back, 0)], b[: max(len(b) - back, 0)], sizes_agree)
    return True


def _runs_look_alike(a: Dims, b: Dims, sizes_agree: Callable[[Node, Node], bool]) -> bool:
    if not a or not b or (ONE in a) != (ONE in b):
        return False
    if len(a) == len(b) == 1 and a[0].op == b[0].op and a[0].op not in ("mixed", "shape", "run"):
        pairs = zip_longest(a[0].args, b[0].args, fillvalue=ONE)
        return all(x is y or (x.op == y.op == "chain" and _look_alike(x.args, y.args, sizes_agree)) for x, y in pairs)
    ours, theirs = (set(unmixed(dims)) for dims in (a, b))
    return ours <= theirs or theirs <= ours or all(map(_is_undeclared, ours ^ theirs))


def _is_undeclared(dims: Dims) -> bool:
    """Whether it is the shape of an input that states none."""
    return len(dims) == 1 and dims[0].op == "shape"
