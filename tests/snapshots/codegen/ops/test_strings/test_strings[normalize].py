# Nodes: StringNormalizer
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: string [N]

Outputs:
    y: string [?]
"""

from collections.abc import Collection

import numpy as np
from torch import nn


def change_case(text: str, case: str) -> str:
    """Letter by letter, so that the length stays: the upper case of ß is ß."""
    if case == "lower":
        return "".join(letter.lower()[0] for letter in text)
    if case == "upper":
        return "".join(c.upper() if len(c.upper()) == 1 else c for c in text)
    return text


def normalize_strings(
    x: np.ndarray,
    case: str = "none",
    stopwords: Collection[str] = (),
    case_sensitive: bool = False,
) -> np.ndarray:
    """Drop the stop words and change the case. If none is left, "" stands in."""
    compared = "none" if case_sensitive else "lower"
    dropped = {change_case(word, compared) for word in stopwords}
    kept = [word for word in x.flat if change_case(word, compared) not in dropped]
    words = [change_case(word, case) for word in kept] or [""]
    return np.array(words, dtype=object).reshape(*x.shape[:-1], len(words))


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stopwords = ["The"]

    def forward(self, x: np.ndarray) -> np.ndarray:
        return normalize_strings(x, case="upper", stopwords=self.stopwords)
