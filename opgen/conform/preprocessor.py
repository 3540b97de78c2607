"""Stands for the device compiler: hands a request to preprocess to the host's compiler, and refuses any other.

This is a program, and imports nothing of opgen's. Its first argument is JSON; the others are the device compiler's.
"""

import json
import os
import sys

_WITH_VALUE = ("-o", "-include")
_DROPPED_WITH_VALUE = ("-x", "-mllvm")
_KEPT = ("-I", "-D", "-U", "-include", "-std=")


def host_options(options: list[str], defines: list[str]) -> list[str]:
    """`defines` are those that the device compiler predefines for a vector core."""
    if any(option.startswith("--cce-aicore-arch=") and option.endswith("-cube") for option in options):
        defines = [define.replace("_VEC_", "_CUBE_") for define in defines]
    kept = ["-E", "-w", "-x", "c++", *(f"-D{define}" for define in defines)]
    remaining = iter(options)
    for option in remaining:
        if option in _WITH_VALUE:
            kept += [option, next(remaining)]
        elif option in _DROPPED_WITH_VALUE:
            next(remaining)
        elif option.startswith(_KEPT) or not option.startswith("-"):
            kept.append(option)
    return kept


def main() -> None:
    request, options = json.loads(sys.argv[1]), sys.argv[2:]
    if "-E" not in options:
        os.close(os.open(request["refusal"], os.O_CREAT))
        sys.exit(1)
    listing = ["-MD", "-MF", f"{request['folder']}/{os.getpid()}.d"]
    os.execv(request["compiler"], [request["compiler"], *host_options(options, request["defines"]), *listing])


if __name__ == "__main__":
    main()
