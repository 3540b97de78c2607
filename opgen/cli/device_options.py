"""The options that send `opgen test` to a built package."""

import argparse
from contextlib import closing
from pathlib import Path

from opgen.errors import UsageError
from opgen.hardware.socs import CHIPS, find_chip
from opgen.sim.npu import SEARCH_PATH, Npu, find_package


def add_device_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--device", choices=("sim", "npu"), default="sim", help="npu calls a built package (default: sim)")
    add("--package", type=Path, metavar="DIR", help=f"where it is installed (default: as in {SEARCH_PATH})")


def read_package(arguments: argparse.Namespace) -> Path | None:
    """The package's library, if one is to be tested."""
    if arguments.device != "npu":
        if arguments.package is not None:
            raise UsageError("--package is for --device npu")
        return None
    if arguments.source is not None:
        raise UsageError("--device npu tests a package as it was built, so --source has no meaning")
    return find_package(arguments.package)


def device_chip(library: Path, socs: list[str]) -> str:
    """The chip that the device reports. `socs` must agree with it, and stands in for one that opgen does not know."""
    with closing(Npu(library)) as npu:
        name = npu.chip_name
    found = CHIPS.get(name)
    if len(socs) > 1 or socs == ["all"]:
        raise UsageError(f"the device is one SoC, {name}; leave --soc out")
    if not socs:
        if found is None:
            raise UsageError(f"opgen does not know the device's chip, {name!r}; name its family with --soc")
        return name
    wanted = find_chip(socs[0])
    if found and found.family != wanted.family:
        raise UsageError(f"--soc {socs[0]} does not fit the device, which is {name}")
    return name if found else wanted.name
