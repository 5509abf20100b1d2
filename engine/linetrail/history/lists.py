"""The operator's named lists of known texts, such as plates."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from linetrail.events import Listing, Sighting
from linetrail.history.folding import SHORTEST_INEXACT, closed_up, fold, runs_of
from linetrail.wording import same_words, wording_key

MOST_EDITS = 2


@dataclass(frozen=True)
class KnownTexts:
    """One list. A sighting may differ from an entry in as many characters as `edits`."""

    entries: Sequence[str]
    edits: int = 0


class Lists:
    def __init__(self, lists: Mapping[str, KnownTexts]) -> None:
        self._lists = [_List(name, known) for name, known in sorted(lists.items())]

    def match(self, sighting: Sighting) -> tuple[Listing, ...]:
        """The entries that a run of its whole words spells, or a value that a pattern took."""
        texts = " ".join(sighting.rows), *sighting.values.values()
        found = {listing for one in self._lists for text in texts for listing in one.match(text)}
        closest: dict[tuple[str, str], Listing] = {}
        for listing in sorted(found, key=lambda found: (found.edits, found.list, found.entry)):
            closest.setdefault((listing.list, listing.entry), listing)
        return tuple(closest.values())


class _List:
    def __init__(self, name: str, known: KnownTexts) -> None:
        self._edits = known.edits
        self._by_letters: dict[str, Listing] = {}
        self._by_wording: dict[str, list[Listing]] = {}
        for entry in known.entries:
            listing = Listing(name, entry, 0)
            self._by_letters.setdefault(closed_up(fold(entry)), listing)
            self._by_wording.setdefault(wording_key(entry), []).append(listing)
        self._longest = max(map(len, self._by_letters), default=0) + known.edits
        self._inexact = [key for key in self._by_letters if len(key) >= SHORTEST_INEXACT]

    def match(self, text: str) -> Iterator[Listing]:
        """A text that is exactly on the list is no near miss of its neighbours there."""
        words = [word for word in text.split() if fold(word)]
        letters = [closed_up(fold(word)) for word in words]
        runs = list(runs_of(letters, self._longest))
        exact = [e for run, place in runs if (e := self._exact(run, " ".join(words[place])))]
        yield from exact
        if exact or not self._edits:
            return
        for run, _ in runs:
            near = process.extract(
                run,
                self._inexact,
                scorer=Levenshtein.distance,
                score_cutoff=self._edits,
                limit=None,
            )
            yield from (replace(self._by_letters[key], edits=int(edits)) for key, edits, _ in near)

    def _exact(self, letters: str, text: str) -> Listing | None:
        """The same letters, or the same words: a plate's Cyrillic may be read as Latin."""
        alike = self._by_wording.get(wording_key(text), [])
        same = (listing for listing in alike if same_words(listing.entry, text))
        return self._by_letters.get(letters) or next(same, None)
