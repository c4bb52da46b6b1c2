"""A progress bar for terminals and notebooks."""

import sys
import time

_CELLS = 24


class ProgressBar:
    """Redraws one line of standard error. By default it shows only where someone is watching."""

    def __init__(self, visible: bool | None = None) -> None:
        watched = sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        self._visible = watched if visible is None else visible
        self._start = time.monotonic()
        self._due = 0.0
        self._line = ""

    def show(self, fraction: float, label: str) -> None:
        if self._visible and time.monotonic() >= self._due:
            self._due = time.monotonic() + 0.1
            spent = time.monotonic() - self._start
            left = f", up to {spent / fraction - spent:.0f} s left" if fraction > 0 else ""
            self._draw(f"[{'#' * int(fraction * _CELLS):.<{_CELLS}}] {label}{left}")

    def __enter__(self) -> "ProgressBar":
        return self

    def __exit__(self, *_: object) -> None:
        if self._line:
            self._draw("")

    def _draw(self, line: str) -> None:
        print(f"\r{line:{len(self._line)}}", end="" if line else "\r", file=sys.stderr, flush=True)
        self._line = line
