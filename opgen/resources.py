"""Where the folders that ship with opgen are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries the repository's top-level folders inside the package.
_ROOT = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parent

TEMPLATES = _ROOT / "templates"
CATALOGUE = _ROOT / "op_specs"
CPP_STYLE = _ROOT / ".clang-format"
