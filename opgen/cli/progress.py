"""Progress of a long run, on standard error: a bar on a terminal, and a plain line now and then in a log."""

import sys
import time

from tqdm import tqdm

_QUIET_SECONDS = 3
_LOGGED_SECONDS = 15


class Progress:
    def __init__(self, total: int | None, unit: str = "cases") -> None:
        self._unit = unit
        self.subject = ""
        self._total = total
        self._bar = tqdm(
            total=total, unit=f" {unit}", leave=False, miniters=0, delay=_QUIET_SECONDS, disable=not sys.stderr.isatty()
        )
        self._logged = time.monotonic()

    def show(self, done: int) -> None:
        if not self._bar.disable:
            self._bar.set_description_str(self.subject, refresh=False)
            self._bar.update(done - self._bar.n)
        elif time.monotonic() - self._logged > _LOGGED_SECONDS:
            self._logged = time.monotonic()
            print(
                f"{self.subject}: {done}{f' of {self._total}' if self._total else ''} {self._unit} run", file=sys.stderr
            )

    def print(self, text: str) -> None:
        """To standard output. The bar comes back at the next `show`."""
        self._bar.clear()
        print(text, flush=True)

    def close(self) -> None:
        self._bar.close()
