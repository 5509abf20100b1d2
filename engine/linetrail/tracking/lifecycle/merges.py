"""What happens between two targets: one proves to be the other, or takes its place."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from rapidfuzz import fuzz

from linetrail.geometry.boxes import common_area, touching
from linetrail.tracking.association import RELATED
from linetrail.tracking.frames import History
from linetrail.tracking.target import BELIEVED, Target
from linetrail.tracking.trail import Trail
from linetrail.wording import wording_key

BLINK_SECONDS = 0.13  # how long a line may be switched off and keep its id
BRIEF_SECONDS = 0.45  # how long a line is sought that was switched off, or is not believed
INSIDE = 0.6  # the share of an outline that lies in another, if it is part of that line
SAME_SAYING = 80  # percent alike, for the shorter of two readings
SURE, TELLING = 0.95, 5  # the confidence and the characters of words that are known
APART = 0.1  # thicknesses a frame between the speeds of lines that cannot be one


def resume(target: Target, lost: Target, history: History) -> None:
    last, newest = lost.trail.last, history.frames[-1]
    place = next((p for f, p in lost.trail.places.items() if f.index == last.frame), None)
    has_stayed = lost.motion.is_resting and _is_inside(target, lost)
    if place and not lost.has_ended and not has_stayed:
        travel, thickness = target.ribbon.middle - place.ribbon.middle, target.ribbon.thickness
        velocity = travel / (newest.index - last.frame)
        if len(target.trail.places) == 1 and abs(velocity).max() > APART * thickness:
            target.motion = replace(target.motion, velocity=velocity)
        if not target.motion.is_resting:
            lost.record.add_travel(travel / thickness)
    merge(target, lost)
    if not target.motion.is_resting:
        target.trail.bridge(history.after(last.frame - 1))


def merge(target: Target, other: Target) -> None:
    """If the two can be one line, `target` goes on as that, under the older id."""
    if not other.has_ended and _can_be_one(target, other):
        _unite(target, other)


def merge_doubles(targets: Sequence[Target]) -> None:
    """Two lines in one place that say the same are one. The surer reading's outline is kept."""
    read = [target for target in targets if target.inscription.votes.reading.is_legible]
    ribbons = [target.ribbon for target in read]
    for i, j in touching(ribbons, ribbons):
        better, worse = sorted((read[i], read[j]), key=lambda t: -t.inscription.views[0].merit)
        if i < j and not (better.has_ended or worse.has_ended) and _are_doubles(better, worse):
            _unite(better, worse)


def run_on(fleeting: Target, history: History) -> None:
    """A value has gone before it could stand. It is one line with those that did so before it."""
    fleeting.evidence.values += 1
    for earlier in fleeting.replaces:
        if earlier.evidence.values and not earlier.has_ended:
            _unite(fleeting, earlier)
    fleeting.trail.bridge(list(history.frames))


def _are_doubles(a: Target, b: Target) -> bool:
    keys = (wording_key(target.inscription.votes.reading.shown) for target in (a, b))
    is_related = fuzz.partial_ratio(*keys) >= SAME_SAYING
    return is_related and (_is_inside(a, b) or _is_inside(b, a)) and _keep_pace(a, b)


def _unite(target: Target, other: Target) -> None:
    if other.id and (not target.id or other.id < target.id):
        target.id, other.id = other.id, target.id
    if other.record.excursion >= target.record.excursion:
        target.record = other.record
    target.trail.absorb(other.trail)
    target.inscription.absorb(other.inscription)
    target.evidence += other.evidence
    target.is_chosen |= other.is_chosen
    target.confidence = max(target.confidence, other.confidence)
    target.replaces = [t for t in target.replaces + other.replaces if t not in (target, other)]
    other.trail, other.confidence, other.has_ended = Trail(), 0.0, True


def _is_inside(part: Target, whole: Target) -> bool:
    return common_area(part.ribbon, whole.ribbon) > INSIDE * part.ribbon.area


def _keep_pace(target: Target, other: Target) -> bool:
    drift = target.motion.travel(1) - other.motion.travel(1)
    return bool(abs(drift).max() < APART * target.ribbon.thickness)


def _say_other_things(a: Target, b: Target) -> bool:
    readings = [target.inscription.votes.reading for target in (a, b)]
    if not all(reading.confidence > SURE and len(reading) > TELLING for reading in readings):
        return False
    return fuzz.partial_ratio(*(wording_key(reading.shown) for reading in readings)) < RELATED


def _can_be_one(target: Target, other: Target) -> bool:
    if _say_other_things(target, other):
        return False
    is_inside = _is_inside(other, target)
    if other.exit is None:
        return is_inside and _keep_pace(target, other)
    gap = target.trail.first.time - other.trail.last.time
    if gap > BLINK_SECONDS and other.exit.was_switched_off:
        return False
    return is_inside or gap > -BRIEF_SECONDS


def take_over(target: Target) -> None:
    """Firm words end the lines whose place they have taken."""
    for other in target.replaces:
        if not other.is_seen:
            other.has_ended = True
            if other.trail and other.trail.first < target.trail.first:
                other.trail.cut(target.trail.first.frame)
            if other.motion.is_resting and target.motion.is_resting and other.confidence > BELIEVED:
                target.record = replace(other.record)
                target.record.add_rewriting()
                other.record.add_rewriting()
    target.replaces = []
