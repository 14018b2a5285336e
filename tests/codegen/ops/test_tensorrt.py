"""onnxruntime cannot run EfficientNMS, so a plain loop over the boxes stands in."""

import numpy as np
import torch

from tests.harness import Case, check, each

HEADER = '<ir_version: 10, opset_import: ["": 12, "TRT": 1]> main '
LIMIT = 20


def iou(a, b):
    a, b = np.sort(a.reshape(2, 2), axis=0), np.sort(b.reshape(2, 2), axis=0)
    shared = np.maximum(np.minimum(a[1], b[1]) - np.maximum(a[0], b[0]), 0).prod()
    return shared and shared / (np.prod(a[1] - a[0]) + np.prod(b[1] - b[0]) - shared)


def detect(boxes, scores, threshold=0.4, background=-1, agnostic=False):
    counts = np.zeros((len(boxes), 1), np.int32)
    rows = np.zeros((len(boxes), LIMIT, 6), np.float32)
    for image, table in enumerate(scores):
        kept = []
        for anchor, label in sorted(np.ndindex(table.shape), key=lambda i: -table[i]):
            box = (
                boxes[image, anchor] if boxes.ndim == 3 else boxes[image, anchor, label]
            )
            rivals = [np.array(k[:4]) for k in kept if agnostic or k[5] == label]
            if table[anchor, label] >= threshold and label != background:
                if len(kept) < LIMIT and all(iou(box, b) < 0.25 for b in rivals):
                    kept.append([*box, table[anchor, label], label])
        counts[image], rows[image, : len(kept)] = len(kept), np.reshape(kept, (-1, 6))
    return [counts, rows[..., :4].copy(), rows[..., 4].copy(), np.int32(rows[..., 5])]


def corners(center, size):
    return np.concatenate([center - size / 2, center + size / 2], -1)


def nms(name, attributes, expected, boxes="N,A,4", anchors="", least=0.4, **settings):
    text = f"""{HEADER}(float[{boxes}] boxes, float[N,A,3] scores
        {anchors and ", float[1,A,4] anchors"}) => (n, b, s, c) {{
        n, b, s, c = TRT.EfficientNMS_TRT<plugin_version="1", max_output_boxes={LIMIT},
            score_threshold={least}, iou_threshold=0.25, {attributes}>(boxes, scores{anchors})
    }}"""
    settings.setdefault("sizes", [{"N": 2, "A": 40}, {"N": 1, "A": 2}])
    return Case(name, text, expected=expected, **settings)


YOLO = nms(
    "yolo",
    "background_class=[-1], box_coding=[1], score_activation=0",
    lambda boxes, scores: detect(corners(boxes[..., :2], boxes[..., 2:]), scores),
)


@each(YOLO)
def test_code(case, snapshot):
    check(case, snapshot)


def decoded(changes, scores, anchors):
    center = anchors[..., :2] + changes[..., :2] * anchors[..., 2:]
    boxes = corners(center, anchors[..., 2:] * np.exp(changes[..., 2:]))
    return detect(boxes, 1 / (1 + np.exp(-scores)))


def moved(changes, scores, anchors):
    a, b = (np.sort(x.reshape(*x.shape[:2], 2, 2), axis=2) for x in (changes, anchors))
    return detect((a + b).reshape(changes.shape), scores)


@each(
    nms("corners", "background_class=1", lambda *x: detect(*x, background=1)),
    nms("agnostic", "class_agnostic=1", lambda *x: detect(*x, agnostic=True)),
    nms("box_per_class", "box_coding=0", detect, "N,A,3,4"),
    nms("nothing_found", "box_coding=0", lambda *x: detect(*x, 9), least=9.0),
    nms("anchors", "box_coding=1, score_activation=1", decoded, anchors=", anchors"),
    nms("corner_anchors", "box_coding=0", moved, anchors=", anchors"),
    nms(
        "both_thresholds_are_inclusive",
        "box_coding=0",
        detect,
        least=0.4,
        sizes=None,
        inputs=[
            {
                "boxes": [[[0, 0, 2, 2], [0, 0, 1, 1]]],
                "scores": [[[0.9, 0, 0], [0.8, 0.4, 0]]],
            }
        ],
    ),
)
def test_values(case):
    check(case)


def test_exports_and_keeps_gradients():
    module = check(YOLO)
    inputs = torch.rand(1, 9, 4), torch.rand(1, 9, 3, requires_grad=True)
    program = torch.export.export(module, inputs).module()
    torch.testing.assert_close(program(*inputs), module(*inputs))
    module(*inputs)[2].sum().backward()
    assert inputs[1].grad.any()
