# Nodes: BeamSearch Binary Concat DotProductAttention Gather Linear Squeeze Transpose Unary Unsqueeze
"""PyTorch version of an ONNX model (opset 17).

Inputs:
    features: float32 [B, S, 4]
    max_length: int32 [1]
    min_length: int32 [1]
    beams: int32 [1]
    count: int32 [1]
    length_penalty: float32 [1]
    repetition_penalty: float32 [1]
    prompt: int32 [B, P]
    processor: int32 [1]
    temperature: float32 [1]

Outputs:
    sequences: int32 [B, N, L]
    scores: float32 [B, N]
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class RepetitionPenalty(NamedTuple):
    penalty: float

    def __call__(self, scores: Tensor, tokens: Tensor) -> Tensor:
        seen = torch.zeros_like(scores, dtype=torch.bool).scatter(
            1, tokens.long(), True
        )
        lowered = torch.where(scores < 0, scores * self.penalty, scores / self.penalty)
        return lowered.where(seen, scores)


def forbid(scores: Tensor, forbidden: Tensor) -> Tensor:
    return scores.masked_fill(forbidden, torch.finfo(scores.dtype).min)


class MinLength(NamedTuple):
    length: int
    eos_token_id: int

    def __call__(self, scores: Tensor, tokens: Tensor) -> Tensor:
        if tokens.shape[1] >= self.length:
            return scores
        ids = torch.arange(scores.shape[1], device=scores.device)
        return forbid(scores, ids == self.eos_token_id)


class Temperature(NamedTuple):
    """A value of 0 or less changes nothing."""

    value: float

    def __call__(self, scores: Tensor, tokens: Tensor) -> Tensor:
        return scores / self.value if self.value > 0 else scores


class WhisperTimestamps(NamedTuple):
    """Timestamps, the tokens from `first` on, come in pairs and never go back."""

    first: int
    eos_token_id: int
    never: tuple[int, ...]
    only_before: tuple[int, ...]  # the first timestamp and the token after it
    enabled: bool = True

    def __call__(self, scores: Tensor, tokens: Tensor) -> Tensor:
        if not self.enabled:
            return scores
        ids = torch.arange(scores.shape[1], device=scores.device)
        rows = [self.forbidden(ids, row) for row in tokens.tolist()]
        scores = forbid(scores, torch.stack(rows))
        words, times = scores[:, : self.first], scores[:, self.first :]
        is_due = times.logsumexp(dim=1) > words.amax(dim=1)
        return forbid(scores, is_due[:, None] & (ids < self.first))

    def forbidden(self, ids: Tensor, tokens: list[int]) -> Tensor:
        is_time = ids >= self.first
        times = [token for token in tokens if token >= self.first]
        has_begun = any(token >= self.first for token in tokens[:-1])
        forbidden = torch.isin(ids, ids.new_tensor(self.never))
        if has_begun:
            forbidden |= torch.isin(ids, ids.new_tensor(self.only_before))
        else:
            forbidden |= ids > self.first + 50  # the text starts within a second
        if tokens[-1] < self.first:
            return forbidden | (is_time & (ids <= times[-1])) if times else forbidden
        if has_begun and tokens[-2] < self.first:  # the first of a pair
            return forbidden | (ids < self.eos_token_id) | (is_time & (ids < times[-1]))
        return forbidden | is_time


def batch_axis(x: Tensor) -> int:
    """A cache with five axes has keys and values stacked in front."""
    return 1 if x.ndim == 5 else 0


class Search:
    """The tokens so far, and the decoder's cache, with one row for each beam.

    Call `step` with the decoder's results until `done`. Each of the `rules` takes
    the scores of the next token and the tokens so far, and gives new scores.
    """

    num_beams = 1

    def __init__(
        self,
        prompt: Tensor,
        cache: Sequence[Tensor],
        max_length: int,
        eos_token_id: int,
        pad_token_id: int,
        rules: Sequence[Callable[[Tensor, Tensor], Tensor]] = (),
        prompt_mask: Tensor | None = None,
    ) -> None:
        if max_length <= prompt.shape[1]:
            raise ValueError(f"a max_length of {max_length} leaves no room for a token")
        self.max_length, self.rules = max_length, rules
        self.eos_token_id, self.pad_token_id = eos_token_id, pad_token_id
        self.tokens = self.repeat(prompt)
        self.cache = [self.repeat(x) for x in cache]
        self.is_word = self.tokens != pad_token_id
        self.mask = self.is_word if prompt_mask is None else self.repeat(prompt_mask)
        self.finished = prompt.new_zeros(len(prompt), dtype=torch.bool)
        self.steps = 0

    @property
    def done(self) -> bool:
        return self.tokens.shape[1] == self.max_length or bool(self.finished.all())

    @property
    def new_tokens(self) -> Tensor:
        """Those that are not in the cache yet."""
        return self.tokens[:, -1:] if self.steps else self.tokens

    @property
    def position_ids(self) -> Tensor:
        """Of the new tokens. Padding does not count."""
        counts = self.is_word.cumsum(1, dtype=torch.int32)
        if self.steps:
            return counts[:, -1:] + self.steps - 1
        return (counts - 1) * self.is_word

    @property
    def attention_mask(self) -> Tensor:
        return F.pad(self.mask.int(), (0, self.steps), value=1)

    def repeat(self, x: Tensor) -> Tensor:
        """From one row for each prompt to one for each beam."""
        return x.repeat_interleave(self.num_beams, dim=batch_axis(x))

    def apply_rules(self, scores: Tensor) -> Tensor:
        for rule in self.rules:
            scores = rule(scores, self.tokens)
        return scores

    def padded(self, tokens: Tensor) -> Tensor:
        room = self.max_length - tokens.shape[-1]
        return F.pad(tokens, (0, room), value=self.pad_token_id)


def best_places(scores: Tensor, count: int) -> Tensor:
    """The places of the largest scores. Of equal ones, the first wins."""
    places = (scores >= scores.topk(count).values[-1]).nonzero().flatten()
    return places[scores[places].argsort(descending=True, stable=True)[:count]]


def last_logits(logits: Tensor) -> Tensor:
    return logits[:, -1].to(torch.promote_types(logits.dtype, torch.float32))


class BeamSearch(Search):
    def __init__(
        self,
        prompt: Tensor,
        cache: Sequence[Tensor],
        max_length: int,
        eos_token_id: int,
        pad_token_id: int,
        num_beams: int,
        length_penalty: float = 1.0,
        early_stopping: bool = False,
        keep_steps: bool = False,
        rules: Sequence[Callable[[Tensor, Tensor], Tensor]] = (),
        prompt_mask: Tensor | None = None,
    ) -> None:
        self.num_beams = num_beams
        super().__init__(
            prompt, cache, max_length, eos_token_id, pad_token_id, rules, prompt_mask
        )
        self.length_penalty, self.early_stopping = length_penalty, early_stopping
        # All beams start alike, so only the first may win the first step.
        self.scores = torch.zeros(len(prompt), num_beams, device=prompt.device)
        self.scores[:, 1:] = -1e9
        # For each prompt, the scores and tokens of its best whole texts.
        self.texts: list[list[tuple[Tensor, Tensor]]] = [[] for _ in prompt]
        self.keep_steps = keep_steps
        self.kept_steps: list[Tensor] = []

    def step(self, logits: Tensor, cache: Sequence[Tensor]) -> None:
        """Keep the best ways to add a token to a beam."""
        scores = self.apply_rules(last_logits(logits).log_softmax(dim=1))
        scores = scores.unflatten(0, (-1, self.num_beams)) + self.scores[:, :, None]
        if self.keep_steps:
            self.kept_steps.append(scores)
        prompts, width, vocabulary = scores.shape
        # Each beam can end in one way, so twice as many leave enough that go on.
        places = torch.stack([best_places(row, 2 * width) for row in scores.flatten(1)])
        best = scores.flatten(1).gather(1, places)
        firsts = torch.arange(prompts, device=places.device)[:, None] * width
        rows, chosen = firsts + places // vocabulary, (places % vocabulary).int()

        ends = chosen == self.eos_token_id
        idle = self.finished[:, None].clone()
        for prompt, rank in (ends[:, :width] & ~idle).nonzero().tolist():
            self.keep(prompt, self.tokens[rows[prompt, rank]], best[prompt, rank])
        for prompt in range(prompts):
            # As in onnxruntime, this span lags behind the rows of later prompts.
            hope = best.flatten()[prompt * width : (prompt + 2) * width].max()
            self.finished[prompt] |= self.is_settled(prompt, hope)

        # The beams of a prompt that had finished before only take padding.
        ongoing = ends.argsort(dim=1, stable=True)[:, :width]
        self.scores = best.gather(1, ongoing).masked_fill(idle, 0)
        rows = rows.gather(1, ongoing).masked_fill(idle, 0).flatten()
        chosen = chosen.gather(1, ongoing).masked_fill(idle, self.pad_token_id)
        self.tokens = torch.cat([self.tokens[rows], chosen.view(-1, 1)], dim=1)
        self.cache = [
            x.index_select(batch_axis(x), rows) if width > 1 else x for x in cache
        ]
        self.steps += 1

    def per_length(self, score: Tensor) -> Tensor:
        return score / self.tokens.shape[1] ** self.length_penalty

    def keep(self, prompt: int, tokens: Tensor, score: Tensor) -> None:
        texts = [*self.texts[prompt], (self.per_length(score), tokens)]
        texts.sort(key=lambda text: -text[0].item())
        self.texts[prompt] = texts[: self.num_beams]

    def is_settled(self, prompt: int, hope: Tensor) -> bool:
        """Whether a beam with the score `hope` can no longer replace a whole text."""
        if len(self.texts[prompt]) < self.num_beams:
            return False
        worst, _ = self.texts[prompt][-1]
        return self.early_stopping or bool(worst >= self.per_length(hope))

    def results(self, count: int) -> tuple[Tensor, Tensor]:
        """The best `count` texts for each prompt, and their scores."""
        if not 0 < count <= self.num_beams:
            raise ValueError(f"{self.num_beams} beams cannot give {count} sequences")
        beams = self.tokens.unflatten(0, self.scores.shape)
        for prompt in (~self.finished).nonzero().flatten().tolist():
            for tokens, score in zip(beams[prompt], self.scores[prompt], strict=True):
                self.keep(prompt, tokens, score)
            self.finished[prompt] = True
        best = [text for texts in self.texts for text in texts[:count]]
        sequences = torch.stack([self.padded(tokens) for _, tokens in best])
        scores = torch.stack([score for score, _ in best])
        return sequences.unflatten(0, (-1, count)), scores.view(-1, count)

    def step_scores(self) -> Tensor:
        """Of each beam and token, with zeros for the steps that were not needed."""
        scores = torch.stack(self.kept_steps)
        room = self.max_length - self.tokens.shape[1]
        return torch.cat([scores, scores.new_zeros(room, *scores.shape[1:])])


def exportable(outputs: tuple) -> Any:
    """A plain tuple for torch.export, since it cannot save a named one."""
    return tuple(outputs) if torch.compiler.is_exporting() else outputs


class ModelOutput(NamedTuple):
    sequences: Tensor
    scores: Tensor


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.table = nn.Parameter(nn.init.normal_(torch.empty(16, 4), std=0.02))
        self.bias = nn.Parameter(torch.zeros(4))
        self.bias2 = nn.Parameter(torch.zeros(4))
        self.bias3 = nn.Parameter(torch.zeros(4))
        self.linear = nn.Linear(4, 16, bias=False)
        self.bias4 = nn.Parameter(torch.zeros(4))
        self.bias5 = nn.Parameter(torch.zeros(4))
        self.bias6 = nn.Parameter(torch.zeros(4))

    def forward(
        self,
        features: Tensor,
        max_length: Tensor,
        min_length: Tensor,
        beams: Tensor,
        count: Tensor,
        length_penalty: Tensor,
        repetition_penalty: Tensor,
        prompt: Tensor,
        processor: Tensor,
        temperature: Tensor,
    ) -> ModelOutput:
        x = self.table[prompt]
        query = (x + self.bias).unsqueeze(1)
        key = (x + self.bias2).unsqueeze(1)
        value = (x + self.bias3).unsqueeze(1)
        x = F.scaled_dot_product_attention(query, key, value, is_causal=True)
        x = x.transpose(1, 2).squeeze(2)
        key2 = features.tanh().unsqueeze(1)
        cos = key2.cos()
        y = F.scaled_dot_product_attention(x.unsqueeze(1), key2, cos)
        x = self.linear(x + y.transpose(1, 2).squeeze(2))
        cache = [key, value]
        rules = [
            RepetitionPenalty(repetition_penalty.item()),
            MinLength(min_length.item(), eos_token_id=5),
            Temperature(temperature.item()),
            WhisperTimestamps(
                first=11,
                never=(10, 9),
                only_before=(6, 7, 8),
                eos_token_id=5,
                enabled=processor.item() == 1,
            ),
        ]
        search = BeamSearch(
            prompt,
            cache,
            max_length=max_length.item(),
            eos_token_id=5,
            pad_token_id=0,
            num_beams=beams.item(),
            length_penalty=length_penalty.item(),
            rules=rules,
        )
        search.step(search.repeat(x), search.cache)
        past_key_cross_0, past_value_cross_0 = map(search.repeat, (key2, cos))
        while not search.done:
            x = self.table[search.new_tokens]
            query = (x + self.bias4).unsqueeze(1)
            past_key_self_0, past_value_self_0 = search.cache
            key = torch.cat([past_key_self_0, (x + self.bias5).unsqueeze(1)], dim=2)
            x = (x + self.bias6).unsqueeze(1)
            value = torch.cat([past_value_self_0, x], dim=2)
            x = F.scaled_dot_product_attention(query, key, value)
            x = x.transpose(1, 2).squeeze(2)
            query = x.unsqueeze(1)
            y = F.scaled_dot_product_attention(
                query, past_key_cross_0, past_value_cross_0
            )
            logits = self.linear(x + y.transpose(1, 2).squeeze(2))
            search.step(logits, [key, value])
        sequences, scores = search.results(count.item())
        return exportable(ModelOutput(sequences, scores))
