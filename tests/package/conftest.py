import os
import sys
from pathlib import Path

import pytest

from opgen.sim.compiler import find_compiler
from opgen.sim.runtime import build_runtime


@pytest.fixture(scope="session")
def build_environment():
    """For building on the simulator, with its library taken from opgen's cache in place of another minute's work."""
    clean = {name: value for name, value in os.environ.items() if not name.startswith(("ASCEND_", "SOC_VERSION"))}
    return clean | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "RUNTIME_ENVIRONMENT": "sim",
        "OPGEN_SIM_LIBRARY": str(build_runtime(find_compiler())),
    }
