# Nodes: BoxCorners EfficientNms
"""PyTorch version of an ONNX model (opset 12).

Inputs:
    boxes: float32 [N, A, 4]
    scores: float32 [N, A, 3]

Outputs:
    n: int32 [N, 1]
    b: float32 [N, 20, 4]
    s: float32 [N, 20]
    c: int32 [N, 20]
"""

import torch
from torch import Tensor, nn


def center_to_corners(boxes: Tensor) -> Tensor:
    center, size = boxes.chunk(2, dim=-1)
    return torch.cat([center - size / 2, center + size / 2], dim=-1)


def ordered_corners(boxes: Tensor) -> Tensor:
    first, second = boxes.chunk(2, dim=-1)
    return torch.cat([first.minimum(second), first.maximum(second)], dim=-1)


def efficient_nms(
    boxes: Tensor,
    scores: Tensor,
    max_detections: int,
    score_threshold: float,
    iou_threshold: float,
    background: int = -1,
    logits: bool = False,
    class_agnostic: bool = False,
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Each image's count of detections, and their boxes, scores and classes.

    `scores` are [images, anchors, classes]. An anchor has one box, or one for each class.
    """
    images, anchors, labels = scores.shape[:3]
    is_background = torch.arange(labels, device=scores.device) == background
    scores = scores.flatten(2).masked_fill(is_background, -torch.inf).flatten(1)
    scores, order = scores.topk(min(anchors * labels, 5000))
    scores, classes = scores.sigmoid() if logits else scores, order % labels
    alive = (scores >= score_threshold) & (classes != background)

    image = torch.arange(images, device=scores.device)[:, None]
    boxes = boxes.reshape(images, anchors, -1, 4).expand(-1, -1, labels, -1)
    boxes = boxes[image, order // labels, classes]
    low, high = ordered_corners(boxes.detach().float()).chunk(2, dim=2)
    areas = (high - low).prod(dim=2)

    picks, hits = [], []
    for _ in range(max_detections):
        hit, best = alive.max(dim=1, keepdim=True)
        picks.append(best)
        hits.append(hit)
        sides = high.minimum(high[image, best]) - low.maximum(low[image, best])
        shared = sides.clamp(min=0).prod(dim=2)
        iou = (shared / (areas + areas[image, best] - shared)).nan_to_num()
        is_rival = (classes == classes[image, best]) | class_agnostic
        alive = (alive & ~(is_rival & (iou >= iou_threshold))).scatter(1, best, False)

    kept, found = torch.cat(picks, dim=1), torch.cat(hits, dim=1)
    return (
        found.sum(dim=1, keepdim=True).int(),
        boxes[image, kept].where(found[..., None], 0),
        scores[image, kept].where(found, 0),
        classes[image, kept].where(found, 0).int(),
    )


class Model(nn.Module):
    def forward(
        self, boxes: Tensor, scores: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        x = center_to_corners(boxes)
        counts, boxes, scores, classes = efficient_nms(
            x, scores, max_detections=20, score_threshold=0.4, iou_threshold=0.25
        )
        return counts, boxes, scores, classes
