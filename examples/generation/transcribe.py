"""Transcribe English speech with Whisper: `python transcribe.py FOLDER SPEECH.wav`.

FOLDER holds the encoder, the decoders and the tokenizer, as optimum wrote them:

    optimum-cli export onnx -m openai/whisper-tiny FOLDER

Needs transformers, for the spectrogram and the tokenizer. Whisper hears 30 seconds.
"""

import sys
import wave

import numpy as np
import torch
from transformers import AutoTokenizer, WhisperFeatureExtractor

import onnx_import

START = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]


def read_samples(path: str, rate: int) -> np.ndarray:
    with wave.open(path) as file:
        if file.getparams()[:3] != (1, 2, rate):
            sys.exit(f"{path} must have one channel of 16 bits at {rate} Hz.")
        return np.frombuffer(file.readframes(file.getnframes()), "<i2") / 2**15


def main(folder: str, speech: str, max_new_tokens: int = 200) -> str:
    model, tokenizer = onnx_import.load(folder), AutoTokenizer.from_pretrained(folder)
    extractor = WhisperFeatureExtractor.from_pretrained(folder)
    rate = extractor.sampling_rate
    features = extractor(
        read_samples(speech, rate), sampling_rate=rate, return_tensors="pt"
    )
    tokens = model.generate(
        features.input_features,
        decoder_input_ids=torch.tensor([tokenizer.convert_tokens_to_ids(START)]),
        max_new_tokens=max_new_tokens,
        eos_token_id=tokenizer.eos_token_id,
    )
    return tokenizer.decode(tokens[0], skip_special_tokens=True).strip()


if __name__ == "__main__":
    print(main(*sys.argv[1:3]))
