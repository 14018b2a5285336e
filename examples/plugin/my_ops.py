"""A plugin for two operators of the domain com.example."""

from onnx_import.plugin import (
    Node,
    TensorType,
    Value,
    builder,
    copied,
    implements,
    torch,
)


@builder("SquaredRelu", domain="com.example")
def read_squared_relu(raw):
    positive = raw.op("Relu", raw.input(0))
    return raw.op("Mul", positive, positive)


class SoftCap(Node):
    x: Value
    limit: float

    def infer(self):
        return TensorType(self.x.dtype, self.x.shape)


@builder("SoftCap", domain="com.example")
def read_soft_cap(raw):
    return SoftCap(x=raw.input(0), limit=raw.float("limit", 30.0))


@implements(SoftCap)
def write_soft_cap(node, ctx):
    return copied(soft_cap)(ctx.tensor(node.x), limit=node.limit)


def soft_cap(x, limit):
    """Squash `x` smoothly into the range from -limit to limit."""
    return limit * torch.tanh(x / limit)
