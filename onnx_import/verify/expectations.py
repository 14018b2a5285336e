"""Choosing an oracle, and getting cases from it that exercise the model."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from onnx_import.ir.load import ModelFile, protos
from onnx_import.verify import stored
from onnx_import.verify.cases import Case, CaseFinder
from onnx_import.verify.guards import add_guards
from onnx_import.verify.oracle import (
    ONNXRUNTIME,
    REFERENCE,
    Feed,
    Rejected,
    Run,
    Runtime,
)
from onnx_import.verify.precision import Precision
from onnx_import.verify.reach import Reach, measure_reach
from onnx_import.verify.report import CannotCheck, Report
from onnx_import.verify.runnable import rewrite_notes
from onnx_import.verify.sizes import Dimensions

_MOST_NAMED = 3


def expectations(
    file: ModelFile, inputs: Path | None, dims: Mapping[str, int], report: Report
) -> tuple[Runtime | None, list[Case]]:
    """Cases from the best oracle there is; the runtime is None for stored outputs."""
    feed = stored.read_inputs(inputs, file.proto) if inputs else None
    try:
        report.oracle = ONNXRUNTIME.name
        return ONNXRUNTIME, _cases(ONNXRUNTIME, file, feed, dims, report)
    except CannotCheck as obstacle:
        outputs = stored.read_outputs(inputs, file.proto) if inputs else None
        if feed is not None and outputs:
            report.oracle = f"the one stored in {inputs}"
            report.notes.append(f"{obstacle} The stored outputs stand in.")
            return None, [Case(feed, outputs)]
        if not isinstance(obstacle, _CannotLoad):
            raise
        reason = str(obstacle)
    try:
        cases = _cases(REFERENCE, file, feed, dims, report)
    except _CannotLoad as obstacle:
        raise CannotCheck(
            f"{reason} {obstacle} Give --inputs a test_data_set folder with outputs."
        ) from None
    report.oracle = f"{REFERENCE.name}, the fallback oracle"
    report.notes.append(
        f"{reason} {REFERENCE.name} stands in, which is wrong on some operators."
    )
    return REFERENCE, cases


class _CannotLoad(CannotCheck):
    """A runtime refuses the model itself, whatever the inputs."""


def _cases(
    runtime: Runtime,
    file: ModelFile,
    feed: Feed | None,
    dims: Mapping[str, int],
    report: Report,
) -> list[Case]:
    variations: Iterable[Case] = ()
    if feed is None:
        finder, cases = _invented(runtime, file, dims)
        report.notes += finder.notes
        variations = finder.variations()
    else:
        with _loaded(runtime, file) as run:
            try:
                cases = [Case(feed, run(feed))]
            except Rejected as error:
                raise CannotCheck(
                    f"{runtime.name} rejects the inputs ({error})."
                ) from None
    if runtime is ONNXRUNTIME:
        report.notes += rewrite_notes(file.proto)
    tolerance = Precision.of(file).tolerance
    try:
        reach = measure_reach(file, runtime, tolerance, cases, variations)
    except Rejected as error:
        report.obstacles.append(
            f"{runtime.name} cannot show which layers the inputs reach ({error})."
        )
        return cases
    _report_reach(reach, report, is_given=feed is not None)
    is_undersized = cases[0].is_undersized
    return cases + [
        dataclasses.replace(case, is_undersized=is_undersized) for case in reach.added
    ]


@contextlib.contextmanager
def _loaded(runtime: Runtime, file: ModelFile) -> Iterator[Run]:
    with contextlib.ExitStack() as stack:
        try:
            run = stack.enter_context(runtime.open(file))
        except Rejected as error:
            raise _CannotLoad(
                f"{runtime.name} cannot load the model ({error})."
            ) from None
        yield run


def _invented(
    runtime: Runtime, file: ModelFile, dims: Mapping[str, int]
) -> tuple[CaseFinder, list[Case]]:
    is_undersized = False
    if Dimensions(protos.fed_inputs(file.proto), dims).names:
        with contextlib.suppress(Rejected), runtime.open(file, edit=add_guards) as run:
            is_undersized = True  # if this finds nothing, and the search below does
            finder = CaseFinder(file, run, dims)
            return finder, finder.find()
    with _loaded(runtime, file) as run:
        finder = CaseFinder(file, run, dims)
        try:
            cases = finder.find()
        except Rejected as error:
            raise CannotCheck(
                f"no inputs were found that {runtime.name} accepts ({error}). "
                "Give sizes with --dim, or values with --inputs."
            ) from None
    return finder, [dataclasses.replace(c, is_undersized=is_undersized) for c in cases]


def _report_reach(reach: Reach, report: Report, is_given: bool) -> None:
    probed, idle = len(reach.probed), len(reach.idle)
    if not idle:
        if probed:
            report.reach = (
                f"Layers: the outputs depend on each one that was probed "
                f"({probed} of {len(reach.layers)})."
            )
        return
    names = ", ".join(f"{x.operator} {x.name!r}" for x in reach.idle[:_MOST_NAMED])
    if idle > _MOST_NAMED:
        names += f" and {idle - _MOST_NAMED} more"
    text = (
        f"on these inputs the outputs do not depend on {idle} of the {probed} layers "
        f"that were probed, so a fault there would not show: {names}."
    )
    # One set of inputs cannot take both branches of an If, so less is asked of it.
    if idle < probed if is_given else reach.is_enough:
        report.notes.append(text)
    else:
        report.obstacles.append(
            f"{text} Give realistic inputs with --inputs, or cut the model after "
            "such a layer with --cut-output."
        )
