"""Integers in a normal form, in which sizes and the bounds of slices can be compared without knowing their values."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from opgen.formula.graph import Host, Level, Node, node, walk

GROUP, LO, HI = (node("loop", (), Host.INT, name, Level.HOST) for name in ("g", "lo", "hi"))


@dataclass(frozen=True)
class Quotient:
    dividend: "Index"
    divisor: int

    def __str__(self) -> str:
        return f"{_grouped(self.dividend)} // {self.divisor}"


@dataclass(frozen=True)
class Index:
    """A constant plus multiples of terms. A term is a floored quotient, or a node that is not looked into."""

    terms: frozenset[tuple[Node | Quotient, int]] = frozenset()
    constant: int = 0

    @staticmethod
    def term(term: Node | Quotient) -> "Index":
        return Index(frozenset({(term, 1)}))

    def __add__(self, other: "Index | int") -> "Index":
        if isinstance(other, int):
            return Index(self.terms, self.constant + other)
        factors = Counter(dict(self.terms))
        factors.update(dict(other.terms))
        return Index(frozenset(pair for pair in factors.items() if pair[1]), self.constant + other.constant)

    def __sub__(self, other: "Index") -> "Index":
        return self + other * -1

    def __mul__(self, by: int) -> "Index":
        return Index(frozenset((term, factor * by) for term, factor in self.terms if by), self.constant * by)

    def __floordiv__(self, divisor: int) -> "Index":
        whole, rest = divmod(self.constant, divisor)
        if divisor == 1 or not self.terms:
            return Index(self.terms, whole)
        if dict(self.terms).get(HI, 0) < 0:  # -(-n // k) is a way to round up
            return (self * -1 + (divisor - 1)) // divisor * -1
        match list(self.terms):
            case [(Quotient() as inner, 1)]:
                return (inner.dividend + self.constant * inner.divisor) // (inner.divisor * divisor)
        return Index.term(Quotient(Index(self.terms, rest), divisor)) + whole

    def __str__(self) -> str:
        parts = sorted(((factor < 0, _spelled(term, abs(factor))) for term, factor in self.terms), key=_reading_order)
        if self.constant or not parts:
            parts.append((self.constant < 0, str(abs(self.constant))))
        return " ".join(f"{'-' if minus else '+'} {text}" for minus, text in parts).removeprefix("+ ")

    def is_at_least(self, other: "Index") -> bool:
        """True only if that holds for all sizes."""
        surplus = self - other
        spare = Counter({term: factor for term, factor in surplus.terms if factor > 0})
        for term, factor in surplus.terms:
            if factor < 0:
                cover = next((each for each in spare if spare[each] >= -factor and _covers(each, term)), None)
                if cover is None:
                    return False
                spare[cover] += factor
        return surplus.constant >= 0 and all(map(_is_size, spare))


def index_of(value: Node) -> Index:
    known: dict[Node, Index] = {}
    for part in walk([value], stop=lambda part: not _is_linear(part)):
        known[part] = _index(part, known)
    return known[value]


def _is_linear(value: Node) -> bool:
    return value.op in ("add", "subtract", "negative", "multiply", "floor_divide") and value.type is Host.INT


def _index(value: Node, known: Mapping[Node, Index]) -> Index:
    if value.op == "const":
        return Index(constant=int(value.value))
    if _is_linear(value):
        match value.op, [known[arg] for arg in value.args]:
            case "add", [a, b]:
                return a + b
            case "subtract", [a, b]:
                return a - b
            case "negative", [a]:
                return a * -1
            case "multiply", [a, b] if not (a.terms and b.terms):
                return b * a.constant if b.terms else a * b.constant
            case "floor_divide", [a, b] if not b.terms and b.constant > 0:
                return a // b.constant
    return Index.term(value)


def as_quotient(term: Node | Quotient) -> Quotient:
    return term if isinstance(term, Quotient) else Quotient(Index.term(term), 1)


def _covers(larger: Node | Quotient, smaller: Node | Quotient) -> bool:
    a, b = as_quotient(larger), as_quotient(smaller)
    return a.divisor <= b.divisor and a.dividend.is_at_least(b.dividend) and _is_size(smaller)


@lru_cache(maxsize=1024)  # products share their factors
def _is_size(term: Node | Quotient) -> bool:
    """Whether it cannot be negative."""
    if isinstance(term, Quotient):
        return term.dividend.is_at_least(Index())
    return term.op == "dim" or (term.op == "multiply" and all(index_of(a).is_at_least(Index()) for a in term.args))


def _spelled(term: Node | Quotient, factor: int) -> str:
    if isinstance(term, Quotient):
        text = str(term)
    elif term.op == "multiply":
        text = " * ".join(_grouped(index_of(arg)) for arg in term.args)
    else:
        text = "?" if term.args else str(term.value)
    return text if factor == 1 else f"{text} * {factor}"


def _grouped(index: Index) -> str:
    return f"({index})" if " " in str(index) else str(index)


def _reading_order(part: tuple[bool, str]) -> tuple[bool, bool, str]:
    return part[0], "//" not in part[1], part[1]
