"""The steps of `verify`: get expected outputs, run the files, judge, and explain."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from onnx_import.ir.load import ModelFile
from onnx_import.options import Options
from onnx_import.output.folder import OutputPaths
from onnx_import.verify.cases import Case, random_operators
from onnx_import.verify.compare import compare, is_identical
from onnx_import.verify.diagnose import Diagnosis
from onnx_import.verify.expectations import expectations
from onnx_import.verify.generated import Generated, GeneratedFault
from onnx_import.verify.oracle import ONNXRUNTIME, Rejected, Runtime
from onnx_import.verify.precision import Precision
from onnx_import.verify.report import (
    CannotCheck,
    CaseResult,
    OutputResult,
    Report,
    Verdict,
)

_REPEATS = 8  # runs that must agree before an output counts as not random
_MOST_NOISE = 0.5  # of an output's scale; with more, nearly any values would pass


def verify(
    file: ModelFile,
    paths: OutputPaths,
    options: Options,
    *,
    inputs: Path | None = None,
    dims: Mapping[str, int] | None = None,
    parts: Sequence[ModelFile] = (),
) -> Report:
    """Compare the files at `paths` with `file`, to which `options` have been applied.

    If it is one of several files of a model, `parts` are all of them.
    """
    report = Report()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        diagnosis = Diagnosis(file, parts or [file], paths, options, Path(scratch))
        report.faults += diagnosis.changed_weights()
        try:
            model = Generated(paths.source, options.class_name, file)
            runtime, cases = expectations(file, inputs, dims or {}, report)
            _Judge(file, runtime, cases, diagnosis, report).judge(model)
        except CannotCheck as obstacle:
            report.obstacles.append(str(obstacle))
        except GeneratedFault as fault:
            report.faults.append(str(fault))
        if report.verdict is Verdict.MISMATCH:
            report.faults += diagnosis.cause()
        elif diagnosis.is_edited:
            report.notes.append(f"{paths.source} was edited after it was generated.")
    return report


class _Judge:
    def __init__(
        self,
        file: ModelFile,
        runtime: Runtime | None,
        cases: list[Case],
        diagnosis: Diagnosis,
        report: Report,
    ) -> None:
        self._file, self._runtime, self._cases = file, runtime, cases
        self._diagnosis, self._report = diagnosis, report
        self._precision = Precision.of(file)
        self._random_operators = random_operators(file)

    def judge(self, model: Generated) -> None:
        failures: list[tuple[Case, list[str], list[str]]] = []
        for index, case in enumerate(self._cases):
            results, errors = self._case(index, model)
            self._report.cases.append(CaseResult(str(case), results))
            if wrong := [r.name for r in results if r.verdict is Verdict.MISMATCH]:
                failures.append((case, wrong, errors))
        if not any(case.has_numbers for case in self._cases):
            self._obstacle("the outputs are all NaN on these inputs. Give --inputs.")
        if all(case.is_empty for case in self._cases):
            self._obstacle("the outputs are all empty on these inputs. Give --inputs.")
        if not failures:
            return
        # The search keeps every value in memory, so take the smallest inputs.
        case, wrong, errors = min(failures, key=lambda failure: failure[0].size)
        if case.feed:
            self._report.faults += ["It fails on these inputs:", *case.listing()]
        self._report.faults += errors
        if self._runtime and not errors:
            self._report.faults += self._diagnosis.first_wrong_node(
                model, self._runtime, case, wrong, self._precision.tolerance
            )

    def _case(
        self, index: int, model: Generated
    ) -> tuple[list[OutputResult], list[str]]:
        """The verdict on each output, and the error if the code raises one."""
        case, errors = self._cases[index], []
        try:
            actual = model(case.feed)
        except GeneratedFault as fault:
            errors.append(str(fault))
            results = [
                OutputResult(name, Verdict.MISMATCH, "the code raises an error")
                for name in case.expected
            ]
        else:
            tolerance = self._precision.tolerance
            edited = self._diagnosis.changed_outputs(model, case, tolerance)
            results = [
                self._output(index, name, actual[name], name in edited)
                for name in case.expected
            ]
        if case.is_undersized and any(r.verdict is Verdict.MISMATCH for r in results):
            self._obstacle(
                "these sizes are too small for the model: a window does not fit its "
                "input, or a tensor is empty. Give larger ones with --dim."
            )
            results = [
                dataclasses.replace(r, verdict=min(r.verdict, Verdict.UNCHECKED))
                for r in results
            ]
        return results, errors

    def _output(self, index: int, name: str, actual: Any, edited: bool) -> OutputResult:
        expected, tolerance = (
            self._cases[index].expected[name],
            self._precision.tolerance,
        )
        difference = compare(actual, expected, tolerance)
        if difference.is_close and not edited:
            return OutputResult(name, Verdict.MATCH, str(difference))
        if name in self._random_outputs[index]:
            self._obstacle(
                f"the model is random ({', '.join(self._random_operators)}). "
                "If an input switches that off, give it with --inputs."
            )
            return OutputResult(name, Verdict.UNCHECKED, "it differs from run to run")
        noise = self._noise[index].get(name, 0.0)
        is_explained = difference.error <= noise or (
            compare(
                actual, expected, dataclasses.replace(tolerance, noise=noise)
            ).is_close
        )
        if not is_explained:
            return OutputResult(name, Verdict.MISMATCH, str(difference))
        if edited:
            return OutputResult(
                name, Verdict.MISMATCH, f"{difference}; an edit changed it"
            )
        if noise > _MOST_NOISE * difference.scale:
            self._obstacle(
                f"on these inputs rounding errors decide {name!r}. Give realistic "
                "ones with --inputs, or cut the model before it with --cut-output."
            )
            return OutputResult(name, Verdict.UNCHECKED, str(difference))
        detail = f"{difference}; rounding in this model explains up to {noise:.2g}"
        return OutputResult(name, Verdict.MATCH, detail)

    def _obstacle(self, text: str) -> None:
        if text not in self._report.obstacles:
            self._report.obstacles.append(text)

    @functools.cached_property
    def _random_outputs(self) -> list[set[str]]:
        if not self._random_operators:
            return [set() for _ in self._cases]
        if self._runtime is not ONNXRUNTIME:  # the others may repeat one seeded draw
            return [set(case.expected) for case in self._cases]
        with self._runtime.open(self._file) as run:
            return [
                {
                    name
                    for _ in range(_REPEATS)
                    for name, value in run(case.feed).items()
                    if not is_identical(value, case.expected[name])
                }
                for case in self._cases
            ]

    @functools.cached_property
    def _noise(self) -> list[dict[str, float]]:
        with contextlib.suppress(Rejected):
            if self._runtime:
                return self._precision.noise(self._file, self._runtime, self._cases)
        return [{} for _ in self._cases]
