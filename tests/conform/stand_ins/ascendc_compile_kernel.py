"""Stands for the script that plans an op type's binaries. A tensor's name ends in `?` if it is optional."""

import configparser
import json
import keyword
import os
import sys
from pathlib import Path


def args_parse():
    return dict(option.removeprefix("--").split("=", 1) for option in sys.argv[1:])


class CompileKernel:
    op_impl_py, op_output, build_opp_path = "adapter.py", "out", "customize"

    def __init__(self, options):
        self.op_type, self.op_cpp_file, self.compile_sh = options["op-type"], options["src-file"], []
        self.description = configparser.ConfigParser()
        self.description.read(options["config-ini"])

    def ascendc_gen_impl(self):
        if not os.path.exists(self.op_cpp_file):
            raise FileNotFoundError(f"no kernel for {self.op_type}")
        Path(self.op_impl_py).write_text("def lambda(): pass" if keyword.iskeyword(self.op_type.lower()) else "")

    def ascendc_gen_param(self):
        columns = dict(tensor.split("=") for tensor in self.description[self.op_type]["tensors"].split())
        binaries = {}
        for dtypes in zip(*(column.split(",") for column in columns.values()), strict=True):
            tensors = [
                {"name": name.rstrip("?"), "paramType": "optional" if "?" in name else "required", "dtype": dtype}
                for name, dtype in zip(columns, dtypes, strict=True)
            ]
            binaries.setdefault(str([each for each in tensors if each["paramType"] == "required"]), tensors)
        for index, tensors in enumerate(binaries.values()):
            Path(f"{index}.json").write_text(json.dumps({"op_list": [{"inputs": tensors, "outputs": []}]}))
            Path(f"{index}.sh").write_text(f"res=$(asc_opc $1 --input_param={index}.json --output=$2 )\n")
            self.compile_sh.append(f"{index}.sh")

    def ascendc_put_json(self):
        pass

    def ascendc_put_tiling(self):
        pass
