# Nodes: NonMaxSuppression
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    boxes: float32 [2, B, 4]
    scores: float32 [2, 3, B]

Outputs:
    y: int64 [?, 3]
"""

import torch
from torch import Tensor, nn


def overlaps(a: Tensor, b: Tensor, threshold: float) -> Tensor:
    """Which boxes of `a` overlap which of `b` by more than `threshold`.

    Boxes are columns of y1, x1, y2, x2 and area.
    """
    a, b = a[:, :, None], b[:, None]
    sides = (torch.minimum(a[2:4], b[2:4]) - torch.maximum(a[:2], b[:2])).clamp(min=0)
    shared = sides[0] * sides[1]
    return shared / (a[4] + b[4] - shared) > threshold


def suppress(boxes: Tensor, order: Tensor, limit: int, threshold: float) -> Tensor:
    """Go through `order` and keep each box that overlaps no kept one."""
    kept = order[:0]
    for chunk in order.split(128):
        if len(kept):
            clashes = overlaps(boxes[:, kept], boxes[:, chunk], threshold)
            chunk = chunk[~clashes.any(dim=0)]
        candidates = boxes[:, chunk]
        beats = overlaps(candidates, candidates, threshold).triu(1).float()
        # Each round settles at least one more box, and a few rounds usually settle all.
        alive = beats.new_ones(len(chunk))
        while not torch.equal(alive, unbeaten := (alive @ beats == 0).float()):
            alive = unbeaten
        kept = torch.cat([kept, chunk[alive.bool()]])
        if len(kept) >= limit:
            break
    return kept[: max(limit, 0)]


def non_max_suppression(
    boxes: Tensor,
    scores: Tensor,
    max_per_class: int = 0,
    iou_threshold: float = 0.0,
    score_threshold: float | None = None,
    centered: bool = False,
) -> Tensor:
    """Rows of (image, class, box) for the best boxes that do not overlap."""
    first, second = boxes.detach().float().transpose(1, 2).chunk(2, dim=1)
    if centered:
        first, second, sides = first - second / 2, first + second / 2, second
    else:
        first, second = torch.minimum(first, second), torch.maximum(first, second)
        sides = second - first
    boxes = torch.cat([first, second, sides.prod(dim=1, keepdim=True)], dim=1)
    passes = torch.ones_like(scores, dtype=torch.bool)
    if score_threshold is not None:
        passes = scores > score_threshold
    selected = [scores.new_empty(0, 3, dtype=torch.int64)]
    for image, label in passes.any(dim=2).nonzero().tolist():
        order = passes[image, label].nonzero()[:, 0]
        order = order[scores[image, label, order].argsort(descending=True, stable=True)]
        kept = suppress(boxes[image], order, max_per_class, iou_threshold)
        labels = torch.full_like(kept, image), torch.full_like(kept, label)
        selected.append(torch.stack([*labels, kept], dim=1))
    return torch.cat(selected)


class Model(nn.Module):
    def forward(self, boxes: Tensor, scores: Tensor) -> Tensor:
        x = non_max_suppression(
            boxes,
            scores,
            max_per_class=4611686018427387904,
            iou_threshold=0.3,
            score_threshold=0.2,
        )
        return x
