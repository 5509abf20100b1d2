"""The CTC loss, worked out over each label's own symbols and not the whole alphabet."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

EMPTY_LOGIT = -5.0  # a step with less presence than this is taken to be empty
UNNAMED = -9.2  # the log probability of any symbol at such a step: that of a blind guess


def ctc_losses(
    symbols: nn.Linear, present: Tensor, embeddings: Tensor, labels: Tensor, lengths: list[int]
) -> Tensor:
    """Each strip's loss. `labels` is (count, longest) of classes, and is padded with anything."""
    present = present.float()[..., None]
    named = log_probabilities(symbols, present[..., 0], embeddings, labels)
    blank, shown = functional.logsigmoid(-present), functional.logsigmoid(present) + named
    table = torch.cat([blank, shown], 2).transpose(0, 1)
    losses = functional.ctc_loss(
        table,
        columns_of(labels),
        [len(table)] * len(labels),  # type: ignore[arg-type]
        lengths,  # type: ignore[arg-type]
        reduction="none",
        zero_infinity=True,
    )
    # torch's gradient takes for granted that a softmax made the table. This cancels that term.
    assumed = table.exp().sum((0, 2))
    return (losses - assumed + assumed.detach()) * (losses > 0)


def columns_of(labels: Tensor) -> Tensor:
    """Each character's column in the table. A doubled letter has one, so a blank must part it."""
    places = torch.arange(1, labels.shape[1] + 1, device=labels.device)
    repeats = functional.pad(labels[:, 1:] == labels[:, :-1], (1, 0))
    return (places * ~repeats).cummax(1).values


def log_probabilities(
    symbols: nn.Linear, present: Tensor, embeddings: Tensor, labels: Tensor
) -> Tensor:
    """(count, steps, longest): how likely each of a strip's characters is at each of its steps."""
    with torch.autocast(embeddings.device.type, enabled=False):
        scores = embeddings.float() @ symbols.weight[labels].mT + symbols.bias[labels][:, None]
    if embeddings.is_cuda:  # picking steps would make the GPU wait for its own answer
        return scores - log_totals(symbols(embeddings))[..., None]
    likely = present.detach() > EMPTY_LOGIT
    totals = torch.zeros_like(present).masked_scatter(
        likely, log_totals(symbols(embeddings[likely]))
    )
    return torch.where(likely[..., None], scores - totals[..., None], UNNAMED)


def log_totals(scores: Tensor) -> Tensor:
    """`logsumexp` by way of `log_softmax`, which passes over the scores once and not four times."""
    return scores[..., 0].float() - scores.log_softmax(-1, dtype=scores.dtype)[..., 0].float()
