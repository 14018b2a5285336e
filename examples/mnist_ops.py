"""One definition of a small convolutional network, run in three ways."""

from dataclasses import dataclass

import onnxruntime
import torch
from torch import Tensor

import onnx_import
from onnx_import import ops


@dataclass
class Layer:
    weight: Tensor
    bias: Tensor


def new_layer(*shape: int) -> Layer:
    weight = torch.randn(shape) / torch.Size(shape[1:]).numel() ** 0.5
    return Layer(weight.requires_grad_(), torch.zeros(shape[0], requires_grad=True))


torch.manual_seed(0)
convolutions = [new_layer(8, 1, 5, 5), new_layer(16, 8, 5, 5)]
head = new_layer(10, 16 * 7 * 7)


@ops.function
def block(x: Tensor, layer: Layer) -> Tensor:
    x = ops.relu(ops.conv(x, layer.weight, layer.bias, auto_pad="SAME_UPPER"))
    return ops.max_pool(x, kernel_shape=[2, 2], strides=[2, 2])


def network(images: Tensor) -> Tensor:
    x = images / 127.5 - 1
    for layer in convolutions:
        x = block(x, layer)
    return ops.gemm(ops.flatten(x), head.weight, head.bias, transB=1)


images, labels = 255 * torch.rand(4, 1, 28, 28), torch.tensor([3, 1, 4, 1])

# Eager calls run at once, with autograd.
logits = network(images)
ops.softmax_cross_entropy_loss(logits, labels).backward()
print(f"Gradient norm of the first filters: {convolutions[0].weight.grad.norm():.3f}")

# The same function gives an ONNX model, and that gives a PyTorch module.
model = onnx_import.trace(network, ops.TensorSpec(torch.float32, ["batch", 1, 28, 28]))
session = onnxruntime.InferenceSession(model.SerializeToString())
(from_onnxruntime,) = session.run(None, {"images": images.numpy()})
from_module = onnx_import.load(model)(images)

torch.testing.assert_close(torch.from_numpy(from_onnxruntime), logits)
torch.testing.assert_close(from_module, logits)
print("Eager calls, onnxruntime and the generated module agree.")
