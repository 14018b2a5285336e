"""Train a small CNN on scikit-learn's handwritten digits, and save it as digits.onnx.

Needs torch, onnxscript and scikit-learn. The images are the UCI "Optical Recognition of
Handwritten Digits" data by E. Alpaydin and C. Kaynak, which scikit-learn ships.
"""

from pathlib import Path

import onnx
import torch
import torch.nn.functional as F
from sklearn.datasets import load_digits
from torch import Tensor, nn


class Block(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(channels, channels, 3, padding=1)
        self.conv2 = nn.Conv2d(channels, channels, 3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(x + self.conv2(F.relu(self.conv1(x))))


class DigitNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(1, 12, 3, padding=1)
        self.blocks = nn.ModuleList(Block(12) for _ in range(3))
        self.head = nn.Linear(12 * 4 * 4, 10)

    def forward(self, images: Tensor) -> Tensor:
        x = F.relu(self.stem(images))
        for block in self.blocks:
            x = block(x)
        return self.head(F.max_pool2d(x, 2).flatten(1))


def train(model: nn.Module, images: Tensor, labels: Tensor) -> None:
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3)
    for _ in range(20):
        for batch in torch.randperm(len(images)).split(64):
            optimizer.zero_grad()
            F.cross_entropy(model(images[batch]), labels[batch]).backward()
            optimizer.step()


def export(model: nn.Module, images: Tensor, path: Path) -> None:
    program = torch.onnx.export(
        model,
        (images,),
        input_names=["images"],
        output_names=["logits"],
        dynamic_shapes=({0: "batch"},),
        verbose=False,
    )
    proto = program.model_proto
    for node in proto.graph.node:  # stack traces hold this machine's paths
        kept = [p for p in node.metadata_props if not p.key.endswith("stack_trace")]
        del node.metadata_props[:]
        node.metadata_props.extend(kept)
    onnx.save(proto, path)


def main() -> None:
    torch.manual_seed(0)
    digits = load_digits()
    images = torch.tensor(digits.images, dtype=torch.float32)[:, None] / 16
    labels = torch.tensor(digits.target)
    held_out, training = torch.randperm(len(images)).tensor_split([360])

    model = DigitNet()
    train(model, images[training], labels[training])
    is_right = model.eval()(images[held_out]).argmax(1) == labels[held_out]
    print(f"accuracy on {len(held_out)} held-out images: {is_right.float().mean():.1%}")
    export(model, images[:2], Path(__file__).with_name("digits.onnx"))


if __name__ == "__main__":
    main()
