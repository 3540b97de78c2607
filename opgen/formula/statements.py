"""The lines of a formula: assignments to names, and to subscripts of them."""

import ast
from collections.abc import Collection, Iterator, Mapping, Sequence

from opgen.formula import guards, host, named_views
from opgen.formula.analysis import Statement
from opgen.formula.graph import Host, Node
from opgen.formula.host import FormulaError
from opgen.formula.reader import Reader
from opgen.formula.updates import read_update, right_side, updated_name


def read_statement(reader: Reader, tree: ast.stmt, blanks: Mapping[str, Node] | None = None) -> list[Statement]:
    """Gives the names their new values. `blanks` has what some are before a part of them is first assigned."""
    storage = reader.scope.storage
    match tree:
        case ast.Assign(targets=[ast.Tuple(elts=targets)]) if all(isinstance(each, ast.Name) for each in targets):
            names = [ast.unparse(target) for target in targets]
            values = dict(zip(names, _unpacked(reader, tree.value, len(names)), strict=True))
            storage.assign(names, tree.value, unpacks=True)
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AugAssign(target=ast.Name(id=name)):
            values = {name: reader.read(expression := right_side(tree))}
            storage.assign([name], expression, unpacks=False)
        case _ if owner := updated_name(tree):
            if blanks and owner.id in blanks:
                reader.scope.values.setdefault(owner.id, blanks[owner.id])
            values = {owner.id: _stored(reader, owner, tree)}
        case ast.Expr(value=ast.Call(func=ast.Name(id="put_along_axis") | ast.Attribute(attr="at") as function)):
            reader.fail(function, f"the first argument of {ast.unparse(function)} is the name that it changes")
        case ast.If():
            hint = "write y = a if condition else b, or for a condition on a tensor, y = where(condition, a, b)"
            reader.fail(tree.test, f"a formula has no if statement; {hint}")
        case ast.While() | ast.Break() | ast.Continue():
            hint = "loop over range(n) for the most rounds, and keep what is finished with where(done, old, new)"
            reader.fail(tree, f"a formula has no {type(tree).__name__.lower()}; {hint}")
        case _:
            reader.fail(tree, "each line of a formula assigns to a name or a part of one, as in y = x + 1 or y[0] = 1")
    reader.scope.values.update(values)
    return [Statement(reader.source.excerpt(tree), name, value) for name, value in values.items()]


def lost_updates(trees: Sequence[ast.stmt], outputs: Collection[str]) -> Iterator[ast.Name]:
    """The names of which a part is assigned, and that no later line or round reads. In numpy, a view would be."""
    read = set(outputs)
    for tree in reversed(trees):
        owners = [owner for line in ast.walk(tree) if isinstance(line, ast.stmt) and (owner := updated_name(line))]
        names = {part.id for part in ast.walk(tree) if isinstance(part, ast.Name) and part not in owners}
        yield from (owner for owner in owners if owner.id not in (read | names if isinstance(tree, ast.For) else read))
        read |= names


def assigned_names(trees: Sequence[ast.stmt]) -> dict[str, ast.Name]:
    """The last assignment to each name, or to a part of it."""
    parts = [part for tree in trees for part in ast.walk(tree)]
    bound = {part.target for part in parts if isinstance(part, ast.comprehension)}
    stored = (part if _is_stored_name(part) else updated_name(part) for part in parts if part not in bound)
    return {name.id: name for name in stored if isinstance(name, ast.Name)}


def renamed_in(trees: Sequence[ast.stmt]) -> set[str]:
    """The names that are assigned whole."""
    parts = [part for tree in trees for part in ast.walk(tree)]
    bound = {part.target for part in parts if isinstance(part, ast.comprehension)}
    return {ast.unparse(part) for part in parts if _is_stored_name(part) and part not in bound}


def _is_stored_name(tree: ast.AST) -> bool:
    return isinstance(tree, ast.Name) and isinstance(tree.ctx, ast.Store)


def _stored(reader: Reader, owner: ast.Name, tree: ast.stmt) -> Node:
    name, scope = owner.id, reader.scope
    if name in scope.tensors and name not in scope.values:
        reader.fail(owner, f"'{name}' has no value yet; begin with {name} = zeros(...), or give it a 'shape'")
    base, update = reader.read(owner), read_update(reader, tree)
    try:
        result = update.applied(base, update.indices)
    except FormulaError as error:
        reader.fail(update.target, str(error))
    scope.storage.store(owner, update.expression, base)
    reader.note(update.target, result)
    return result


def _unpacked(reader: Reader, tree: ast.expr, count: int) -> list[Node]:
    if isinstance(tree, ast.Tuple):
        values = reader.read_all(tree.elts)
    else:
        try:
            values = _parts(reader.read(tree), count)
        except FormulaError as error:
            reader.fail(tree, str(error))
        for value in values:
            reader.note(tree, value)
    if len(values) != count:
        reader.fail(tree, f"this gives {len(values)} values for {count} names")
    return values


def _parts(whole: Node, count: int) -> list[Node]:
    if whole.type is Host.TENSORS or whole.op == "tuple":
        return list(whole.args)
    if whole.type in host.ITEM_TYPES:
        message = f"a list that is unpacked must have {count} items, one for each name"
        whole = guards.given(whole, host.call("equal", host.length(whole), count), message)
        return [host.item(whole, host.literal(index)) for index in range(count)]
    if split := named_views.split_into_list(whole):
        return named_views.unpacked(*split, count)
    raise FormulaError(f"cannot unpack {host.describe(whole)}")
