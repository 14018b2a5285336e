"""Finding inputs that the oracle accepts, together with its outputs for them."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from onnx_import import protos
from onnx_import.ir.load import ModelFile
from onnx_import.verify.compare import arrays_in, is_identical
from onnx_import.verify.inputs import InputMaker, Style
from onnx_import.verify.oracle import Feed, Rejected, Run
from onnx_import.verify.sizes import Dimensions, Sizes

_RANDOM = {
    *("RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike"),
    *("Multinomial", "Bernoulli"),
}
_MOST_NOISE_SETTINGS = 4
_MOST_DULL_RUNS = 4
_FAINT = 1e-3
_SOFTNESS = 0.05


@dataclass(frozen=True)
class Case:
    feed: Feed
    expected: dict[str, Any]
    is_soft: bool = False

    def __str__(self) -> str:
        shown = [f"{name} {_outline(value)}" for name, value in self.feed.items()]
        if len(shown) > 6:
            shown[5:] = [f"and {len(shown) - 5} more"]
        return (", ".join(shown) or "none") + ", with small values" * self.is_soft

    @property
    def size(self) -> int:
        return _size(self.feed)

    @property
    def has_numbers(self) -> bool:
        arrays = [array for array in arrays_in(self.expected) if array.size]
        return not arrays or any((array == array).any() for array in arrays)

    @property
    def is_faint(self) -> bool:
        """As a detector's outputs are on noise: so near zero that errors would hide."""
        return all(
            array.dtype.kind == "f" and np.abs(array).max(initial=0) < _FAINT
            for array in arrays_in(self.expected)
        )

    @property
    def is_telling(self) -> bool:
        """Outputs that are empty or NaN would match a wrong translation too."""
        return all(
            array.size and not (array != array).any()
            for array in arrays_in(self.expected)
        )


def _size(values: dict[str, Any]) -> int:
    return sum(array.size for array in arrays_in(values))


def _outline(value: Any) -> str:
    if not isinstance(value, np.ndarray):
        return "None" if value is None else f"({len(value)} items)"
    return f"= {value.item()!r}" if value.ndim == 0 else str(list(value.shape))


def random_operators(file: ModelFile) -> list[str]:
    constants = protos.constants(file.proto)

    def drops(inputs: list[str]) -> bool:
        training = inputs[2] if len(inputs) > 2 else ""
        if training in constants:
            return bool(file.tensor(constants[training]).read().any())
        return bool(training)

    return sorted(
        {
            node.op_type
            for node in protos.all_nodes(file.proto)
            if node.op_type in _RANDOM
            or (node.op_type == "Dropout" and drops(list(node.input)))
        }
    )


class CaseFinder:
    """Makes cases at two sizes of each dynamic dimension, and on both sides of a switch."""

    def __init__(self, file: ModelFile, run: Run, dims: Mapping[str, int]) -> None:
        self._run = run
        self._dimensions = Dimensions(protos.fed_inputs(file.proto), dims)
        self._maker = InputMaker(file)
        self._is_random = bool(random_operators(file))
        self._settings: Feed = {}
        self._first_rejection = ""
        self.notes: list[str] = []

    def find(self) -> list[Case]:
        found = self._search(flipped=False)
        if found is None:
            raise Rejected(self._first_rejection)
        first, sizes, batch, style = found
        if self._is_random:
            first = self._without_noise(first)
        cases = [first, *self._second(first, sizes, batch, style)]
        cases += self._softer(cases[-1])
        if self._maker.has_switches and (flipped := self._search(flipped=True)):
            cases.append(flipped[0])
        return cases

    def _attempt(
        self, sizes: Sizes, style: Style, flipped: bool = False
    ) -> Case | None:
        shapes = self._dimensions.shapes(sizes)
        feed = self._maker.feed(shapes, style, flipped=flipped) | self._settings
        try:
            return Case(feed, self._run(feed))
        except Rejected as error:
            self._first_rejection = self._first_rejection or str(error)
            return None

    def _search(self, flipped: bool) -> tuple[Case, Sizes, list[str], Style] | None:
        dull = []
        for style in Style:
            accepted = (
                (case, sizes, batch, style)
                for sizes, batch in self._dimensions.proposals()
                if (case := self._attempt(sizes, style, flipped))
            )
            for found in itertools.islice(accepted, _MOST_DULL_RUNS):
                if found[0].is_telling and not found[0].is_faint:
                    return found
                dull.append(found)
        return max(dull, key=lambda found: found[0].is_telling, default=None)

    def _second(
        self, first: Case, sizes: Sizes, batch: list[str], style: Style
    ) -> list[Case]:
        latest: list[Case] = []

        def accepts(trial: Sizes) -> bool:
            case = self._attempt(trial, style)
            if case and (case.is_telling or not first.is_telling):
                latest[:] = [case]
                return True
            return False

        varied = self._dimensions.varied(sizes, batch, accepts)
        if stuck := [f"{n}={size}" for n, size in varied.items() if size == sizes[n]]:
            self.notes.append(
                f"only one size was found that the model accepts for {', '.join(stuck)}. "
                "Try another with --dim."
            )
        return latest

    def _softer(self, case: Case) -> list[Case]:
        """Loud noise can saturate a layer, and so hide all that comes before it."""
        softened = {
            name: np.asarray(value * _SOFTNESS, value.dtype)
            for name, value in case.feed.items()
            if isinstance(value, np.ndarray)
            and value.dtype.kind == "f"
            and value.size > _MOST_NOISE_SETTINGS
            and value.min() < 0  # which leaves out masks
        }
        feed = case.feed | softened
        with contextlib.suppress(Rejected):
            if (
                softened
                and (soft := Case(feed, self._run(feed), is_soft=True)).is_telling
            ):
                return [soft]
        return []

    def _without_noise(self, case: Case) -> Case:
        """Many generative models scale their noise by a small input; zero stops it."""
        if is_identical(self._run(case.feed), case.expected):
            return case
        quiet = []
        for settings in _noise_settings(case.feed):
            feed = case.feed | settings
            with contextlib.suppress(Rejected):
                trial = Case(feed, self._run(feed))
                if trial.is_telling and is_identical(self._run(feed), trial.expected):
                    quiet.append((trial, settings))
        if not quiet:
            return case
        # A zero may also stop the noise by making the output very short.
        case, self._settings = max(quiet, key=lambda q: _size(q[0].expected))
        shown = ", ".join(f"{n} = {v.tolist()}" for n, v in self._settings.items())
        self.notes.append(f"{shown} switches the random operators off.")
        return case


def _noise_settings(feed: Feed) -> Iterator[Feed]:
    """Each way to fill the small float inputs with zeros and ones, fewest zeros first."""
    small = {
        name: value
        for name, value in feed.items()
        if isinstance(value, np.ndarray)
        and value.dtype.kind == "f"
        and value.ndim <= 1
        and value.size <= _MOST_NOISE_SETTINGS
    }
    count = sum(value.size for value in small.values())
    # With no other input, zeros would leave nothing to check.
    if not 0 < count <= _MOST_NOISE_SETTINGS or len(small) == len(feed):
        return
    for pattern in sorted(
        itertools.product((0, 1), repeat=count), key=sum, reverse=True
    ):
        digits = iter(pattern)
        yield {
            name: np.fromiter(digits, value.dtype, value.size).reshape(value.shape)
            for name, value in small.items()
        }
