"""What the text of a formula says about its statements and loops."""

import ast
from dataclasses import dataclass
from functools import lru_cache


@lru_cache(maxsize=256)
def parse_statements(text: str) -> list[ast.stmt]:
    return ast.parse(text.strip()).body


def changed_part(node: ast.AST) -> ast.expr | None:
    """The subscript that is assigned, or the first argument of a statement such as `add.at`."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        return node.value.args[0]
    return node if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store) else None


def owner_of(part: ast.expr) -> ast.Name:
    name = part.value if isinstance(part, ast.Subscript) else part
    assert isinstance(name, ast.Name)
    return name


def _nodes(text: str) -> list[ast.AST]:
    return [node for statement in parse_statements(text) for node in ast.walk(statement)]


@lru_cache(maxsize=256)
def has_stores(text: str) -> bool:
    return any(map(changed_part, _nodes(text)))


@lru_cache(maxsize=256)
def has_rounds(text: str) -> bool:
    return any(isinstance(node, ast.For) and isinstance(node.target, ast.Name) for node in _nodes(text))


@dataclass(frozen=True)
class Body:
    assigned: tuple[str, ...]  # whole
    changed: tuple[str, ...]  # whole or in part
    read: frozenset[str]  # other than to assign a part


@lru_cache(maxsize=256)
def body_of(loop: ast.For) -> Body:
    nodes = [node for statement in loop.body for node in ast.walk(statement)]
    names = [node for node in nodes if isinstance(node, ast.Name)]
    updates = [node.target for node in nodes if isinstance(node, ast.AugAssign)]
    parts = [part for node in nodes if (part := changed_part(node))]
    written = {owner_of(part) for part in parts if part not in updates}
    assigned = tuple(dict.fromkeys(name.id for name in names if isinstance(name.ctx, ast.Store)))
    return Body(
        assigned,
        tuple(dict.fromkeys((*assigned, *(owner_of(part).id for part in parts)))),
        frozenset(name.id for name in names if isinstance(name.ctx, ast.Load) and name not in written),
    )
