"""Says in one line why much of an input's text was left unread, and what to do about it."""

from __future__ import annotations

from collections import Counter

from linetrail.events import Line, Track
from linetrail.options.languages import USUAL_LANGUAGES
from linetrail_cli.output import complain

PHRASE = 6.0  # thicknesses: less text than this, in a script of its own, may be a mistake
NOTICEABLE = 0.02  # of all the text


class UnreadText:
    """Weighs each line by its length, and each track also by its seconds, up to one."""

    def __init__(self) -> None:
        self._read = self._unread = 0.0
        self._scripts: Counter[str] = Counter()

    def see(self, line: Line | Track) -> None:
        left, top, right, bottom = line.box
        seconds = min(line.end - line.start, 1) if isinstance(line, Track) else 1
        weight = seconds * max(right - left, bottom - top) / max(line.thickness, 1)
        if line.text:
            self._read += weight
        elif line.unread:
            self._unread += weight
        if line.script:
            self._scripts[line.script] += round(weight)

    def report(self, name: str) -> None:
        ((script, weight),) = self._scripts.most_common(1) or [("", 0)]
        total = self._read + self._unread
        if weight and weight >= max(min(PHRASE, total / 2), NOTICEABLE * total):
            if code := USUAL_LANGUAGES.get(script):
                advice = f"seems to be {script}: give its language, as in --language {code}"
            else:
                advice = "is in a script that the recogniser cannot spell: give --language CODE"
            complain(f"{name}: text that was left unread {advice}")
        elif self._unread > max(self._read / 2, PHRASE):
            complain(
                f"{name}: much of its text could not be read. If it is in a script such as "
                "Arabic, Thai or Devanagari, give its language with --language CODE"
            )
