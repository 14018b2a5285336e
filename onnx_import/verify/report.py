"""What `verify` found, and how it is printed."""

from __future__ import annotations

import enum
from dataclasses import dataclass, field


class CannotCheck(Exception):
    """There is no basis for a verdict. The message says what would give one."""


class Verdict(enum.IntEnum):
    """Ordered so that the verdict on several checks is their maximum."""

    MATCH = 0
    UNCHECKED = 1
    MISMATCH = 2

    def __str__(self) -> str:
        return ("ok", "could not check", "MISMATCH")[self]


@dataclass(frozen=True)
class OutputResult:
    name: str
    verdict: Verdict
    detail: str


@dataclass
class CaseResult:
    inputs: str
    outputs: list[OutputResult]


@dataclass
class Report:
    oracle: str = ""
    cases: list[CaseResult] = field(default_factory=list)
    reach: str = ""  # how many layers the outputs were shown to depend on
    notes: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)  # each one is a mismatch
    obstacles: list[str] = field(default_factory=list)  # each one rules out a pass

    @property
    def verdict(self) -> Verdict:
        verdicts = [out.verdict for case in self.cases for out in case.outputs]
        if self.faults:
            verdicts.append(Verdict.MISMATCH)
        if self.obstacles:
            verdicts.append(Verdict.UNCHECKED)
        return max(verdicts, default=Verdict.UNCHECKED)

    def details(self) -> str:
        lines = []
        for case in self.cases:
            lines.append(f"Inputs: {case.inputs}")
            lines += [f"  {o.name}: {o.verdict}, {o.detail}" for o in case.outputs]
        if self.reach:
            lines.append(self.reach)
        return "\n".join([*lines, *(f"Note: {note}" for note in self.notes)])

    def conclusion(self) -> str:
        if self.verdict is Verdict.MATCH:
            return f"Verified: every output matches {self.oracle}."
        if self.verdict is Verdict.MISMATCH:
            heading = "Mismatch: the generated files do not compute the ONNX model."
            return "\n".join([heading, *self.faults])
        return "\n".join(f"Could not check: {why}" for why in self.obstacles)


def brief(error: BaseException, limit: int = 400) -> str:
    """An error of another library, on one line."""
    text = f"{type(error).__name__}: {' '.join(str(error).split())}"
    return text if len(text) <= limit else f"{text[:limit]} ..."
