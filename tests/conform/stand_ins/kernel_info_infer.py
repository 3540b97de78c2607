"""Stands for the part of the operator compiler that searches a preprocessed kernel."""

import re
import subprocess
from pathlib import Path
from types import SimpleNamespace


class KernelInfoInfer:
    @staticmethod
    def get_tiling_key_list_and_simple_infer_code_channel(op_info, source, preprocessed, options):
        text = ""
        for core in ("cube", "vec"):
            command = ["bisheng", "-c", "-E", *options.compile_options, f"--cce-aicore-arch=dav-c220-{core}"]
            subprocess.run([*command, source, "-o", preprocessed], check=True)
            text += Path(preprocessed).read_text()
        types = re.findall(r"KERNEL_TASK_TYPE_DEFAULT\((\w+)\)", text)
        return SimpleNamespace(
            tiling_key_list=set(re.findall(r"TILING_KEY_IS\((\d+)\)", text)) or ["0"],
            tiling_key_kernel_type={name: SimpleNamespace(name=name) for name in types},
            hard_sync="SyncAll();" in text,
            default_tiling_struct="".join(set(re.findall(r"REGISTER_TILING_DEFAULT\(([\w:]+)\)", text))),
        )
