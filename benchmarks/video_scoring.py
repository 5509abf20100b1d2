"""Measures of tracking, from rows as `linetrail track --format jsonl` writes them."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from linetrail_training.scoring import Match, detection_scores, harmonic_mean, match

FOLLOWED_SHARE = 0.9  # of a line's frames, for it to count as timed exactly

Hit = tuple[int, list[int]]  # a right line: its track, and the labels that it covers


@dataclass
class Tally:
    """Counts that add up over clips."""

    matches: list[Match] = field(default_factory=list)
    right_lines: int = 0  # that also have the right identity
    right_labels: int = 0
    whole_lines: int = 0
    timed_exactly: int = 0

    def add(self, labels: list[dict], results: list[dict]) -> None:
        lines_on = {row["frame"]: row["lines"] for row in results if row["type"] == "frame"}
        hits: list[Hit] = []
        for row in labels:
            lines, regions = lines_on.get(row["frame"], []), row["regions"]
            self.matches.append(match(lines, regions, row["level"]))
            for line, covered in self.matches[-1].right.items():
                hits.append((lines[line]["track_id"], [regions[i]["id"] for i in covered]))
        owners = _owners(hits)
        owned = [sum(owners.get(label) == track for label in covered) for track, covered in hits]
        self.right_lines += sum(map(bool, owned))
        self.right_labels += sum(owned)
        verdicts = _timed_exactly(labels, results, hits)
        self.whole_lines += len(verdicts)
        self.timed_exactly += sum(verdicts)

    @property
    def f(self) -> float:
        return detection_scores(self.matches)["f"]

    @property
    def idf1(self) -> float:
        precision = self.right_lines / max(sum(m.counted_lines for m in self.matches), 1)
        recall = self.right_labels / max(sum(m.counted_labels for m in self.matches), 1)
        return harmonic_mean(precision, recall)


def _owners(hits: list[Hit]) -> dict[int, int]:
    """Label -> the one track that counts for it.

    A track stands for one group of labels that have shared its line: the group it saw most.
    """
    counts: dict[int, Counter[int]] = defaultdict(Counter)
    groups: dict[int, list[set[int]]] = defaultdict(list)
    for track, covered in hits:
        counts[track].update(covered)
        joined = set(covered).union(*(g for g in groups[track] if not g.isdisjoint(covered)))
        groups[track] = [*(g for g in groups[track] if g.isdisjoint(joined)), joined]
    claims = [
        (seen[label], track, label)
        for track, seen in counts.items()
        for label in max(groups[track], key=lambda group: sum(seen[i] for i in group))
    ]
    return {label: track for _, track, label in sorted(claims)}


def _timed_exactly(labels: list[dict], results: list[dict], hits: list[Hit]) -> list[bool]:
    """For each line that is never ignored: has it one track, with its first and last frame?"""
    frames: dict[int, list[int]] = defaultdict(list)
    ignored = set()
    for row in (row for row in labels if row["level"] == "line"):
        for region in row["regions"]:
            frames[region["id"]].append(row["frame"])
            if region["ignore"]:
                ignored.add(region["id"])
    spans = {
        row["track_id"]: (row["first_frame"], row["last_frame"])
        for row in results
        if row["type"] == "track"
    }
    verdicts = []
    for label in frames.keys() - ignored:
        tracks, life = [track for track, covered in hits if label in covered], frames[label]
        followed = len(set(tracks)) == 1 and len(tracks) >= FOLLOWED_SHARE * len(life)
        verdicts.append(followed and spans.get(tracks[0]) == (life[0], life[-1]))
    return verdicts
