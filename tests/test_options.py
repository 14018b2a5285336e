import dataclasses
from pathlib import Path

import numpy as np
import pytest

from onnx_import.cli.commands import convert
from onnx_import.errors import OptionError
from onnx_import.options import Options


def test_values_are_normalised():
    options = Options(
        dims={"n": np.int64(2)},
        shapes={"x": ["n", 3]},
        inputs=[],
        plugins=[Path("a.py")],
    )
    assert options.non_default() == {
        "dims": {"n": 2},
        "shapes": {"x": ("n", 3)},
        "plugins": ("a.py",),
    }


@pytest.mark.parametrize(
    "values, message",
    [
        ({"name": "../model"}, "name must be a Python identifier"),
        ({"class_name": "class"}, "keyword"),
        ({"flat": "no"}, "true or false"),
        ({"dims": {"n": -1}}, r"dims\['n'\] must be a whole number"),
        ({"dims": {"n": True}}, "whole number"),
        ({"dims": ["n"]}, "mapping"),
        ({"shapes": {"x": "1,3"}}, "list of sizes"),
        ({"shapes": {"x": [1, 2.5]}}, r"shapes\['x'\]\[1\]"),
        ({"rename": {"x": ""}}, "must be a name"),
        ({"outputs": "logits"}, "list of value names"),
        ({"inputs": ["a", "a"]}, "without repeats"),
        ({"classname": "Net"}, "Did you mean 'class_name'"),
    ],
)
def test_wrong_values_are_refused(values, message):
    with pytest.raises(OptionError, match=message):
        Options.from_mapping(values)


def test_every_option_has_a_flag():
    flags = {parameter.name for parameter in convert.params}
    assert {field.name for field in dataclasses.fields(Options)} <= flags
