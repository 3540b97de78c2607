"""Changes a spec's `tiling` in its file, and nothing else."""

import re
from pathlib import Path

from opgen.errors import UsageError
from opgen.replacing import replace_file
from opgen.spec.loader import SpecFile, parse_spec, read_spec
from opgen.spec.model import Tiling

_Edit = tuple[int, int, str]  # a range of the text, and what replaces it
_LINE_END = re.compile(r"\r\n?|\n")


def spelled(value: object) -> str:
    return str(value).lower()


def write_tiling(path: Path, tiling: Tiling) -> None:
    """Keeps comments, line ends and a byte-order mark. Raises `UsageError` if the edit would mean anything else."""
    file = read_spec(path)
    assert file.spec is not None
    changes = {key: spelled(value) for key, value in tiling if value != getattr(file.spec.tiling, key)}
    saved = path.read_bytes().decode()
    mark, text = saved[: saved.startswith("\ufeff")], saved.removeprefix("\ufeff")
    ends = list(_LINE_END.finditer(text))

    def in_saved(offset: int) -> int:
        return offset + sum(len(end[0]) - 1 for end in ends[: file.text.count("\n", 0, offset)])

    for start, end, new in sorted(_edits(file, changes), reverse=True):
        text = text[: in_saved(start)] + new.replace("\n", ends[0][0] if ends else "\n") + text[in_saved(end) :]
    edited = parse_spec(text, path)
    if edited.problems or edited.spec != file.spec.model_copy(update={"tiling": tiling}):
        wanted = ", ".join(f"{key}: {value}" for key, value in changes.items())
        raise UsageError(f"{path}: its layout or an anchor keeps `tiling` from being edited alone; set {wanted}")
    mode = path.stat().st_mode
    replace_file(path.resolve(), (mark + text).encode(), mode)
    path.chmod(mode)


def _edits(file: SpecFile, changes: dict[str, str]) -> list[_Edit]:
    text, keys = file.text, file.root.value
    assert isinstance(keys, dict)
    block = keys.get("tiling")
    present = block.value if block and isinstance(block.value, dict) else {}
    edits = [(present[key].start, present[key].end, value) for key, value in changes.items() if key in present]
    added = [f"{key}: {value}" for key, value in changes.items() if key not in present]
    if not added:
        return edits
    if block is None:
        at = len(re.sub(r"^\.\.\.\s*\Z", "", text, flags=re.MULTILINE))
        opening = "" if text[:at].endswith("\n") else "\n"
        return [(at, at, opening + "tiling:\n" + "".join(f"  {line}\n" for line in added))]
    if text[block.start : block.start + 1] == "{":
        at = block.start + 1
        return [*edits, (at, at, ", ".join(added) + ", " * bool(present))]
    last = max(present.values(), key=lambda node: node.end, default=block)
    key_start = last.key_start or 0
    indent = " " * (key_start - text.rfind("\n", 0, key_start) - 1 + 2 * (not present))
    at = (text + "\n").index("\n", last.end)
    return [*edits, (at, at, "".join(f"\n{indent}{line}" for line in added))]
