"""One signature on one engine, with what the generators of cases need to build calls to it."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from opgen.spec.model import Spec
from opgen.spec.signatures import Engine, Signature
from opgen.verify.cases.case import Case, Settled, refusal_of
from opgen.verify.cases.computation import Computation
from opgen.verify.data.index_inputs import index_inputs
from opgen.verify.data.indices import Indices, Unsorted
from opgen.verify.data.ranges import typical_values
from opgen.verify.forms import Form, Shape, reshaped
from opgen.verify.golden import InvalidCall, owner
from opgen.verify.harness import Harness
from opgen.verify.outcomes import Outcome
from opgen.verify.roles import attr_roles
from opgen.verify.sizes import Setting, Solver, Wish
from opgen.verify.sizes.principal import pattern_ranks, principal_input
from opgen.verify.values import Values

NO_SUCH_CALL = "found no call of this kind that the spec allows, at a size that a test can afford"
NO_SUCH_RANK = "found no call of this rank, since the spec's shapes rule it out"
_MOST_BODY_ELEMENTS = 1 << 22  # the output of a gather grows as the product of its inputs


def signature_label(signature: Signature) -> str:
    return "-".join(dtype for _, dtype in signature.bindings) or "fixed"


def case_word(name: str) -> str:
    """A tensor in a case's name, where brackets would be taken for a pattern."""
    return name.replace("[", ".").removesuffix("]")


@dataclass(frozen=True)
class Subject:
    harness: Harness
    solver: Solver
    signature: Signature
    engine: Engine
    form: Form  # a valid call of the usual size
    label: str  # how the names of its cases start
    chooses_ranges: bool = True  # otherwise only a case whose results are dull searches for them

    @property
    def spec(self) -> Spec:
        return self.harness.spec

    @cached_property
    def setting(self) -> Setting:
        return Setting.of(self.spec, self.form)

    @property
    def element_sizes(self) -> tuple[int, ...]:
        """Signatures that agree in these move their data in the same way."""
        tensors = self.spec.inputs | self.spec.outputs
        return tuple(self.signature.dtype_of(tensor).size for tensor in tensors.values())

    @cached_property
    def values(self) -> dict[str, Values]:
        """Data under which the result depends on the kernel."""
        usual, call = typical_values(self.spec), self.harness.predict(self.form)
        if self.spec.body or call.only_moves or not self.chooses_ranges:
            return usual
        return self.harness.ranges.choose(call, self.form, usual)

    def like(self, form: Form) -> "Subject":
        """For another valid call."""
        return replace(self, form=form, engine=self.harness.engine(self.harness.predict(form)))

    def with_attr(self, form: Form, name: str, value: Any) -> Form | None:
        """A valid call with one attr changed, if it then still takes the same branches."""
        branches, changed = self.harness.predict(form).branches, replace(form, attrs={**form.attrs, name: value})
        call = self.harness.accepts(changed)
        return changed if call and call.branches == branches else None

    def solve(
        self, wish: Wish, setting: Setting | None = None, *, move_attrs: bool = True, near: Form | None = None
    ) -> Form | None:
        """A call with the wished properties that runs on this engine."""
        if self.spec.fallback and self.harness.support[self.signature] == "aicore":
            when = self.spec.fallback.when
            wish = replace(wish, conditions=(*wish.conditions, when if self.engine == "aicpu" else f"not ({when}\n)"))
        order = attr_roles(self.spec).get("permutation")
        if order and setting is None and len(self.setting.attrs[order]) != len(wish.shape):
            setting = self.setting.with_attrs({order: tuple(range(-1, len(wish.shape) - 1))})
        return self.solver.solve(self.signature, setting or self.setting, wish, move_attrs=move_attrs, near=near)

    def of_shape(self, shape: Shape) -> Form | None:
        """The usual call with its largest input in just this shape, if that is valid and runs on this engine."""
        form = self.solver.resized(self.signature, self.form, shape)
        call = self.harness.accepts(form)
        return form if call and self.harness.engine(call) == self.engine else None

    def literal(self, shape: Shape, setting: Setting | None = None) -> Form:
        """The call whose largest input has just this shape, whatever the spec says of that."""
        setting = setting or self.setting
        form, largest = self.solver.literal(self.signature, setting, shape), principal_input(self.spec, setting.absent)
        is_single = not largest or self.spec.inputs[largest].scalar
        return reshaped(form, {name: shape for name in form.inputs if owner(name) == largest and not is_single})

    def sized(self, name: str, wish: Wish, **options: Any) -> Iterator[Case]:
        if form := self.solve(wish):
            yield self.case(name, form, **options)
        else:
            yield from self.instead(name, self.literal(wish.shape), self.why_not(wish))

    def why_not(self, wish: Wish) -> str:
        """For a wish that was not solved."""
        name = principal_input(self.spec, self.setting.absent)
        ranks = pattern_ranks(self.spec.inputs[name]) if name else wish.rank
        return NO_SUCH_CALL if any(rank in wish.rank for rank in ranks) else NO_SUCH_RANK

    def instead(self, name: str, form: Form | None = None, reason: str = NO_SUCH_CALL) -> Iterator[Case]:
        """For a case that cannot have the property that it is named for. If `form` is invalid, it must be refused."""
        yield Settled(f"{self.label}/{name}", "", Outcome("skipped", reason, is_inapplicable=True))
        if form and not self.harness.accepts(form):
            yield self.refusal(f"{name}-refused", form)

    def checked(
        self, name: str, form: Form, values: Mapping[str, Values] | None = None, **options: Any
    ) -> Iterator[Case]:
        """For a call that was not solved for."""
        if self.harness.accepts(form):
            yield self.case(name, form, values, **options)
        else:
            yield from self.instead(name, form)

    def refusal(self, name: str, form: Form) -> Case:
        try:
            self.harness.predict(form)
        except InvalidCall as reason:
            return refusal_of(self.harness, f"{self.label}/{name}", form, reason, self.form)
        raise AssertionError(f"{name} is a valid call: {form}")

    def case(self, name: str, form: Form, values: Mapping[str, Values] | None = None, **options: Any) -> Case:
        """A call that the spec allows. Inputs without `values` get data that adapts until the results vary."""
        spec, call = self.spec, self.harness.accepts(form)
        if call is None:  # on this SoC
            return self.refusal(f"{name}-refused", form)
        if spec.body and any(math.prod(info.shape) > _MOST_BODY_ELEMENTS for info in call.outputs.values()):
            return Settled(f"{self.label}/{name}", str(form), Outcome("skipped", "its outputs are too large"))
        # A body may rely on an input's range, as on that of an index.
        kept = {*spec.tests.distinct, *(spec.tests.ranges if spec.body else ())}
        # Special values would put nearly every index out of range, and leave only zeros to compare.
        indices = {owner(key) for key, wanted in index_inputs(call).items() if wanted.is_bounded}
        own, *more = (
            {
                key: rule
                for key, rule in each.items()
                if owner(key) not in (kept if isinstance(rule, Indices | Unsorted) else kept | indices)
            }
            for each in (values or {}, *options.get("more", ()))
        )
        options = {"adapts": not values and not spec.body and not call.only_moves, **options, "more": more}
        return Computation(f"{self.label}/{name}", form, self.values | own, **options)
