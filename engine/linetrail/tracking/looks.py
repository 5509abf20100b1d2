"""What one frame shows of a line: all of it, a part, nothing, or other words."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from linetrail.geometry import Array, Span
from linetrail.tracking.alignment import CELL_SEEN, Match
from linetrail.tracking.appearance import IMPURE, Comparison, runs
from linetrail.tracking.motion import Motion

DOUBTFUL = 0.2  # the probability of a changed character from which the words are asked
UNMATCHED = 0.3  # what strokes that no longer match are worth, in a line at rest
SUSPICION = 2.5  # and there, so many times less doubt is enough to ask
INTACT = 0.93  # agreement of a character's strokes
EDIT_COLUMNS = 3  # of the network's: the least that counts as a character come or gone
FAINT_BUT_THERE = 0.8  # score of alignment at which a line shows, whatever the network says


class Sight(Enum):
    WHOLE = auto()
    PART = auto()
    HIDDEN = auto()
    CHANGED = auto()


@dataclass(frozen=True)
class Look:
    """Spans are along the line's template."""

    sight: Sight
    shown: Span = (0.0, 0.0)  # the longest part that nothing hides
    reach: Span = (0.0, 0.0)  # from the first part that shows to the last
    differs: Span | None = None  # from the first column that changed or went, to the last
    edits: int = 0  # columns of text that have come or gone
    has_grown: bool = False
    doubt: float = 0.0  # the probability that a character has changed
    is_blend: bool = False

    @property
    def seen(self) -> bool:
        return self.sight in (Sight.WHOLE, Sight.PART)


HIDDEN = Look(Sight.HIDDEN)


def look_of(
    comparison: Comparison, match: Match, motion: Motion, last: Look, within: Span | None = None
) -> Look:
    """Only changes `within` a span count. Whether they make other words is the caller's to say."""
    change, hidden = _unexcused(comparison, match, motion, last.sight is Sight.PART)
    if hidden.sum() > 0.75 * comparison.body.sum() and match.score < FAINT_BUT_THERE:
        return HIDDEN
    if within:
        places = np.linspace(*comparison.span((0, len(change) - 1)), len(change))
        change = change * (places >= within[0]) * (places <= within[1])
    doubt = float(change.max())
    parts = runs(comparison.body & ~hidden) or [(0, 0)]
    odd = runs(hidden | (change > max(doubt / 2, DOUBTFUL)))
    return Look(
        Sight.PART if hidden.sum() > 1 or not match.is_whole else Sight.WHOLE,
        shown=comparison.span(max(parts, key=lambda run: run[1] - run[0])),
        reach=comparison.span((parts[0][0], parts[-1][1])),
        differs=comparison.span((odd[0][0], odd[-1][1])) if odd else None,
        edits=int(comparison.missing.sum() + comparison.added.sum()),
        has_grown=bool(comparison.added.sum() >= EDIT_COLUMNS - 1),
        doubt=doubt,
        is_blend=comparison.impurity > IMPURE,
    )


def _unexcused(
    comparison: Comparison, match: Match, motion: Motion, was_covered: bool
) -> tuple[Array, Array]:
    """Each column's change and whether it is hidden, given that a cover may have a pattern.

    A crawl also runs under its label, whose letters then lie on its own.
    """
    agreement, hidden = comparison.agreement(match), comparison.missing.copy()
    unmatched = agreement < CELL_SEEN
    # Where every stroke is still in place, a new background explains some of the change.
    is_excused = (agreement > INTACT) & comparison.has_new_ground
    change = np.where(is_excused, comparison.change**3, comparison.change)
    if motion.resting and not was_covered:
        suspicion = np.minimum(SUSPICION * change + (unmatched & ~hidden), UNMATCHED)
        return np.maximum(change, suspicion), hidden
    body = np.flatnonzero(comparison.body)
    ends = body[[0, -1]] if motion.crawls and len(body) else body[:0]
    odd = np.convolve(hidden | unmatched | (change > DOUBTFUL), np.ones(5), "same") > 0
    for first, stop in runs(odd):
        is_rewritten = change[first:stop].mean() > 0.4 > comparison.covered[first:stop].max()
        is_covered = hidden[first:stop].sum() > 1 and (motion.crawls or not is_rewritten)
        if is_covered or ((ends >= first) & (ends < stop)).any():
            hidden[first + 2 : stop - 2], change[first:stop] = True, 0
    return change, (hidden | unmatched & (change < DOUBTFUL)) & comparison.body
