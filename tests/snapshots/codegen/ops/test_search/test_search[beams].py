# Nodes: BeamSearch Binary CausalBias Concat DotProductAttention Full Gather Linear PaddingBias Reshape Split Stack Transpose Unary
"""PyTorch version of an ONNX model (opset 17).

Inputs:
    ids: int32 [B, S]

Outputs:
    sequences: int32 [B, 2, 9]
    scores: float32 [B, 2]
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


def padding_bias(mask: Tensor, key: Tensor, fill: float = -10000.0) -> Tensor:
    """An additive attention mask that holds `fill` for padding.

    `mask` is positive for real tokens. As a vector, it holds where each sequence
    ends, and then perhaps where each starts.
    """
    batch, _, length, _ = key.shape
    if mask.ndim == 1:
        keys = torch.arange(length, device=key.device)
        starts = mask[batch:, None] if mask.shape[0] == 2 * batch else 0
        mask = (keys >= starts) & (keys < mask[:batch, None])
    keep = (mask > 0)[:, None, None] if mask.ndim == 2 else (mask > 0)[:, None]
    return key.new_zeros(()).where(keep, max(fill, torch.finfo(key.dtype).min))


def hide_future(
    query: Tensor, key: Tensor, bias: Tensor | None = None, offset: int = 0
) -> Tensor:
    """An additive causal mask. The last query sees every key."""
    queries = torch.arange(query.shape[2], device=key.device)[:, None]
    keys = torch.arange(key.shape[2], device=key.device)
    visible = (keys <= offset + queries) | (queries == query.shape[2] - 1)
    bias = key.new_zeros(()) if bias is None else bias
    return bias.where(visible, torch.finfo(key.dtype).min)


def exportable(outputs: tuple) -> Any:
    """A plain tuple for torch.export, since it cannot save a named one."""
    return tuple(outputs) if torch.compiler.is_exporting() else outputs


class ModelOutput(NamedTuple):
    sequences: Tensor
    scores: Tensor


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.table = nn.Parameter(nn.init.normal_(torch.empty(12, 4), std=0.02))
        self.table2 = nn.Parameter(nn.init.normal_(torch.empty(32, 4), std=0.02))
        self.linear = nn.Linear(4, 12)
        self.linear2 = nn.Linear(4, 12, bias=False)

    def forward(self, ids: Tensor) -> ModelOutput:
        batch = ids.shape[0]
        x = torch.zeros(2, batch, 2, 0, 2, dtype=self.table.dtype, device=ids.device)
        cache = [x]
        rules = [RepetitionPenalty(1.5)]
        search = BeamSearch(
            ids,
            cache,
            max_length=9,
            eos_token_id=5,
            pad_token_id=0,
            num_beams=3,
            rules=rules,
        )
        while not search.done:
            x = self.table[search.new_tokens] + self.table2[search.position_ids]
            q, k, v = self.linear(x).chunk(3, dim=-1)
            query = q.unflatten(-1, (2, 2)).transpose(1, 2)
            (past_0,) = search.cache
            key = torch.cat([past_0[0], k.unflatten(-1, (2, 2)).transpose(1, 2)], dim=2)
            x = past_0[1]
            value = torch.cat([x, v.unflatten(-1, (2, 2)).transpose(1, 2)], dim=2)
            x = padding_bias(search.attention_mask, key)
            mask = hide_future(query, key, bias=x, offset=past_0.shape[3])
            x = F.scaled_dot_product_attention(query, key, value, mask)
            logits = self.linear2(x.transpose(1, 2).flatten(2).sin())
            search.step(logits, [torch.stack([key, value])])
        sequences, scores = search.results(2)
        return exportable(ModelOutput(sequences, scores))
