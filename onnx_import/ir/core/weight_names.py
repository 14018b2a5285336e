"""What the name of a weight says about its place in the original model."""

from __future__ import annotations

import re

_DOTTED = re.compile(r"[A-Za-z_]\w*(\.\w+)+|\d+(\.\w+)*\.[A-Za-z_]\w*", re.ASCII)


_GENERATED = re.compile(
    r"constant|\btmp_?\d|^p2o\.|\.\d+$|_output_\d|weight_bias$", re.IGNORECASE
)


_SPOX_BRANCH = re.compile(
    r"^If_(?:0|(\d+))_(then|else)_branch__(?:Inline_0__)?(?=(/)?)"
)


def module_path(name: str) -> str:
    """A node's or weight's name, with the prefix that spox gives a branch as one level."""
    if found := _SPOX_BRANCH.match(name):
        number, side, slash = found.groups("")
        level = f"{side}_branch{number}"
        return (f"/{level}" if slash else f"{level}.") + name[found.end() :]
    return name


def is_weight_name(name: str) -> bool:
    """Whether a name looks like a checkpoint key rather than an exporter's invention."""
    if name in ("weight", "bias"):
        return True
    return bool(_DOTTED.fullmatch(name)) and (
        not _GENERATED.search(name) or bool(re.search(r"(weight|bias)e?s?\.\d+$", name))
    )


def is_checkpoint_key(name: str) -> bool:
    """Whether a weight's name is a path in a module tree. Paddle's are only numbered."""
    return is_weight_name(name) and not re.search(r"\.[wb]_\d+(_deepcopy_\d+)*$", name)
