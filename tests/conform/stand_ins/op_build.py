"""Stands for op_build. The library holds a string: `OpType file socs tensor=dtype,dtype ...` for each op type."""

import ctypes
import sys
from pathlib import Path

library, out, *option = sys.argv[1:]
forced = option[0].removeprefix("--compute_unit=").split(";") if option else []
for line in ctypes.c_char_p.in_dll(ctypes.CDLL(library), "definitions").value.decode().splitlines():
    op_type, file, socs, *tensors = line.split()
    if not tensors:
        sys.exit(f"{op_type} has no tensors")
    for soc in forced or socs.split(","):
        with Path(out, f"aic-{soc}-ops-info.ini").open("a") as ini:
            ini.write(f"[{op_type}]\nopFile.value={file}\ntensors={' '.join(tensors)}\n")
