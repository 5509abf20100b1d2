"""How much of a line a match with its template shows."""

from enum import Enum, auto

from linetrail.tracking.template import Match

# Agreement of edge directions: 1 for the same view, about 0.1 for other text.
HOPELESS = 0.12  # too low for alignment to start from
CELL_SEEN = 0.35
CELL_SURE = 0.65
CELL_CLEAR = 0.8
LONG_LINE_SEEN = 0.42  # short lines need more, as they match by chance more easily
ALIGNED = 0.7  # a moving line that matches worse may only be out of place, not rewritten


class Sight(Enum):
    WHOLE = auto()
    PART = auto()
    HIDDEN = auto()
    REWRITTEN = auto()

    @property
    def seen(self) -> bool:
        return self in (Sight.WHOLE, Sight.PART)


def sight_of(match: Match) -> Sight:
    cells = match.cells.tolist()
    if not cells:
        return Sight.HIDDEN
    if match.score > LONG_LINE_SEEN + 0.25 / len(cells) ** 0.5:
        return Sight.WHOLE if min(cells) > CELL_SEEN else Sight.PART
    sure = [cell for cell in cells if cell > CELL_SURE]
    if len(sure) >= max(2, len(cells) / 4) and sum(sure) > 0.8 * len(sure):
        return Sight.PART
    return Sight.HIDDEN
