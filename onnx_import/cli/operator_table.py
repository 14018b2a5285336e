"""The operators that can be translated, and those that are declined, as tables."""

from __future__ import annotations

from collections import defaultdict

from onnx import defs

from onnx_import.ir.core.extensions import Registration
from onnx_import.ir.reader.declined import DECLINED
from onnx_import.ir.reader.registry import NEWEST_OPSETS, registrations


def operator_table() -> str:
    """Markdown: for each domain, its operators with their opsets and limits."""
    first_opsets: dict[tuple[str, str], int] = {}
    for schema in defs.get_all_schemas_with_history():
        key, version = (schema.domain, schema.name), schema.since_version
        first_opsets[key] = min(first_opsets.get(key, version), version)
    rows = defaultdict(list)
    for (domain, op_type), entries in sorted(registrations().items()):
        first = min(entry.since for entry in entries)
        first = max(first, first_opsets.get((domain, op_type), 1))
        ends = [entry.until or NEWEST_OPSETS.get(domain) for entry in entries]
        opsets = _span(first, max(end or 0 for end in ends))
        limits = " ".join(dict.fromkeys(filter(None, map(_limits, entries))))
        rows[domain].append(f"| {op_type} | {opsets} | {limits} |")
    header = "| Operator | Opsets | Limits |\n| --- | --- | --- |"
    sections = [
        "\n".join([f"## {domain or 'ai.onnx'}\n", header, *lines, ""])
        for domain, lines in rows.items()
    ]
    return "\n".join([*sections, _declined()])


def _declined() -> str:
    header = "| Operator | Domain | Reason |\n| --- | --- | --- |"
    rows = [
        f"| {op_type} | {domain} | {reason} |"
        for (domain, op_type), reason in sorted(DECLINED.items())
    ]
    return "\n".join(["## Not translated\n", header, *rows, ""])


def _span(first: int, last: int) -> str:
    if not last:  # a domain whose newest opset is unknown
        return f"from {first}"
    return str(first) if first == last else f"{first}-{last}"


def _limits(entry: Registration) -> str:
    """What follows "Limits: " in the builder's docstring."""
    text = " ".join((entry.build.__doc__ or "").split()).partition("Limits: ")[2]
    return (text[:1].upper() + text[1:]).replace("|", "\\|")
