"""Makes `python -m opgen` the same as `opgen`."""

import sys

from opgen.cli import main

if __name__ == "__main__":
    sys.exit(main())
