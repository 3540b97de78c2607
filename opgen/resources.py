"""Where the folders that ship with opgen are, and which release they are of."""

from pathlib import Path

VERSION = "0.1.0"
SHARED_FOLDER = "opgen_common"  # the rendered library, beside the operators' folders

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries the repository's top-level folders inside the package.
_ROOT = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parent

TEMPLATES = _ROOT / "templates"
LIBRARY = _PACKAGE / "library"
CATALOGUE = _ROOT / "op_specs"
CPP_STYLE = _ROOT / ".clang-format"
