"""Which look shows which known line: one matrix of fitted costs, and the decisions it leads to."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import lap
import numpy as np
from rapidfuzz import fuzz

from linetrail.geometry import Array
from linetrail.geometry.rows import on_rows
from linetrail.tracking.checks import Check
from linetrail.tracking.comparison import Pair
from linetrail.tracking.frames import Step
from linetrail.tracking.looks import Look
from linetrail.wording import wording_key

# Only pairs that pass one of these gates are measured.
TOUCHING = 0.25  # of the smaller outline
RELATED = 60  # percent alike
COVERED = 0.6  # the share of a standing line that other words must cover to contradict it
PLAIN = 6.0  # the log odds of a pair that needs no judging
IN_VIEW = 1.0  # logits: between equals, the line that was in view is preferred


@dataclass
class Decisions:
    continued: list[Pair] = field(default_factory=list)  # one for each look and line at the most
    fragments: list[Pair] = field(default_factory=list)  # further looks at a continued line
    merged: list[Pair] = field(default_factory=list)  # further lines in a continued look
    rivals: list[Pair] = field(default_factory=list)  # other words are in a line's place
    new: list[Look] = field(default_factory=list)


def associate(
    looks: Sequence[Look],
    checks: Sequence[Check],
    step: Step,
    judge: Callable[[Sequence[Pair]], Array],
) -> Decisions:
    """`judge` gives the log odds that each pair is the same text."""
    pairs = _gated(looks, checks, step)
    open_pairs = {key: pair for key, pair in pairs.items() if not pair.check.target.is_restless}
    odds = {
        key: PLAIN + pair.common / pair.check.ribbon.area
        for key, pair in open_pairs.items()
        if pair.is_plainly_same
    }
    doubtful = {k: p for k, p in open_pairs.items() if k not in odds and not p.is_plainly_other}
    if doubtful:
        odds.update(zip(doubtful, judge(list(doubtful.values())), strict=True))
    likely = {key: logit for key, logit in odds.items() if logit > 0}
    at_home = {i for i, j in likely if pairs[i, j].common and checks[j].shows}
    likely = {k: logit for k, logit in likely.items() if pairs[k].common or k[0] not in at_home}
    costs = np.zeros((len(looks), len(checks)))
    for (i, j), logit in likely.items():
        costs[i, j] = -logit - IN_VIEW * checks[j].shows
    columns = lap.lapjv(costs, extend_cost=True)[1].tolist() if likely else []
    assigned = [key for key in enumerate(columns) if key in likely]
    decisions = Decisions([pairs[key] for key in assigned])
    read, found = {i for i, _ in assigned}, {j for _, j in assigned}
    for i, j in sorted(likely, key=likely.__getitem__, reverse=True):
        if i not in read and pairs[i, j].common:
            decisions.fragments.append(pairs[i, j])
            read.add(i)
        elif j not in found:
            decisions.merged.append(pairs[i, j])
            found.add(j)
    decisions.new = [look for i, look in enumerate(looks) if i not in read]
    labels = {i for i, j in assigned if checks[j].is_fixed}  # others may pass under these
    for (i, j), pair in pairs.items():
        least = 0 if pair.check.has_new_ink else COVERED * pair.check.ribbon.area
        if j not in found and i not in labels and pair.common > least and not pair.check.stands:
            decisions.rivals.append(pair)
    return decisions


def _gated(
    looks: Sequence[Look], checks: Sequence[Check], step: Step
) -> dict[tuple[int, int], Pair]:
    """The pairs that share a place, and those of like words if the line may have jumped."""
    shared = on_rows([look.ribbon for look in looks], [check.ribbon for check in checks])
    common = {
        (i, j): area
        for i, j, area in shared
        if area > TOUCHING * min(looks[i].ribbon.area, checks[j].ribbon.area)
    }
    keys = {i: wording_key(look.cell.reading.shown) for i, look in enumerate(looks) if look.score}
    for j, check in enumerate(checks):
        known = wording_key(check.target.inscription.votes.reading.shown)
        for i, key in keys.items() if known and check.has_new_ink else ():
            if fuzz.ratio(key, known) >= RELATED or (len(key) > 2 and key in known):
                common.setdefault((i, j), 0.0)
    return {(i, j): Pair(looks[i], checks[j], area, step) for (i, j), area in common.items()}
