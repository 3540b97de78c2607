"""Integers in a normal form, in which those of a loop over groups can be compared without knowing their values."""

import math
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import partial, reduce
from weakref import WeakKeyDictionary

from opgen.formula import host
from opgen.formula.graph import Host, Node, walk
from opgen.formula.groups import GROUP, HI, LO, ROWS, is_of_group
from opgen.formula.rounds import free_rounds

Term = tuple[Node, ...]
"""A product of atoms. An atom is `g`, `lo`, `hi - lo`, a quotient by a constant, or a node that is not looked into."""
Factor = int | Fraction

_ARITHMETIC = ("add", "subtract", "negative", "multiply", "floor_divide")
_MOST_TERMS, _MOST_ATOMS, _LARGEST_FACTOR = 16, 4, 1 << 40  # beyond these, an expression is one atom

_known: WeakKeyDictionary[Node, "Index"] = WeakKeyDictionary()
_ranks: WeakKeyDictionary[Node, int] = WeakKeyDictionary()


@dataclass(frozen=True)
class Index:
    """A sum of multiples of terms. The empty term is 1."""

    terms: tuple[tuple[Term, Factor], ...] = ()

    @staticmethod
    def of(terms: Iterable[tuple[Term, Factor]]) -> "Index":
        factors: defaultdict[Term, Factor] = defaultdict(int)
        for term, factor in terms:
            factors[tuple(sorted(term, key=_rank))] += factor
        order = sorted(factors, key=lambda term: (-len(term), *map(_rank, term)))
        return Index(tuple((term, factors[term]) for term in order if factors[term]))

    @staticmethod
    def atom(atom: Node) -> "Index":
        return Index((((atom,), 1),))

    def factor(self, *term: Node) -> Factor:
        return dict(self.terms).get(term, 0)

    @property
    def atoms(self) -> set[Node]:
        return {atom for term, _ in self.terms for atom in term}

    def __add__(self, other: "Index | Factor") -> "Index":
        return Index.of([*self.terms, *_index(other).terms])

    def __sub__(self, other: "Index | Factor") -> "Index":
        return self + _index(other) * -1

    def __mul__(self, other: "Index | Factor") -> "Index":
        return Index.of((a + b, m * n) for a, m in self.terms for b, n in _index(other).terms)

    def __floordiv__(self, divisor: int) -> "Index":
        if self.factor(ROWS) < 0:  # -(-n // k) is a way to round up
            return (self * -1 + (divisor - 1)) // divisor * -1
        whole = Index.of((term, n // divisor) for term, n in self.terms if not term or n % divisor == 0)
        rest = self - whole * divisor
        varying = [(term, int(n)) for term, n in rest.terms if term]
        if not varying:
            return whole
        common = math.gcd(divisor, *(n for _, n in varying))
        rest, divisor = Index.of((term, n // common) for term, n in rest.terms), divisor // common
        match varying:
            case [((atom,), factor)] if factor == common and (inner := quotient_of(atom)):
                if inner[1] * divisor <= _LARGEST_FACTOR:
                    return whole + (inner[0] + rest.factor() * inner[1]) // (inner[1] * divisor)
        return whole + Index.atom(host.call("floor_divide", rest.node, divisor))

    def replaced(self, change: Callable[[Node], "Index"]) -> "Index":
        """With what `change` makes of each atom."""
        products = (reduce(Index.__mul__, map(change, term), _index(factor)) for term, factor in self.terms)
        return sum(products, Index())

    def at(self, values: Mapping[Node, "Index"]) -> "Index":
        """With other values for some atoms, also within quotients."""

        def change(atom: Node) -> Index:
            inner = quotient_of(atom)
            return inner[0].at(values) // inner[1] if inner else values.get(atom, Index.atom(atom))

        return self.replaced(change)

    @property
    def node(self) -> Node:
        """Its factors are integers."""
        terms, common = list(self.terms), self.factor(LO)
        if common and common == self.factor(ROWS):
            terms = [((HI,), common), *((term, n) for term, n in terms if term not in ((LO,), (ROWS,)))]
        total: Node | None = None
        for term, factor in sorted(terms, key=lambda pair: pair[1] < 0):
            size = [host.literal(abs(int(factor)))] if factor not in (1, -1) or not term else []
            product = reduce(partial(host.call, "multiply"), [*term, *size])
            if total is None and factor > 0:
                total = product
            else:
                total = host.call("add" if factor > 0 else "subtract", total or host.ZERO, product)
        return total or host.ZERO


def index_of(value: Node) -> Index:
    for part in walk([value], stop=lambda part: part in _known or not _is_arithmetic(part)):
        if part not in _known:
            found = _looked_into(part)
            sizes = [(len(term), abs(int(factor))) for term, factor in found.terms]
            is_small = all(atoms <= _MOST_ATOMS and factor <= _LARGEST_FACTOR for atoms, factor in sizes)
            _known[part] = found if part.op == "const" or (is_small and len(sizes) <= _MOST_TERMS) else Index.atom(part)
    return _known[value]


def quotient_of(atom: Node) -> tuple[Index, int] | None:
    """Its dividend and its divisor."""
    if atom.op == "floor_divide" and atom.args[1].op == "const" and atom.args[1].value > 0:
        return index_of(atom.args[0]), atom.args[1].value
    return None


class Comparer:
    """Knows that the ends rise from 0 to their limit. `is_size` tells the atoms that cannot be negative."""

    def __init__(self, count: Index, limit: Index, is_size: Callable[[Node], bool], stated: Collection[Index]) -> None:
        """`stated` has the sizes in the inputs' shapes."""
        self.count, self.limit, self.is_size = count, limit, is_size
        # For an atom, a value that is never negative and that falls as the atom rises.
        self._spare = {GROUP: count - Index.atom(GROUP) - 1}
        if limit in stated or all(map(is_size, limit.atoms)):
            # The ends are 0 where the limit is below that.
            top = limit if limit in stated else Index.of(pair for pair in limit.terms if pair[1] > 0)
            self._spare |= dict.fromkeys((ROWS, LO), _relaxed(top * -1) * -1 - index_of(HI))

    def is_natural(self, value: Index) -> bool:
        """True only if it is at least 0 for every group of every call."""
        if all(factor > 0 and all(map(self.is_size, term)) for term, factor in value.terms):
            return True
        common = math.gcd(*(int(factor) for term, factor in value.terms if term)) or 1
        least = _relaxed(value // common)
        rounds = reversed(free_rounds(value.node)) if any(atom.op == "round_index" for atom in value.atoms) else ()
        spares = {each.index: _relaxed(index_of(each.count) * -1) * -1 - index_of(each.index) - 1 for each in rounds}
        for atom, spare in (spares | self._spare).items():
            for term, factor in least.terms:
                if factor < 0 and term.count(atom) == 1 and all(map(self.is_size, term)):
                    least += spare * Index.of([(tuple(each for each in term if each is not atom), factor)])
        # An integer above -1 is at least 0.
        return all(factor > 0 and all(map(self.is_size, term)) if term else factor > -1 for term, factor in least.terms)


def is_of_lo_and_g(value: Index) -> bool:
    """Whether it depends on the group in no other way, so that it can be told for the next group."""

    def is_plain(atom: Node) -> bool:
        inner = quotient_of(atom)
        return is_of_lo_and_g(inner[0]) if inner else atom in (LO, GROUP) or not is_of_group(atom)

    return all(map(is_plain, value.atoms))


def of_next_group(value: Index) -> Index:
    return value.at({LO: index_of(HI), GROUP: Index.atom(GROUP) + 1})


def _relaxed(value: Index) -> Index:
    """A lower bound, with fractions in place of the quotients that are terms by themselves."""
    least = Index()
    for term, factor in value.terms:
        if len(term) == 1 and (inner := quotient_of(term[0])):
            dividend, divisor = inner
            least += _relaxed((dividend - (divisor - 1 if factor > 0 else 0)) * Fraction(factor, divisor))
        else:
            least += Index(((term, factor),))
    return least


def _index(value: Index | Factor) -> Index:
    return value if isinstance(value, Index) else Index.of([((), value)])


def _is_arithmetic(value: Node) -> bool:
    return value.op in _ARITHMETIC and value.type is Host.INT and value is not ROWS


def _looked_into(value: Node) -> Index:
    if value.op == "const":
        return _index(int(value.value))
    if value is HI:
        return Index.atom(LO) + Index.atom(ROWS)
    match value.op, [_known[arg] for arg in value.args if _is_arithmetic(value)]:
        case "add", [a, b]:
            return a + b
        case "subtract", [a, b]:
            return a - b
        case "negative", [a]:
            return a * -1
        case "multiply", [a, b]:
            return a * b
        case "floor_divide", [a, b] if not b.atoms and b.factor() > 0:
            return a // int(b.factor())
    return Index.atom(value)


def _rank(atom: Node) -> int:
    """An order that is the same in every run."""
    if atom not in _ranks:
        for part in walk([atom], stop=_ranks.__contains__):
            if part not in _ranks:
                _ranks[part] = zlib.crc32(repr((part, [_ranks[arg] for arg in part.args])).encode())
    return _ranks[atom]
