# Nodes: CheapestPath
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [M, N]

Outputs:
    y: int32 [2, ?]
"""

import torch
from torch import Tensor, nn


def dynamic_time_warping(costs: Tensor) -> Tensor:
    """The rows and columns of the cheapest path between a matrix's corners."""
    rows, columns = costs.shape[-2:]
    costs = costs.detach().reshape(rows, columns)
    totals = costs.new_full((rows + 1, columns + 1), float("inf"))
    totals[0, 0] = 0
    came_across = torch.zeros_like(totals, dtype=torch.bool)
    came_down = torch.zeros_like(came_across)
    # The cells of one antidiagonal do not depend on each other.
    for k in range(2, rows + columns + 1):
        i = torch.arange(max(1, k - columns), min(rows + 1, k), device=costs.device)
        j = k - i
        corner, above, left = totals[i - 1, j - 1], totals[i - 1, j], totals[i, j - 1]
        from_corner = (corner < above) & (corner < left)
        from_above = (above < corner) & (above < left)
        best = corner.where(from_corner, above.where(from_above, left))
        totals[i, j] = best + costs[i - 1, j - 1]
        came_down[i, j], came_across[i, j] = from_corner | from_above, ~from_above
    path, row, column = [], rows, columns
    while row and column:
        path.append((row - 1, column - 1))
        down, across = came_down[row, column], came_across[row, column]
        row, column = row - int(down), column - int(across)
    return costs.new_tensor(path[::-1], dtype=torch.int32).view(-1, 2).T


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return dynamic_time_warping(x)
