"""The text of a new spec: a family's starter or a catalogue operator, under a new name."""

from pathlib import Path

from opgen.errors import UsageError
from opgen.resources import CATALOGUE, TEMPLATES
from opgen.spec.finding import specs_in
from opgen.spec.loader import SpecFile, read_spec
from opgen.spec.model import Spec
from opgen.spec.naming import snake_case
from opgen.spec.problems import suggestion

DEFAULT_FAMILY = "elementwise"


def families() -> dict[str, Path]:
    return {path.stem: path for path in specs_in(TEMPLATES / "starters")}


def starter_files(name: str, like: str = DEFAULT_FAMILY) -> dict[str, str]:
    """A commented spec for the op type `name`, and then the files that it names, by their file names."""
    examples = {path.stem: path for path in specs_in(CATALOGUE)} | families()
    wanted = snake_case(like).replace("-", "_").removesuffix(".yaml")
    if wanted not in examples:
        hint = suggestion(wanted, examples)
        raise UsageError(f"'{like}' is neither a family ({', '.join(families())}) nor a catalogue operator{hint}")
    example = read_spec(examples[wanted])
    edits = _renamings(example, name)
    if wanted not in families():
        edits += _comments(example)
    text = example.text
    for start, end, replacement in sorted(edits, reverse=True):
        text = text[:start] + replacement + text[end:]
    stem, beside = snake_case(name), {}
    for file in example.spec.body.files if example.spec and example.spec.body else ():
        renamed = stem + file.removeprefix(wanted)
        text, beside[renamed] = text.replace(file, renamed), examples[wanted].with_name(file).read_text("utf-8")
    hint = f"# `opgen test {stem}` tests this operator, and `opgen render` writes its sources.\n"
    return {f"{stem}.yaml": hint + text} | beside


def _renamings(example: SpecFile, name: str) -> list[tuple[int, int, str]]:
    paths: list[tuple[str, ...]] = [("name",)]
    if example.spec is not None and example.spec.aclnn.name:
        paths.append(("aclnn", "name"))  # or both operators would define the same C functions
    spelling = f'"{name}"' if name.lower() in ("true", "false", "null") else name
    return [(node.start, node.end, spelling) for node in map(example.root.find, paths)]


def _comments(example: SpecFile) -> list[tuple[int, int, str]]:
    """Puts each key's description above it."""
    return [
        (node.key_start, node.key_start, f"# {field.description}\n")
        for key, field in Spec.model_fields.items()
        if key != "spec" and (node := example.root.find((key,))).key_start is not None
    ]
