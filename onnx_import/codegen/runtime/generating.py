"""What decoders need to generate text."""

from torch import Tensor


class Cache:
    """One layer's states. It reads `past_key` and leaves `key`, and so on."""


def sample(
    logits: Tensor, temperature: float | None, top_k: int | None, top_p: float | None
) -> Tensor:
    if temperature == 0 or not (temperature or top_k or top_p):
        return logits.argmax(-1)
    logits, tokens = (x[:, : top_k or None] for x in logits.sort(descending=True))
    odds = (logits.float() / (temperature or 1)).softmax(-1)
    odds[odds.cumsum(-1) - odds > (top_p or 1)] = 0
    return tokens.gather(1, odds.multinomial(1))[:, 0]
