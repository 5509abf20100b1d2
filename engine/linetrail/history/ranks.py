"""The order of a search's hits: equal texts, whole words, parts of words, and near misses."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from linetrail.history import text_index
from linetrail.history.folding import fold
from linetrail.history.phrases import Phrase, phrases_of
from linetrail.history.text_index import Choice

MOST_INDEXED = 6  # of a query's phrases: more narrow it no further


@dataclass(frozen=True)
class Rank:
    """Hits that are equally good. The index finds candidates by `choices`, and `test` judges
    their folded texts. A text belongs to the first rank whose test it passes."""

    choices: list[Choice]
    test: Callable[[str], bool]
    edits: Callable[[str], int] = lambda _: 0


def ranks_for(query: str) -> list[Rank]:
    if not query.strip():
        return [Rank([], lambda _: True)]
    if not (folded := fold(query)):
        return []
    typed, phrases = Phrase(folded), phrases_of(query)
    equal = Rank([text_index.equal_to(typed.letters)], typed.is_all_of)
    whole = Rank([text_index.with_words([typed.letters])], typed.is_whole_in)
    near = Rank(_near_choices(typed), typed.is_nearly_in, lambda _: 1)
    if len(phrases) < 2:
        return [equal, whole, Rank([text_index.containing([typed.letters])], typed.is_in), near]

    def has_all_whole(text: str) -> bool:
        return all(phrase.is_whole_in(text) for phrase in phrases)

    def has_all(text: str) -> bool:
        return typed.is_in(text) or not misses(text)

    def nearly_has_all(text: str) -> bool:
        return all(phrase.is_in(text) or phrase.is_nearly_in(text) for phrase in phrases)

    def misses(text: str) -> int:
        return sum(not phrase.is_in(text) for phrase in phrases)

    indexed = [phrase.letters for phrase in phrases[:MOST_INDEXED]]
    return [
        equal,
        whole,
        Rank([text_index.with_words(indexed)], has_all_whole),
        Rank([text_index.containing(indexed)], has_all),
        near,
        Rank(list(map(text_index.nearly_containing, indexed)), nearly_has_all, misses),
    ]


def _near_choices(phrase: Phrase) -> list[Choice]:
    choices = [text_index.nearly_containing(phrase.letters)]
    if phrase.tolerance and not phrase.is_code:
        choices.append(text_index.with_either_end(phrase.letters))
    return choices
