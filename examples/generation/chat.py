"""Chat with a language model such as SmolLM2: `python chat.py FOLDER`.

FOLDER holds the model and its tokenizer, as optimum or onnxruntime-genai wrote them:

    optimum-cli export onnx -m HuggingFaceTB/SmolLM2-135M-Instruct FOLDER

Needs transformers, for the tokenizer alone. Each line that you type gets an answer.
"""

import sys
from collections.abc import Iterable

from transformers import AutoTokenizer

import onnx_import


def main(
    folder: str, questions: Iterable[str], max_new_tokens: int = 200
) -> list[dict]:
    model, tokenizer = onnx_import.load(folder), AutoTokenizer.from_pretrained(folder)
    messages = []
    for question in questions:
        messages.append({"role": "user", "content": question.strip()})
        prompt = tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_dict=True, return_tensors="pt"
        ).input_ids
        tokens = model.generate(
            prompt, max_new_tokens=max_new_tokens, eos_token_id=tokenizer.eos_token_id
        )
        answer = tokenizer.decode(
            tokens[0, prompt.shape[1] :], skip_special_tokens=True
        )
        messages.append({"role": "assistant", "content": answer})
        print(answer)
    return messages


if __name__ == "__main__":
    main(sys.argv[1], sys.stdin)
