"""Regular expressions: ONNX has RE2's syntax, and generated code has Python's."""

from __future__ import annotations

import re
import sys
from typing import NamedTuple

from onnx_import.errors import UnsupportedError

# In RE2 these hold ASCII characters only. Each pair of characters is a range.
_CLASSES = {
    **{"d": "09", "w": "09AZ__az", "s": "\t\n\f\r  "},
    **{"alnum": "09AZaz", "alpha": "AZaz", "ascii": "\0\x7f", "blank": "\t\t  "},
    **{"cntrl": "\0\x1f\x7f\x7f", "digit": "09", "graph": "!~", "lower": "az"},
    **{"print": " ~", "punct": "!/:@[`{~", "space": "\t\r  ", "upper": "AZ"},
    **{"word": "09AZ__az", "xdigit": "09AFaf"},
}
_ASSERTIONS = {r"\A": r"\A", r"\z": r"\Z", r"\b": r"(?a:\b)", r"\B": r"(?!(?a:\b))"}
_CHARACTER = (
    r"\\x\{[0-9a-fA-F]+\}|\\x[0-9a-fA-F]{2}|\\0[0-7]{0,2}|\\[1-7][0-7]{1,2}|\\?."
)
_CLASS = r"\[:\^?[a-z]+:\]|\\[dDwWsS]"
_MEMBER = re.compile(rf"({_CLASS})|({_CHARACTER})(?:-({_CHARACTER}))?", re.DOTALL)
_TOKEN = re.compile(
    rf"""(?P<set>\[\^?+\]?+(?:{_CLASS}|\\.|[^\]\\])*+\])
    |(?P<quoted>\\Q.*?(?:\\E|\Z))
    |(?P<repeat>(?:[*+?]|\{{\d+(?:,\d*)?\}})[?+]?)
    |(?P<group>\((?:\?(?:[is]*(?:-[is]+)?:|P?<\w+>))?)
    |{_CHARACTER}""",
    re.DOTALL | re.VERBOSE,
)


class Pattern(NamedTuple):
    text: str
    finds_longest: bool  # whether Python's first match is sure to be the longest


def translate_pattern(pattern: str) -> Pattern:
    """The Python pattern with the same meaning, or an UnsupportedError."""
    flags = re.match(r"(\(\?[ims]+\))?", pattern)
    assert flags is not None
    parts, repeats = [], []
    try:
        for token in _TOKEN.finditer(pattern, flags.end()):
            parts.append(_translate(token, multiline="m" in flags[0]))
            if token.lastgroup == "repeat":
                repeats.append(token[0])
        re.compile(text := "".join(parts))
        if flags[0]:  # as a group, so that it can be a part of a larger pattern
            text = f"{flags[0][:-1]}:{text})"
    except (re.error, ValueError, LookupError, OverflowError, RecursionError):
        raise UnsupportedError(
            f"the pattern {pattern!r} has no equivalent in Python's re"
        ) from None
    is_greedy = len(repeats) < 2 and not any(r[1:].endswith("?") for r in repeats)
    return Pattern(text, is_greedy and "|" not in parts)


def _translate(token: re.Match[str], *, multiline: bool) -> str:
    text = token[0]
    match token.lastgroup:
        case "set":
            start = "[^" if text.startswith("[^") else "["
            members = _MEMBER.findall(text[len(start) : -1])
            return f"{start}{''.join(_member(*member) for member in members)}]"
        case "quoted":
            return re.escape(text[2:].removesuffix(r"\E"))
        case "repeat" if text[1:].endswith("+"):
            raise ValueError("RE2 has no possessive repeats")
        case "repeat":
            return text
        case "group":
            return text if text.endswith(":") else "(?:"
    if text in _ASSERTIONS:
        return _ASSERTIONS[text]
    if re.fullmatch(_CLASS, text):
        return f"[{'^' * text.isupper()}{_named(text.lower())}]"
    if text == "$" and not multiline:
        return r"\Z"
    return text if text in ".^$|)[" else _character(text)


def _member(name: str, first: str, last: str) -> str:
    return (
        _named(name) if name else "-".join(map(_character, filter(None, (first, last))))
    )


def _named(text: str) -> str:
    """The inside of a set for `\\d`, `[:alpha:]` or their negations."""
    bounds = [ord(c) for c in _CLASSES[text.strip("\\[]:^").lower()]]
    if "^" in text or text.isupper():
        outside = (bound + (1 if i % 2 else -1) for i, bound in enumerate(bounds))
        bounds = [0, *outside, sys.maxunicode]
    return "".join(
        _escaped(low) if low == high else f"{_escaped(low)}-{_escaped(high)}"
        for low, high in zip(bounds[::2], bounds[1::2])
        if low <= high
    )


def _character(text: str) -> str:
    if len(text) == 1 and text != "\\":
        return _escaped(ord(text))
    if text[1] == "x":
        return _escaped(int(text[2:].strip("{}"), 16))
    if text[1] == "0" or len(text) > 2:
        return _escaped(int(text[1:], 8))
    if text[1].isalnum() and text[1] not in "afnrtv":
        raise ValueError(f"unknown escape {text}")
    return text


def _escaped(code: int) -> str:
    character = chr(code)
    if character.isprintable():
        return character if character == " " else re.escape(character)
    return character.encode("unicode_escape").decode()
