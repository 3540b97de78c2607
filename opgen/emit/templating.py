"""The Jinja environment that every template is rendered in."""

import contextlib
import functools
import hashlib
import os
import pickle

import jinja2
from jinja2.bccache import Bucket

from opgen.cache import cache_folder
from opgen.emit.escaping import FILTERS
from opgen.resources import TEMPLATES


def render_template(name: str, view: object) -> str:
    """Renders `templates/<name>.j2`, in which `view` is the only variable. The `.j2` may be given or left out."""
    return _environment().get_template(name.removesuffix(".j2") + ".j2").render(view=view)


class _OptionalCache(jinja2.FileSystemBytecodeCache):
    """Compiling the templates costs more than rendering them, but a read-only home must not stop a render."""

    def get_cache_key(self, name: str, filename: str | None = None) -> str:
        # Jinja notices a changed template by itself, but not a change to the settings that it was compiled with.
        settings = f"{filename}|{jinja2.__version__}|{os.stat(__file__).st_mtime_ns}"
        return hashlib.sha256(settings.encode()).hexdigest()

    def load_bytecode(self, bucket: Bucket) -> None:
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):  # one cut short is written anew
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with contextlib.suppress(OSError):
            os.makedirs(self.directory, exist_ok=True)
            super().dump_bytecode(bucket)


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
        bytecode_cache=_OptionalCache(str(cache_folder() / "templates")),
    )
    environment.filters.update(FILTERS)
    return environment
