"""Turn any text into identifiers that are valid and distinct."""

from __future__ import annotations

import keyword
import re
import unicodedata
from collections.abc import Iterable

MAX_NAME_LENGTH = 80


def identifier(text: str, fallback: str = "x") -> str:
    """An ASCII identifier. It is `text` itself wherever that is safe."""
    if not (text.isascii() and text.isidentifier()):
        plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
        text = re.sub(r"\W+", "_", plain).strip("_")
    if text.startswith("__") or not text.strip("_"):
        text = text.strip("_")  # Python would mangle it
    if not text or text[0].isdigit():
        text = f"{fallback}_{text}" if text else fallback
    text = text[:MAX_NAME_LENGTH]
    # Linters reject l, I and O, which look like digits.
    return f"{text}_" if keyword.iskeyword(text) or text in ("l", "I", "O") else text


def snake_case(text: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", "_", text)
    return words.lower()


def pascal_case(text: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in re.split(r"[\W_]+", text))


class Namespace:
    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self.taken = set(reserved)
        self._next_number: dict[str, int] = {}

    def claim(self, name: str) -> str:
        """`name`, or else the same with the lowest free number."""
        unique = name
        while unique in self.taken:
            number = self._next_number[name] = self._next_number.get(name, 1) + 1
            unique = numbered(name, number)
        self.taken.add(unique)
        return unique


def numbered(name: str, number: int) -> str:
    return f"{name}_{number}" if name[-1].isdigit() else f"{name}{number}"
