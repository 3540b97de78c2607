"""The calls of an elementwise operator, by their number of elements.

Dozens of sizes are wanted, and a search for each would be slow. So two searches find the smallest calls, and the others
are guessed to follow at equal steps. Each guess is checked.
"""

import math
from collections.abc import Iterator

from opgen.verify.cases.subject import Subject
from opgen.verify.forms import Form, Shape
from opgen.verify.sizes import Wish, at_least, exactly, principal_shape


class Ladder:
    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self._usual = principal_shape(subject.spec, subject.form)
        self._first = self._searched(1) or self._usual
        second = self._searched(math.prod(self._first) + 1)
        is_longer = second is not None and len(second) == len(self._first) > 0 and second[:-1] == self._first[:-1]
        self._step = second[-1] - self._first[-1] if second and is_longer else math.prod(self._first[-1:])

    def size_of(self, form: Form) -> int:
        return math.prod(principal_shape(self.subject.spec, form))

    def at_least(self, size: int) -> Form | None:
        """The smallest call that is found of so many elements or more."""
        if size == 0:
            return self.subject.solve(Wish((0,), size=exactly(0)))
        return self.guessed(size) or self.subject.solve(Wish((size,), size=at_least(size)))

    def below(self, size: int) -> Form | None:
        form = self.guessed(size - self._step * math.prod(self._first[:-1]))
        return form if form and self.size_of(form) < size else None

    def guessed(self, size: int) -> Form | None:
        return next(filter(None, map(self.subject.of_shape, self._guesses(size))), None)

    def _guesses(self, size: int) -> Iterator[Shape]:
        *leading, last = self._first or (1,)
        steps = max(-((last - -(-size // math.prod(leading))) // self._step), 0)
        yield (*leading, last + steps * self._step)
        # The last axis may have a limit.
        for width in (self._usual[-1], last) if self._usual else ():
            first, *middle = leading or (1,)
            yield (first * max(-(-size // (math.prod(leading) * width)), 1), *middle, width)

    def _searched(self, size: int) -> Shape | None:
        form = self.subject.solve(Wish((size,), size=at_least(size)))
        return principal_shape(self.subject.spec, form) if form else None
