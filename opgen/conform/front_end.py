"""Takes one op type through CANN's operator compiler for one SoC, up to the first call that would make device code.

This is a program. It runs in a process of its own, in the toolkit's environment and in a scratch folder, and imports
nothing of opgen's. Its argument is a request in JSON; with none, it only tries whether the toolkit's modules fit it.
"""

import importlib
import json
import os
import re
import runpy
import shlex
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

ANSWER = "binaries.json"
ASKED_TO_COMPILE = "asked-to-compile"  # the stand-in for the device compiler leaves this file
NEXT_STEP = "== next step ==\n"  # what was printed before this line came from steps that passed


class _SeenEnough(BaseException):
    """Not an `Exception`, which asc_opc would catch and report."""


class _Modules:
    def __init__(self) -> None:
        self.scripts = importlib.import_module("ascendc_compile_kernel")
        self.builder = self.scripts.CompileKernel
        self.opc = importlib.import_module("opc")
        self.reader = importlib.import_module("asc_op_compile_base.asc_op_compiler.kernel_info_infer").KernelInfoInfer
        self.read = self.reader.get_tiling_key_list_and_simple_infer_code_channel


def _plan(modules: _Modules, request: dict[str, Any]) -> tuple[Any, list[list[str]]]:
    """Writes the adapter, and returns the builder with asc_opc's options for each binary, as its scripts have them."""
    soc, ini = request["soc"], request["ini"]
    description = f"aic-{soc}-ops-info.json"
    _run_script(modules.scripts, "parse_ini_to_json.py", ini, description)
    print(end=NEXT_STEP)
    for name in ("custom_compile_options.ini", "custom_opc_options.ini"):  # as CANN's CMake does
        Path(name).touch()
    options = {
        "op-type": request["op_type"],
        "src-file": request["source"],
        "compute-unit": soc,
        "compile-options": "",
        "debug-config": "",
        "config-ini": ini,
        "tiling-lib": ini,  # only a build for static shapes opens it
        "output-path": "out",
        "json-file": description,
        "target-name": "kernels",
        "auto-gen-path": ".",
    }
    sys.argv[1:] = [f"--{name}={value}" for name, value in options.items()]
    builder = modules.builder(modules.scripts.args_parse())
    builder.ascendc_gen_impl()
    builder.ascendc_gen_param()
    builder.ascendc_put_json()
    builder.ascendc_put_tiling()
    commands = []
    for script in sorted(builder.compile_sh, key=lambda name: (len(name), name)):
        (line,) = re.findall(r"\$\(asc_opc (.*)\)", Path(script).read_text())
        commands.append(shlex.split(line.replace("$1", builder.op_impl_py).replace("$2", builder.op_output)))
    return builder, commands


def _run_script(beside: ModuleType, name: str, *arguments: str) -> None:
    sys.argv[1:] = arguments
    try:
        runpy.run_path(str(Path(str(beside.__file__)).with_name(name)), run_name="__main__")
    except SystemExit as end:
        if end.code:
            raise


def _binary(modules: _Modules, command: list[str], *, reads_kernel: bool) -> dict[str, Any]:
    (parameters,) = (word.partition("=")[2] for word in command if word.startswith("--input_param="))
    (node,) = json.loads(Path(parameters).read_bytes())["op_list"]
    tensors = [each[0] if isinstance(each, list) else each for each in node["inputs"] + node["outputs"]]
    binary: dict[str, Any] = {"chosen_by": [each["name"] for each in tensors if each["paramType"] != "optional"]}

    def listen(op_info: Any, source: str, preprocessed: str, options: Any, *others: Any) -> Any:
        defines = (option[2:].partition("=") for option in options.compile_options if option.startswith("-D"))
        binary["macros"] = {name: value for name, _, value in defines}
        if not reads_kernel:
            raise _SeenEnough
        found = modules.read(op_info, source, preprocessed, options, *others)
        binary["reading"] = {
            "tiling_keys": [int(key) for key in found.tiling_key_list],
            "named_types": sorted({each.name for each in found.tiling_key_kernel_type.values()}),
            "syncs_cores": found.hard_sync,
            "tiling_struct": found.default_tiling_struct,
        }
        return found

    modules.reader.get_tiling_key_list_and_simple_infer_code_channel = staticmethod(listen)
    sys.argv[1:] = command
    Path(ASKED_TO_COMPILE).unlink(missing_ok=True)
    print(end=NEXT_STEP)
    try:
        modules.opc.main()
    except _SeenEnough:
        return binary
    except SystemExit:
        if Path(ASKED_TO_COMPILE).exists():
            return binary
        raise
    sys.exit("asc_opc ended without calling the device compiler")


def main() -> None:
    modules = _Modules()
    if len(sys.argv) == 1:
        return
    request = json.loads(sys.argv[1])
    builder, commands = _plan(modules, request)
    os.environ.update(BUILD_KERNEL_SRC=builder.op_cpp_file, ASCEND_CUSTOM_OPP_PATH=builder.build_opp_path)
    binaries = [
        _binary(modules, command, reads_kernel=index == 0 or request["reads_each"])
        for index, command in enumerate(commands)
    ]
    Path(ANSWER).write_text(json.dumps(binaries))


if __name__ == "__main__":
    main()
