"""Finding inputs that the oracle accepts, together with its outputs for them."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.load import ModelFile, protos
from onnx_import.verify.compare import arrays_in, is_identical
from onnx_import.verify.decoder import Decoder
from onnx_import.verify.inputs import InputMaker, Shapes, Style
from onnx_import.verify.oracle import Feed, Rejected, Run
from onnx_import.verify.sizes import Dimensions, Sizes
from onnx_import.verify.variations import varied

_RANDOM = {
    *("RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike"),
    *("Multinomial", "Bernoulli", "Sampling"),
}
_MOST_NOISE_SETTINGS = 4
_MOST_DULL_RUNS = 4
_FAINT = 1e-3
_SOFTNESS = 0.05
_MOST_SHOWN_VALUES = 4


@dataclass(frozen=True)
class Case:
    feed: Feed
    expected: dict[str, Any]
    remark: str = ""  # what sets it apart from the plain cases
    is_undersized: bool = False  # the oracle runs it only without its guards

    def __str__(self) -> str:
        shown = [f"{name} {_outline(value)}" for name, value in self.feed.items()]
        if len(shown) > 6:
            shown[5:] = [f"and {len(shown) - 5} more"]
        return ", ".join(filter(None, [*(shown or ["none"]), self.remark]))

    def listing(self) -> list[str]:
        """A line for each input, with its type and the range of its values."""
        return [f"  {name}: {_details(value)}" for name, value in self.feed.items()]

    @property
    def size(self) -> int:
        return _size(self.feed)

    @property
    def has_numbers(self) -> bool:
        arrays = [array for array in arrays_in(self.expected) if array.size]
        return not arrays or any((array == array).any() for array in arrays)

    @property
    def is_empty(self) -> bool:
        arrays = list(arrays_in(self.expected))
        return bool(arrays and self.size) and not any(array.size for array in arrays)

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


def _details(value: Any) -> str:
    if not isinstance(value, np.ndarray):
        return _outline(value)
    kind = f"{DType.of(value.dtype)} {list(value.shape)}"
    if not value.size:
        return kind
    if value.size <= _MOST_SHOWN_VALUES or value.dtype.kind not in "fiub":
        shown = ", ".join(map(str, value.flat[:_MOST_SHOWN_VALUES]))
        return f"{kind} = {shown}{', ...' if value.size > _MOST_SHOWN_VALUES else ''}"
    return f"{kind}, from {value.min():.4g} to {value.max():.4g}"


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
        self._decoder = decoder = Decoder.find(file)
        self._dimensions = Dimensions(
            protos.fed_inputs(file.proto),
            dims,
            known=decoder.open_sizes if decoder else {},
            sums=decoder.sums if decoder else {},
        )
        self._templates: list[tuple[Shapes, Style, bool]] = []  # for the variations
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
        self._templates.append((self._dimensions.shapes(sizes), style, False))
        cases = [first, *self._second(first, sizes, batch, style)]
        cases += self._softer(cases[-1])
        if self._maker.has_switches and (flipped := self._search(flipped=True)):
            case, sizes, _, style = flipped
            self._templates.append((self._dimensions.shapes(sizes), style, True))
            cases.append(case)
        if self._decoder:
            cases += list(self._decoding(self._decoder, cases))
        return cases

    def variations(self) -> Iterator[Case]:
        """Endless other values at the sizes that were found and longer ones, not yet run."""
        rng = np.random.default_rng(0)
        for number in itertools.count():
            shapes, style, flipped = self._templates[rng.integers(len(self._templates))]
            feed = self._maker.feed(shapes, style, flipped=flipped, draw=number + 1)
            feed = varied(feed, self._maker, number) | self._settings
            yield Case(feed, {}, "with values that reach more layers")

    def _decoding(self, decoder: Decoder, cases: list[Case]) -> Iterator[Case]:
        # Beside a cache, GroupQueryAttention takes either a batch or several tokens.
        longest = max(cases, key=lambda case: case.feed[decoder.tokens.name].shape[1])
        remark = "with an empty cache"
        try:
            feed = decoder.prompt_feed(longest.feed)
            yield (prompt := Case(feed, self._run(feed), remark))
            remark = "as a decoding step"
            feed = decoder.step_feed(prompt.feed, prompt.expected)
            yield Case(feed, self._run(feed), remark)
        except Rejected as error:
            self.notes.append(f"the oracle rejects a call {remark} ({error}).")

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

        other = self._dimensions.varied(sizes, batch, accepts)
        for template in (other, self._dimensions.lengthened(other, batch)):
            self._templates.append((self._dimensions.shapes(template), style, False))
        if stuck := [f"{n}={size}" for n, size in other.items() if size == sizes[n]]:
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
                and (
                    soft := Case(feed, self._run(feed), "with small values")
                ).is_telling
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
