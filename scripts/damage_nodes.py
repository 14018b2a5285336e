"""Damage nodes at random, and list the models that end in an internal error.

PATTERN picks operators by name, such as `Conv|Pool`.
"""

from __future__ import annotations

import random
import re
import sys
import traceback
import warnings
from pathlib import Path

import click
import onnx

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.ir.reader.damage import converts, damaged, models  # noqa: E402


def place_of(error: BaseException) -> str:
    """The innermost line of the package behind an error."""
    frames = traceback.extract_tb((error.__cause__ or error).__traceback__)
    last = ([frame for frame in frames if "onnx_import" in frame.filename] or frames)[
        -1
    ]
    return f"{last.filename}:{last.lineno}: {last.line}"


@click.command(help=__doc__)
@click.argument("pattern", default="")
@click.option("--count", default=200, help="Models for each operator.")
@click.option("--first", default=0, help="The seed of the first model.")
def main(pattern: str, count: int, first: int) -> None:
    warnings.simplefilter("ignore")
    places: set[str] = set()
    for op_type in filter(re.compile(pattern).search, models()):
        for seed in range(first, first + count):
            model = damaged(op_type, random.Random(f"{op_type} {seed}"))
            try:
                converts(model)
            except Exception as error:
                if (place := place_of(error)) not in places:
                    places.add(place)
                    click.echo(
                        f"BUG {op_type} {seed}: {error.__cause__ or error!r}\n{place}"
                    )
                    click.echo(onnx.printer.to_text(model.graph) + "\n")
    click.echo(f"{len(places)} places raised an error by accident")
    sys.exit(1 if places else 0)


if __name__ == "__main__":
    main()
