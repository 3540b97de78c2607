"""A project's operators as they are now, and as they were at a git revision."""

import io
import subprocess
import tarfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from opgen import pipeline
from opgen.emit.header import read_header
from opgen.errors import MissingToolError, SpecError, UsageError
from opgen.resources import SHARED_FOLDER
from opgen.sim.compiler import reachable
from opgen.spec.finding import specs_in
from opgen.spec.naming import snake_case
from opgen.spec.settings import Settings, load_settings


@dataclass(frozen=True)
class Version:
    compiled: pipeline.Compiled | None  # None for an old spec that does not load
    files: Mapping[str, str]


def current_versions(settings: Settings) -> dict[str, Version]:
    operators = list(map(pipeline.compile_spec, specs_in(settings.specs)))
    rendered = _rendered(operators, settings)
    return {_folder(each): Version(each, rendered[_folder(each)]) for each in operators}


def base_versions(revision: str, settings: Settings, scratch: Path) -> dict[str, Version]:
    """Sources that were committed are taken as they were, so that an upgrade of opgen shows too."""
    top = Path(_git(settings.root, "rev-parse", "--show-toplevel").decode().strip())
    commit = _git(top, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}", subject=revision)
    with tarfile.open(fileobj=io.BytesIO(_git(top, "archive", commit.decode().strip()))) as archive:
        archive.extractall(scratch, [member for member in archive if member.isfile()], filter="data")
    (scratch / ".git").touch()  # settings are looked for no higher
    (root := scratch / settings.root.resolve().relative_to(top.resolve())).mkdir(parents=True, exist_ok=True)
    old, versions = load_settings(root), {}
    shared = {f"../{SHARED_FOLDER}/{path}": text for path, text in _read(old.out / SHARED_FOLDER).items()}
    for path in specs_in(old.specs):
        try:
            compiled = pipeline.compile_spec(path)
        except SpecError:
            compiled = None
        folder = _folder(compiled) if compiled else path.stem
        committed = _with_reached(_read(old.out / folder), shared)
        files = committed or (_rendered([compiled], old)[folder] if compiled else {})
        versions[folder] = Version(compiled, files)
    return versions


def _rendered(operators: Sequence[pipeline.Compiled], settings: Settings) -> dict[str, dict[str, str]]:
    """As `opgen render` would write them, each with the headers that it takes from the shared folder."""
    if settings.self_contained:
        return pipeline.render(operators, settings, placement="copied")
    shared = {f"../{SHARED_FOLDER}/{path}": text for path, text in pipeline.render_shared(settings).items()}
    rendered = pipeline.render(operators, settings, placement="shared")
    return {folder: _with_reached(files, shared) for folder, files in rendered.items()}


def _with_reached(files: Mapping[str, str], shared: Mapping[str, str]) -> dict[str, str]:
    return {**files, **reachable({**files, **shared}, files)}


def _folder(compiled: pipeline.Compiled) -> str:
    return snake_case(compiled.operator.spec.name)


def _read(folder: Path) -> dict[str, str]:
    """The generated files, without what people have put beside them."""
    texts = {path: path.read_text("utf-8", "replace") for path in folder.rglob("*") if path.is_file()}
    headers = {path: read_header(text) for path, text in texts.items()}
    companions = {path.with_name(name) for path, header in headers.items() if header for name in header.companions}
    return {path.relative_to(folder).as_posix(): texts[path] for path in texts if headers[path] or path in companions}


def _git(folder: Path, *arguments: str, subject: str = "") -> bytes:
    try:
        finished = subprocess.run(["git", "-C", str(folder), *arguments], capture_output=True)
    except FileNotFoundError:
        raise MissingToolError("opgen diff needs git") from None
    if finished.returncode != 0 and subject:
        raise UsageError(f"--base {subject}: no such commit; in a shallow clone, fetch it first")
    if finished.returncode != 0:
        raise UsageError(f"git: {finished.stderr.decode(errors='replace').strip()}")
    return finished.stdout
