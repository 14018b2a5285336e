"""The scripts in examples/generation, on tiny models whose 64 tokens are numbered words."""

import runpy
import shutil
import wave

import numpy as np
import onnx
import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast, WhisperFeatureExtractor

from tests.commands import EXAMPLES
from tests.decoders import DECODERS, call, greedy
from tests.harness import session

SPECIAL = "<|startoftranscript|> <|en|> <|transcribe|> <|notimestamps|> <|end|>".split()
WORDS = [*SPECIAL, *(f"w{number}" for number in range(len(SPECIAL), 64))]
TEMPLATE = "{% for message in messages %}{{ message.content }} w5 {% endfor %}"


def main_of(name):
    return runpy.run_path(str(EXAMPLES / "generation" / name))["main"]


def with_tokenizer(folder):
    words = Tokenizer(models.WordLevel({word: i for i, word in enumerate(WORDS)}))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=words,
        eos_token=SPECIAL[-1],
        additional_special_tokens=SPECIAL,
        chat_template=TEMPLATE,
    )
    tokenizer.save_pretrained(folder)
    (folder / "config.json").write_text("{}")
    return str(folder)


def text_of(tokens):
    """Up to the end token, and without the other special ones."""
    words = [WORDS[token] for token in tokens] + SPECIAL[-1:]
    return " ".join(w for w in words[: words.index(SPECIAL[-1])] if w not in SPECIAL)


def test_a_chat_answers_as_onnxruntime_does(tmp_path):
    file = shutil.copy(DECODERS / "genai_llama_int4.onnx", tmp_path / "model.onnx")
    messages = main_of("chat.py")(with_tokenizer(tmp_path), ["w7 w8", "w9"], 4)
    (tokens,) = greedy([file], torch.tensor([[7, 8, 5]]), 4)
    assert len(messages) == 4 and messages[1]["content"] == text_of(tokens[3:]) != ""


def test_a_transcript_is_onnxruntimes(tmp_path):
    shutil.copytree(DECODERS / "whisper", tmp_path, dirs_exist_ok=True)
    extractor = WhisperFeatureExtractor(feature_size=8, chunk_length=1)
    extractor.save_pretrained(tmp_path)
    samples = (9000 * np.sin(np.arange(12_000) ** 1.2 / 50)).astype("<i2")
    with wave.open(speech := str(tmp_path / "speech.wav"), "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes(samples.tobytes())
    text = main_of("transcribe.py")(with_tokenizer(tmp_path), speech, 6)

    features = extractor(samples / 2**15, sampling_rate=16_000, return_tensors="np")
    encoder = session(onnx.load(tmp_path / "encoder_model.onnx"))
    (hidden,) = call(encoder, features).values()
    decoders = sorted(set(tmp_path.glob("decoder*_model.onnx")))
    (tokens,) = greedy(decoders, torch.arange(4)[None], 6, encoder_hidden_states=hidden)
    assert text == text_of(tokens) != ""


def test_lora_teaches_a_text_that_the_new_file_repeats(tmp_path):
    shutil.copy(DECODERS / "optimum_llama.onnx", tmp_path / "model.onnx")
    tokens, out = [9, 40, 21, 22, 63, 7], tmp_path / "out"
    text = text_of(tokens)
    assert main_of("lora.py")(with_tokenizer(tmp_path), text, str(out)) == text
    prompt = torch.tensor([tokens[:2]])
    assert greedy([out / "tuned.onnx"], prompt, 4) == [tokens]
    assert greedy([tmp_path / "model.onnx"], prompt, 4) != [tokens]
