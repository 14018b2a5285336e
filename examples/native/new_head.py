"""Replace the head of the digit classifier, and fine-tune it to tell odd from even.

Needs scikit-learn, for the images.
"""

import sys
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors.torch import save_file
from sklearn.datasets import load_digits
from torch import nn

import onnx_import

DIGITS = Path(__file__).parents[1] / "quickstart" / "digits.onnx"


def main(checkpoint: str = "parity.safetensors") -> float:
    torch.manual_seed(0)
    digits = load_digits()
    images = torch.tensor(digits.images, dtype=torch.float32)[:, None] / 16
    is_odd = torch.tensor(digits.target) % 2
    held_out, training = torch.randperm(len(images)).tensor_split([360])

    model = onnx_import.load(DIGITS).train()
    model.head = nn.Linear(model.get_submodule("head").in_features, 2)
    optimizer = torch.optim.AdamW(model.parameters(), lr=2e-3)
    for _ in range(3):
        for batch in training.split(64):
            optimizer.zero_grad()
            F.cross_entropy(model(images[batch]), is_odd[batch]).backward()
            optimizer.step()

    save_file(model.state_dict(), checkpoint)
    is_right = model.eval()(images[held_out]).argmax(1) == is_odd[held_out]
    accuracy = is_right.float().mean().item()
    print(f"accuracy {accuracy:.1%}; the weights are in {checkpoint}")
    return accuracy


if __name__ == "__main__":
    main(*sys.argv[1:])
