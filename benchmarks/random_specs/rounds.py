"""A loop over a range, with a state that passes from round to round. Its body is drawn like any other lines."""

from functools import partial

from benchmarks.random_specs.draft import Draft, Unfit, Value
from benchmarks.random_specs.examples import members


class Rounds:
    def __init__(self, draft: Draft) -> None:
        """Opens it."""
        self._draft, start = draft, draft.pick()
        self._dtype = draft.random.choice(draft.dtypes[start.kind])
        self._state = draft.add(start.kind, f"cast({start}, {self._dtype})", str(start))
        counts = [draft.random.choice([0, 1] if each.name == "empty" else [1, 2, 3, 5]) for each in draft.examples]
        self._count, self._round = (
            draft.set_attr(draft.new_name("rounds"), {"type": "int"}, counts),
            draft.new_name("i"),
        )
        for example in draft.examples:
            example.values[self._round] = 0
        self._start, self._outside = len(draft.lines), list(draft.values)
        draft.write(f"for {self._round} in range({self._count}):")
        self._kept = [self._state]  # what later lines may read
        draft.in_rounds = True

    def read_item(self, draft: Draft) -> None:
        """Meets the state with this round's part of a new input, or with the round's number."""
        state = self._state
        if state.kind != "B" and draft.chance(0.3):
            draft.add(state.kind, f"{state} + {self._round}", str(state))
            return
        if state.outer:
            raise Unfit
        whole = draft.new_input(state.kind, draft.shapes(f"blank(({self._count}, *{state}.shape))"))
        self._outside.append(whole)
        index = draft.random.choice([self._round, self._round, f"{self._count} - 1 - {self._round}"])
        draft.add(state.kind, f"{state} {'^' if state.kind == 'B' else '+'} {whole}[{index}]", str(state))

    def close(self) -> None:
        """Each value that nothing has read goes into the state, or into this round's part of a new tensor."""
        draft = self._draft
        for value in [each for each in draft.unread if each not in self._outside]:
            ways = [partial(way, value) for way in (self._carry, self._store)]
            if not any(map(draft.attempt, ways if draft.chance(0.7) else ways[::-1])):
                self._carry(draft.add("F", f"sum(cast({value}, float32), axis=None)", f"reduced({value})"), draft)
        if len(draft.lines) == self._start + 1:
            raise Unfit
        draft.in_rounds = False
        draft.values = list(
            dict.fromkeys([*self._outside, *(v for v in draft.values if v.name in draft.inputs), *self._kept])
        )
        draft.unread = list(dict.fromkeys([*(each for each in draft.unread if each in self._outside), *self._kept]))

    def _carry(self, value: Value, draft: Draft) -> None:
        state = self._state
        like = f"assigned({state}, {state}, {value})"
        if not draft.fits(like) or value.outer not in ("", state.outer):
            raise Unfit
        for example, shapes in zip(draft.examples, draft.shapes(like), strict=True):
            example.is_valid &= shapes is not None
        joined = {"F": f"{state} * 0.5 + {value}", "I": f"{state} + {value}", "B": f"{state} ^ ({value} != 0)"}
        draft.write(f"{state} = cast({joined[state.kind]}, {self._dtype})")

    def _store(self, value: Value, draft: Draft) -> None:
        if value.outer:
            raise Unfit
        shapes = [members(each or ())[0] for each in draft.shapes(value)]
        shape = draft.set_attr(draft.new_name("shape"), {"type": "ints"}, list(map(list, shapes)))
        whole = f"({self._count}, *{shape})"
        if not draft.fits(f"blank({whole})"):
            raise Unfit
        target = Value(draft.new_name("v"), value.kind)
        for example, each in zip(draft.examples, draft.shapes(value), strict=True):
            example.is_valid &= each is not None
            example.learn(target.name, example.shapes_of(f"blank({whole})"))
        draft.lines.insert(self._start, f"{target} = zeros({whole}, {draft.random.choice(draft.dtypes[value.kind])})")
        draft.write(f"{target}[{self._round}] = {value}")
        self._kept.append(target)
