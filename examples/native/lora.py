"""From ONNX through LoRA back to ONNX. peft finds MiniLM's `query` and `value` by name.

Needs peft, onnxruntime and the `hub` extra. Another BERT-like model may be given as the argument.
The task is a toy: random sentences learn to point towards one of two directions.
"""

import inspect
import runpy
import sys
from pathlib import Path

import onnxruntime
import torch
import torch.nn.functional as F
from peft import LoraConfig, get_peft_model

import onnx_import

MINILM = "hf://Xenova/all-MiniLM-L6-v2/onnx/model.onnx"


def main(source: str = MINILM, folder: str = "out") -> list[float]:
    torch.manual_seed(0)
    code = onnx_import.generate(source, folder)
    base = runpy.run_path(str(code))["Model"].from_pretrained()
    ids = torch.randint(1, 30, (8, 12))
    # The ids, the mask and, if the model takes them, the token types.
    inputs = (ids, torch.ones_like(ids), torch.zeros_like(ids))
    inputs = inputs[: len(inspect.signature(base.forward).parameters)]
    labels = torch.arange(len(ids)) % 2
    directions = F.normalize(torch.randn(2, base(*inputs).shape[-1]), dim=1)

    model = get_peft_model(base, LoraConfig(r=8, target_modules=["query", "value"]))
    model.print_trainable_parameters()
    adapters = [p for p in model.train().parameters() if p.requires_grad]
    optimizer = torch.optim.AdamW(adapters, lr=5e-3)
    losses = []
    for _ in range(20):
        sentences = F.normalize(model(*inputs).mean(1), dim=1)
        loss = F.cross_entropy(10 * sentences @ directions.T, labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    print(f"loss {losses[0]:.3f} -> {losses[-1]:.3f}")

    merged = model.merge_and_unload()  # the generated class again, with the same keys
    tuned = Path(folder, "tuned.onnx")
    print(onnx_import.update(source, folder, tuned, weights=merged))

    session = onnxruntime.InferenceSession(tuned)
    feed = {value.name: x.numpy() for value, x in zip(session.get_inputs(), inputs)}
    shipped = torch.from_numpy(session.run(None, feed)[0])
    torch.testing.assert_close(shipped, merged.eval()(*inputs), atol=1e-4, rtol=1e-4)
    print(f"{tuned} gives the tuned module's results")
    return losses


if __name__ == "__main__":
    main(*sys.argv[1:])
