"""Teach a language model one text with LoRA: `python lora.py FOLDER TEXT OUT_DIR`.

FOLDER is as for chat.py, with float weights. OUT_DIR gets the module, and tuned.onnx:
the original graph with the tuned weights. Needs peft and transformers.
"""

import runpy
import sys
from pathlib import Path

import torch
import torch.nn.functional as F
from peft import LoraConfig, get_peft_model
from transformers import AutoTokenizer

import onnx_import


def main(folder: str, text: str, out_dir: str, steps: int = 30) -> str:
    torch.manual_seed(0)
    source = onnx_import.generate(folder, out_dir)
    base = runpy.run_path(str(source))["Model"].from_pretrained()
    tokenizer = AutoTokenizer.from_pretrained(folder)
    ids = tokenizer(text, return_tensors="pt").input_ids

    config = LoraConfig(r=8, lora_alpha=32, target_modules=["o_proj", "down_proj"])
    model = get_peft_model(base, config).train()
    adapters = [p for p in model.parameters() if p.requires_grad]
    optimizer = torch.optim.AdamW(adapters, lr=3e-3)
    for _ in range(steps):
        logits, _ = model.step(ids[:, :-1])
        loss = F.cross_entropy(logits.flatten(0, 1), ids[:, 1:].flatten())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()

    merged = model.merge_and_unload().eval()
    print(
        onnx_import.update(folder, out_dir, Path(out_dir, "tuned.onnx"), weights=merged)
    )
    tokens = merged.generate(ids[:, :2], max_new_tokens=ids.shape[1] - 2)
    return tokenizer.decode(tokens[0])


if __name__ == "__main__":
    print(main(*sys.argv[1:4]))
