"""Each operator at each of its schema versions."""

import functools
import math
import re
from collections import defaultdict

import pytest
from onnx import defs

from onnx_import.convert import prepare
from onnx_import.ir.reader.build import build_graph
from onnx_import.ir.reader.raw import RawNode
from onnx_import.options import Options
from tests.conformance.cases import Example, at_version, single_node_examples
from tests.conformance.written import WRITTEN
from tests.harness import assert_matches, make_feeds, parse, session

SCHEMAS = sorted(
    defs.get_all_schemas_with_history(), key=lambda s: (s.name, s.since_version)
)
MOST_EXAMPLES = 3
# Cases that have no right answer to compare with at these versions.
NO_ORACLE = {
    # onnxruntime pads for the kernel without its gaps, against the specification.
    "averagepool_1d_dilations_same.*": range(22),
    "hammingwindow_v17.*": range(29, 100),  # other default coefficients
    "logsoftmax_small.*_axis_[01]": range(13),  # over all axes from `axis` on
    "roialign_aligned.*": range(22, 100),  # stored with four decimals
    "mvn_zero_variance": range(29),  # no epsilon yet, so 0 / 0
}
each_schema = pytest.mark.parametrize(
    "schema", SCHEMAS, ids=lambda schema: f"{schema.name}-{schema.since_version}"
)


@functools.cache
def by_operator():
    found = defaultdict(list)
    for example in single_node_examples():
        found[example.node.domain, example.node.op_type].append(example)
    return found


@functools.cache
def examples(schema):
    for entry in WRITTEN:
        if schema.name in entry.op_types.split():
            if schema.since_version in entry.versions:
                return [written_example(entry, schema)]
    changed = [p for p, span in NO_ORACLE.items() if schema.since_version in span]
    originals = [
        example
        for example in by_operator()[schema.domain, schema.name]
        if not any(re.fullmatch(pattern, example.name) for pattern in changed)
    ]
    found = list(filter(None, (at_version(e, schema) for e in originals)))
    assert found, "this schema needs an example in written.py"
    return found


def written_example(entry, schema):
    model = parse(entry.text)
    maps = {"x": {0: 1.5, 2: -1.0}} if "map(" in entry.text else {}
    (feed,) = make_feeds(model, [maps])
    # onnxruntime refuses deprecated schemas, whose meaning is that of the one before.
    if schema.deprecated and not entry.expected:
        expected = session(model).run(None, feed)
    else:
        expected = entry.expected and entry.expected(*feed.values())
    (opset,) = (o for o in model.opset_import if o.domain == schema.domain)
    opset.version = schema.since_version
    expected = expected or session(model).run(None, feed)
    return Example("written", model, feed, expected, is_relabelled=False)


def right_outputs(example):
    """A meaning may differ between versions, so onnxruntime comes first."""
    if example.is_relabelled:
        try:
            return session(example.model).run(None, example.feed)
        except Exception:  # it has no kernel for this version or type
            pass
    return example.expected


@each_schema
def test_values(schema):
    found = examples(schema)
    for example in found[:: math.ceil(len(found) / MOST_EXAMPLES)]:
        print(example.name)
        assert_matches(example.model, [example.feed], expected=right_outputs(example))


@each_schema
def test_every_attribute_is_read_or_ignored(schema, monkeypatch):
    """One that a builder asks for with `has` is read once it is there, or refused."""
    known, initialize, has = set(), RawNode.__init__, RawNode.has
    own = []

    def record(raw, *arguments):
        initialize(raw, *arguments)
        if raw.schema and (raw.op_type, raw.version) == (
            schema.name,
            schema.since_version,
        ):
            own.append(raw)

    def record_question(raw, name):
        known.update([name] * (raw in own))
        return has(raw, name)

    monkeypatch.setattr(RawNode, "__init__", record)
    monkeypatch.setattr(RawNode, "has", record_question)
    for example in examples(schema):
        build_graph(prepare(example.model, Options()))
        known.update(*(raw.read for raw in own))
        if known.issuperset(schema.attributes):
            break
    assert own and set(schema.attributes) <= known
