"""The `onnx-import` command."""

from __future__ import annotations

import io
import signal
import sys

from onnx_import.cli.commands import cli


def main() -> None:
    # Unwind on a kill as on Ctrl-C, so that no half-written files stay behind.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    cli(prog_name="onnx-import")
