"""Small models shaped like BERT, Llama, GPT-2 and ResNet.

`python -m tests.models.architectures` exports them anew, with both of PyTorch's
exporters. The files are committed, since exporting takes a minute.
"""

import math
from pathlib import Path

import onnx
import torch
import torch.nn.functional as F
from torch import nn

EXPORTS = Path(__file__).parent / "exports"
WIDTH, HEADS, HEAD, WORDS, DEPTH = 16, 4, 4, 30, 3


def split_heads(x):
    return x.view(x.shape[0], x.shape[1], -1, HEAD).transpose(1, 2)


def join_heads(x):
    return x.transpose(1, 2).reshape(x.shape[0], x.shape[2], WIDTH)


class BertAttention(nn.Module):
    def __init__(self):
        super().__init__()
        self.query, self.key, self.value, self.dense = (
            nn.Linear(WIDTH, WIDTH) for _ in range(4)
        )

    def forward(self, x, mask):
        q, k, v = (
            split_heads(layer(x)) for layer in (self.query, self.key, self.value)
        )
        scores = q @ k.transpose(-1, -2) / math.sqrt(HEAD) + mask
        return self.dense(join_heads(scores.softmax(-1) @ v))


class BertLayer(nn.Module):
    def __init__(self):
        super().__init__()
        self.attention = BertAttention()
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.mlp = nn.Sequential(nn.Linear(WIDTH, 24), nn.GELU(), nn.Linear(24, WIDTH))

    def forward(self, x, mask):
        x = self.norm1(x + self.attention(x, mask))
        return self.norm2(x + self.mlp(x))


class Bert(nn.Module):
    def __init__(self):
        super().__init__()
        self.words, self.positions = nn.Embedding(WORDS, WIDTH), nn.Embedding(20, WIDTH)
        self.layers = nn.ModuleList(BertLayer() for _ in range(DEPTH))

    def forward(self, ids, mask):
        x = self.words(ids) + self.positions(torch.arange(ids.shape[1]))
        mask = (1.0 - mask[:, None, None].float()) * torch.finfo(torch.float32).min
        for layer in self.layers:
            x = layer(x, mask)
        return x

    @staticmethod
    def inputs(batch, length):
        mask = torch.ones(batch, length, dtype=torch.int64)
        mask[-1, -2:] = 0
        return {"ids": torch.randint(WORDS, (batch, length)), "mask": mask}


class RMSNorm(nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(WIDTH))

    def forward(self, x):
        return self.weight * (x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6))


class LlamaAttention(nn.Module):
    def __init__(self):
        super().__init__()
        self.q_proj, self.k_proj, self.v_proj, self.o_proj = (
            nn.Linear(WIDTH, size, bias=False) for size in (WIDTH, 8, 8, WIDTH)
        )

    def forward(self, x, cos, sin, mask, past_key, past_value):
        def rotate(t):
            return t * cos[None] + torch.cat([-t[..., 2:], t[..., :2]], -1) * sin[None]

        def repeat(t):
            batch, heads, length, _ = t.shape
            t = t[:, :, None].expand(batch, heads, 2, length, HEAD)
            return t.reshape(batch, HEADS, length, HEAD)

        q = rotate(split_heads(self.q_proj(x)))
        k = torch.cat([past_key, rotate(split_heads(self.k_proj(x)))], 2)
        v = torch.cat([past_value, split_heads(self.v_proj(x))], 2)
        x = F.scaled_dot_product_attention(q, repeat(k), repeat(v), mask)
        return self.o_proj(join_heads(x)), k, v


class LlamaLayer(nn.Module):
    def __init__(self):
        super().__init__()
        self.input_norm, self.self_attn, self.mlp_norm = (
            RMSNorm(),
            LlamaAttention(),
            RMSNorm(),
        )
        self.gate_proj, self.up_proj = (
            nn.Linear(WIDTH, 24, bias=False) for _ in range(2)
        )
        self.down_proj = nn.Linear(24, WIDTH, bias=False)

    def forward(self, x, *context):
        attended, k, v = self.self_attn(self.input_norm(x), *context)
        h = self.mlp_norm(x := x + attended)
        return x + self.down_proj(F.silu(self.gate_proj(h)) * self.up_proj(h)), k, v


class Llama(nn.Module):
    """With a KV cache, grouped queries and a tied head."""

    outputs = ["logits"] + [
        f"present.{i}.{p}" for i in range(DEPTH) for p in ("key", "value")
    ]

    def __init__(self):
        super().__init__()
        self.embed_tokens = nn.Embedding(WORDS, WIDTH)
        self.layers = nn.ModuleList(LlamaLayer() for _ in range(DEPTH))
        self.lm_head = nn.Linear(WIDTH, WORDS, bias=False)
        self.lm_head.weight = self.embed_tokens.weight
        self.inv_freq = nn.Buffer(torch.tensor([1.0, 0.01]), persistent=False)

    def forward(self, ids, *past):
        keys = torch.arange(past[0].shape[2] + ids.shape[1])
        positions = torch.arange(ids.shape[1]) + past[0].shape[2]
        angles = positions.float()[:, None] * self.inv_freq
        angles = torch.cat([angles, angles], -1)
        context = angles.cos(), angles.sin(), keys <= positions[:, None]
        x, present = self.embed_tokens(ids), []
        for i, layer in enumerate(self.layers):
            x, *cache = layer(x, *context, *past[2 * i : 2 * i + 2])
            present += cache
        return self.lm_head(x), *present

    @staticmethod
    def inputs(batch, length):
        names = [name.replace("present", "past") for name in Llama.outputs[1:]]
        past = {name: torch.randn(batch, 2, length + 2, HEAD) for name in names}
        return {"ids": torch.randint(WORDS, (batch, length))} | past


class Conv1D(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.weight = nn.Parameter(torch.randn(inputs, outputs) / 4)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, x):
        y = torch.addmm(self.bias, x.view(-1, x.shape[-1]), self.weight)
        return y.view(*x.shape[:-1], -1)


class Norm(nn.Module):
    def __init__(self):
        super().__init__()
        self.gamma, self.beta = (
            nn.Parameter(torch.ones(WIDTH)),
            nn.Parameter(torch.zeros(WIDTH)),
        )

    def forward(self, x):
        return F.layer_norm(x, (WIDTH,), self.gamma, self.beta)


class SharedBlock(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.c_fc, self.out = Norm(), Conv1D(WIDTH, 24), nn.Linear(24, WIDTH)

    def forward(self, x):
        return x + self.out(self.c_fc(self.norm(x)).tanh())


class Shared(nn.Module):
    """One block run three times, with GPT-2's [in, out] weights and a gamma and beta."""

    def __init__(self):
        super().__init__()
        self.block = SharedBlock()

    def forward(self, x):
        return self.block(self.block(self.block(x)))

    @staticmethod
    def inputs(batch, length):
        return {"x": torch.randn(batch, length, WIDTH)}


class BasicBlock(nn.Module):
    def __init__(self, inputs, outputs, stride):
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, 1)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1)
        self.relu = nn.ReLU()
        self.downsample = nn.Identity()
        if stride > 1:
            self.downsample = nn.Sequential(nn.Conv2d(inputs, outputs, 1, stride))

    def forward(self, x):
        return self.relu(self.conv2(self.relu(self.conv1(x))) + self.downsample(x))


class ResNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 2, 3), nn.ReLU(), nn.MaxPool2d(2))
        self.layer1 = nn.Sequential(*(BasicBlock(2, 2, 1) for _ in range(2)))
        self.layer2 = nn.Sequential(
            BasicBlock(2, 4, 2), *(BasicBlock(4, 4, 1) for _ in range(2))
        )
        self.layer3 = nn.Sequential(BasicBlock(4, 6, 2), BasicBlock(6, 6, 1))
        self.fc = nn.Linear(6, 5)

    def forward(self, image):
        x = self.layer3(self.layer2(self.layer1(self.stem(image))))
        return self.fc(F.adaptive_avg_pool2d(x, 1).flatten(1))

    @staticmethod
    def inputs(batch, length):
        return {"image": torch.randn(batch, 3, 18, 18)}


ARCHITECTURES = {"bert": Bert, "llama": Llama, "shared": Shared, "resnet": ResNet}
EXPORTERS = ("torchscript", "dynamo")


def original(name, seed=0):
    """No two weights are equal, as in a trained model."""
    torch.manual_seed(seed)
    model = ARCHITECTURES[name]().eval()
    for parameter in model.parameters():
        parameter.data += 0.05 * torch.randn_like(parameter)
    return model


def without_scopes(model):
    for node in model.graph.node:
        node.name = ""
        node.ClearField("metadata_props")
    return model


def without_names(model):
    numbers = {t.name: str(index) for index, t in enumerate(model.graph.initializer)}
    for tensor in model.graph.initializer:
        tensor.name = numbers[tensor.name]
    for node in model.graph.node:
        node.input[:] = [numbers.get(operand, operand) for operand in node.input]
    return without_scopes(model)


def export(name, exporter):
    model, path = original(name), EXPORTS / f"{name}_{exporter}.onnx"
    inputs, others = model.inputs(2, 5), model.inputs(3, 6)
    axes = {
        key: {
            axis: ["batch", "length", "past"][axis]
            for axis, size in enumerate(value.shape)
            if size != others[key].shape[axis]
        }
        for key, value in inputs.items()
    }
    first, *rest = axes.values()
    shapes = (first, tuple(rest)) if name == "llama" else (first, *rest)
    is_dynamo = exporter == "dynamo"
    options = {"dynamic_shapes": shapes} if is_dynamo else {"dynamic_axes": axes}
    torch.onnx.export(
        model,
        tuple(inputs.values()),
        path,
        input_names=list(inputs),
        output_names=getattr(model, "outputs", ["output"]),
        opset_version=18 if is_dynamo else 14,
        dynamo=is_dynamo,
        external_data=False,
        **options,
    )
    proto = onnx.load(path)
    for node in proto.graph.node:  # stack traces are large, and hold local paths
        kept = [
            p for p in node.metadata_props if p.key.endswith(("scopes", "hierarchy"))
        ]
        node.ClearField("metadata_props")
        node.metadata_props.extend(kept)
    proto.graph.ClearField("value_info")
    onnx.save(proto, path)


if __name__ == "__main__":
    for architecture in ARCHITECTURES:
        for kind in EXPORTERS:
            export(architecture, kind)
