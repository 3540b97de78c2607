"""Stands for asc_opc: loads the adapter, has the kernel read, and calls the device compiler."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

from asc_op_compile_base.asc_op_compiler.kernel_info_infer import KernelInfoInfer

TYPES = {"FLOAT16": "half", "FLOAT": "float", "INT8": "int8_t"}


def main():
    adapter, parameters, _ = sys.argv[1:]
    source, defines = os.environ["BUILD_KERNEL_SRC"], []
    for tensor in json.loads(Path(parameters.partition("=")[2]).read_text())["op_list"][0]["inputs"]:
        name, dtype = tensor["name"].upper(), tensor["dtype"]
        defines += [f"-DDTYPE_{name}={TYPES[dtype]}", f"-DORIG_DTYPE_{name}=DT_{dtype}"]
    options = SimpleNamespace(compile_options=[*defines, "-x", "cce", "-mllvm", "-some-pass", "--cce-auto-sync"])
    try:
        runpy.run_path(adapter)
        KernelInfoInfer.get_tiling_key_list_and_simple_infer_code_channel(None, source, "kernel.i", options)
        subprocess.run(["bisheng", "-c", source], check=True)
    except Exception as error:
        sys.exit(f"[ERROR] {error}")
