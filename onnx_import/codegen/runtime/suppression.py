"""Choosing among overlapping boxes, for all images and classes at once."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor


def overlaps(a: Tensor, b: Tensor, threshold: float) -> Tensor:
    """1 where a box of `a` overlaps one of `b` by more than `threshold`, else 0.

    Both are [5, groups, boxes], with y1, x1, y2, x2 and the area.
    """
    a, b = a[..., None], b[:, :, None]
    height = a[2].minimum(b[2]).sub_(a[0].maximum(b[0])).clamp_(min=0)
    width = a[3].minimum(b[3]).sub_(a[1].maximum(b[1])).clamp_(min=0)
    shared = height.mul_(width)
    return shared.div_((a[4] + b[4]).sub_(shared)).gt_(threshold)


def free_of(boxes: Tensor, kept: Tensor, order: Tensor, threshold: float) -> Tensor:
    """`order` without the boxes that overlap a kept one, padded with -1 again."""
    is_free = overlaps(boxes[:, kept], boxes[:, order], threshold).sum(1) == 0
    is_free, places = (is_free & (order >= 0)).sort(descending=True, stable=True)
    return order.gather(1, places).where(is_free, -1)[:, : int(is_free.sum(1).max())]


def suppress(boxes: Tensor, order: Tensor, limit: int, threshold: float) -> Tensor:
    """Go along each row of `order`, and keep each box that overlaps no kept one.

    Rows are padded with -1, here and in the result. The last box overlaps nothing.
    """
    groups, length = order.shape
    limit, step = min(limit, length), max(32, 192 // math.isqrt(groups))
    kept, counts = order.new_full((groups, limit + 1), -1), order.new_zeros(groups)
    size = step // 2
    while order.numel():
        chunk, order = order[:, :size], order[:, size:]
        rows = ((chunk[:, 0] >= 0) & (counts < limit)).nonzero()[:, 0]
        if not len(rows):
            break
        chunk, count = chunk[rows], counts[rows]
        if most := int(count.max()):
            chunk = free_of(boxes, kept[rows, :most], chunk, threshold)
        # Those left are compared in pairs, so about `step` should be left of the next.
        size = min(size * step // max(chunk.shape[1], 1), 4 * step)
        is_free, candidates = chunk >= 0, boxes[:, chunk]
        beats = overlaps(candidates, candidates, threshold).triu_(1)
        # Each round settles at least one more box, and a few rounds usually settle all.
        alive, before = is_free, torch.zeros_like(is_free)
        while not alive.equal(before):
            beaten = (alive[:, None].float() @ beats)[:, 0]
            alive, before = is_free & (beaten == 0), alive
        # What is not kept goes to a spare column.
        places = (count[:, None] + alive.cumsum(1) - 1).where(alive, limit)
        kept[rows[:, None], places.clamp_(max=limit)] = chunk
        counts[rows] = (count + alive.sum(1)).clamp_(max=limit)
    return kept[:, :limit]


def non_max_suppression(
    boxes: Tensor,
    scores: Tensor,
    max_per_class: int = 0,
    iou_threshold: float = 0.0,
    score_threshold: float | None = None,
    centered: bool = False,
) -> Tensor:
    """Rows of (image, class, box) for the best boxes that do not overlap."""
    first, second = boxes.detach().float().flatten(0, 1).T.chunk(2)
    if centered:
        first, second, sides = first - second / 2, first + second / 2, second
    else:
        first, second = torch.minimum(first, second), torch.maximum(first, second)
        sides = second - first
    boxes = torch.cat([first, second, sides[:1] * sides[1:]])
    boxes = F.pad(boxes, (0, 1), value=math.nan)

    _, classes, size = scores.shape
    scores = scores.detach().flatten(0, 1)
    if score_threshold is None or not scores.numel():
        group, box = torch.ones_like(scores, dtype=torch.bool).nonzero().unbind(1)
    else:  # most boxes fail in every class, which one fast pass shows
        likely = (~(scores.amax(0) <= score_threshold)).nonzero()[:, 0]
        passes = scores.gather(1, likely.expand(len(scores), -1)) > score_threshold
        group, place = passes.nonzero().unbind(1)
        box = likely[place]
    if not len(box) or max_per_class <= 0:
        return box.new_empty(0, 3)

    # A row for each image and class that has candidates, with the best one first.
    groups, counts = group.unique_consecutive(return_counts=True)
    is_real = torch.arange(int(counts.max()), device=box.device) < counts[:, None]
    ranks = scores.new_full(is_real.shape, -math.inf)
    ranks = ranks.masked_scatter_(is_real, scores[group, box])
    order = box.new_full(is_real.shape, -1)
    order = order.masked_scatter_(is_real, group // classes * size + box)
    order = order.gather(1, ranks.argsort(dim=1, descending=True, stable=True))

    kept = suppress(boxes, order, max_per_class, iou_threshold)
    row, place = (kept >= 0).nonzero().unbind(1)
    group, box = groups[row], kept[row, place]
    return torch.stack([group // classes, group % classes, box % size], dim=1)
