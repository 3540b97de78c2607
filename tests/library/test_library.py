"""The C++ library as C++: each header alone, and the unit tests in this folder."""

import re
import subprocess
from pathlib import Path

import pytest

from opgen.cache.dependencies import precompiling
from opgen.emit.host.list_rules import MOST_MEMBERS
from opgen.emit.library import whole_library
from opgen.hardware.socs import FAMILIES
from opgen.sim.compiler import find_compiler, without_comments, write_sources
from opgen.sim.runtime import HOST_INCLUDES, KERNEL_INCLUDES

HEADERS = whole_library()
STRICT = ("-Wall", "-Wextra", "-Werror")
CPP11 = ("op_host/", "op_kernel/", "op_kernel_aicpu/")  # op_host reads the layouts in op_kernel


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    write_sources(HEADERS, folder)
    return folder


def compile_in(folder, *arguments, text=""):
    command = [*find_compiler().command, *STRICT, *map(str, arguments)]
    finished = subprocess.run(command, cwd=folder, input=text, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr


@pytest.fixture(scope="module")
def kernel_options(library):
    """With CANN's one kernel header precompiled. Any other that a header forgets to include stays missing."""
    options = ["-std=c++17", *(f"-D{each}" for each in FAMILIES["ascend910b"].kernel_defines), *KERNEL_INCLUDES]
    options, text = [*options, HOST_INCLUDES[0]], '#include "kernel_operator.h"\n'
    (library / "cann.h").write_text(text)
    compile_in(library, *options, *precompiling("cann.h", is_clang=find_compiler().is_clang), text=text)
    return options


@pytest.mark.parametrize("path", HEADERS)
def test_a_header_compiles_alone_without_a_warning(path, library, request):
    if '#include "kernel_operator.h"' in HEADERS[path]:
        options = [*request.getfixturevalue("kernel_options"), "-include", "cann.h"]
    else:
        options = ["-std=c++11" if path.startswith(CPP11) else "-std=c++17", *HOST_INCLUDES]
    compile_in(library, *options, "-fsyntax-only", "-x", "c++", "-", text=f'#include "{path}"\n')


def test_the_headers_of_all_strategies_compile_together(library, kernel_options):
    """The stages of one operator may need any of them."""
    host = ["-std=c++11", *HOST_INCLUDES]
    for folder, options in (("op_host/", host), ("op_kernel/", [*kernel_options, "-include", "cann.h"])):
        text = "".join(f'#include "{path}"\n' for path in HEADERS if path.startswith(folder))
        compile_in(library, *options, "-fsyntax-only", "-x", "c++", "-", text=text)


@pytest.mark.parametrize("path", HEADERS)
def test_all_that_a_header_declares_is_in_the_versions_namespace(path):
    versioned = r"namespace (\w+) \{\ninline namespace (v\w+) \{\n.*?^\} // namespace \2\n\} // namespace \1$"
    rest = re.sub(versioned, "", HEADERS[path], flags=re.DOTALL | re.MULTILINE)
    rest = re.sub(r'(?m)^#(.*\\\n)*.*|^extern "C" [^;{]*;', "", without_comments(rest))  # the second are CANN's
    assert rest.split() in ([], ["namespace", "aicpu", "{", "}"])


def test_the_limit_on_members_is_the_one_that_messages_state():
    assert f"kMostMembers = {MOST_MEMBERS};" in HEADERS["op_host/host_lists.h"]


@pytest.mark.parametrize("source", sorted(Path(__file__).parent.glob("*.cpp")), ids=lambda path: path.stem)
def test_unit(source, library):
    program = library / source.stem
    checks = ["-fsanitize=undefined", "-fsanitize-undefined-trap-on-error", "-D_GLIBCXX_ASSERTIONS"]
    compile_in(library, "-std=c++11", "-I.", *checks, source, "-o", program)
    finished = subprocess.run([program], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
