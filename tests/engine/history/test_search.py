import random
from datetime import datetime

import pytest
from rapidfuzz.distance import Levenshtein

from linetrail.errors import OptionError
from linetrail.events import Stage
from linetrail.history import text_index
from linetrail.history.folding import fold
from linetrail.history.ranks import ranks_for
from linetrail.history.records import Query
from linetrail.history.times import make_query, span, unix_time
from tests.support.sightings import NOW, record, seen, texts

FOUND_BY = {
    "34A-231.26": ["34A23126", "34a 231 26", "23126", "34A23I26", "34A2326", "34A231Z26", "３４A"],
    "La MARÉE haute": ["maree", "MARÉE", "lamare"],
    "6215\n4307": ["62154307", "1543"],
    "Đường Lê Lợi": ["duong le loi"],
    "Straße": ["STRASSE"],
    "ЁЛКИ": ["елки"],
    "今天下雨了": ["雨", "下雨", "天下雨"],
    "서울특별시": ["서울", "별"],
    "'; DROP TABLE x; -- \0 50%_": ["drop table", '"drop" table*', "'; DROP", "50%_"],
}


def test_text_is_found_however_it_is_typed(store):
    record(store, *map(seen, FOUND_BY))
    for text, queries in FOUND_BY.items():
        for query in queries:
            assert texts(store.search(query)) == [text.replace("\n", " ")], query
    for query in ["%", "_", "*", '"', "\\", "\ud800", "a OR 雨", "NOT x", "34A2XY26", "雪", "(|)"]:
        assert not list(store.search(query)), query


RANKED = {  # a query, and its hits: a tilde marks a near miss
    "obama sorry": ['OBAMA: "I AM SORRY"', "sorry, Obamas", "~0bama is sorry"],
    "sorry obama": ['OBAMA: "I AM SORRY"', "sorry, Obamas", "~0bama is sorry"],
    '"i am sorry" obama': ['OBAMA: "I AM SORRY"'],
    "“sorry i am”": [],
    "obema sorrry": ['~OBAMA: "I AM SORRY"'],
    "NEWS": ["BBC News", "newsroom", "~NEWT"],
    "newa": ["~NEWT", "~BBC News"],
    "oneway": ["ONE WAY"],
    "AI": ["用AI做", "AI lab", "gmail.com"],
    "mail.com": ["gmail.com"],
    "36.8": ["36,8", "-36.8°C", "136.85", "~368"],
    "-36.8": ["-36.8°C", "~368", "~36,8"],
    "368": ["368", "36,8", "-36.8°C", "136.85", "3368"],
    "AB12 CDE": ["AB12CDE", "GB AB 12 CDE", "CDE AB12", "~AB12 CDF"],
    "AB12-CDE": ["AB12CDE", "GB AB 12 CDE", "~AB12 CDF"],
}


def test_words_match_in_any_order_and_whole_ones_come_first(store):
    oldest_first = [
        *("0bama is sorry", 'OBAMA: "I AM SORRY"', "sorry, Obamas"),
        *("BBC News", "newsroom", "NEWT", "ONE WAY", "AI lab", "用AI做", "gmail.com"),
        *("3368", "36,8", "-36.8°C", "136.85", "368"),
        *("AB12CDE", "GB AB 12 CDE", "CDE AB12", "AB12 CDF"),
    ]
    record(store, *(seen(text, ago=-age) for age, text in enumerate(oldest_first)))
    for query, expected in RANKED.items():
        found = ["~" * bool(hit.edits) + hit.sighting.text for hit in store.search(query)]
        assert found == expected, query


def test_the_index_loses_no_hit_that_a_scan_would_find(store, monkeypatch):
    monkeypatch.setattr(text_index, "COMMON", 20)
    rng = random.Random(2)

    def made_up(most):
        return "".join(rng.choices("aaabbb1雨  .-", k=rng.randint(1, most)))

    stored = [made_up(14) for _ in range(200)]
    record(store, *(seen(text, ago=age) for age, text in enumerate(stored)))
    for query in [*(made_up(9).strip() or "a" for _ in range(60)), '"ab a" b']:
        ranks, expected = ranks_for(query), []
        for age, text in enumerate(stored):
            if passed := [number for number, rank in enumerate(ranks) if rank.test(fold(text))]:
                expected.append((passed[0], age, text))
        assert texts(store.search(query)) == [text for *_, text in sorted(expected)], query


def test_a_codes_hits_are_those_within_one_edit_best_first_on_any_size_of_page(store, monkeypatch):
    monkeypatch.setattr(text_index, "COMMON", 20)  # so that PostgreSQL takes both of its ways
    rng = random.Random(1)
    words = ["".join(rng.choices("231", k=rng.randint(1, 14))) for _ in range(150)]
    record(store, *(seen(word, ago=age) for age, word in enumerate(words)))
    for query in ["2", "31", "231", *words[:25]]:
        ranked = []
        for age, word in enumerate(words):
            parts = (word[i:j] for j in range(len(word) + 1) for i in range(j))
            edits = min(Levenshtein.distance(query, part) for part in parts)
            if edits <= (len(query) >= 4):
                ranked.append((edits, word != query, age, word))
        page = store.page(Query(query), size := rng.randint(5, 40))
        hits = list(page.hits)
        while page.next_page_token:
            page = store.page(Query(query), size, page.next_page_token)
            hits += page.hits
        assert [(h.edits, h.sighting.text) for h in hits] == [(r[0], r[3]) for r in sorted(ranked)]


def test_a_page_token_serves_only_its_own_search(store):
    record(store, seen("AB"), seen("AB"))
    token = store.page(Query("ab"), 1).next_page_token
    record(store, seen("AB", ago=-5))
    assert len(store.page(Query("ab"), 5, token).hits) == 1
    for wrong in token, "x":
        with pytest.raises(OptionError, match="another search"):
            store.page(Query("cd"), 1, wrong)


def test_a_time_finds_what_was_in_view_during_it(store):
    record(
        store,
        seen("car passed", ago=7200),
        seen("car parked", ago=9000, seconds=8000),
        seen("car stays", ago=9500, stage=Stage.NEW),
        seen("car next door", "yard", ago=1800),
    )
    for query in "car", "":
        assert texts(store.search(query, since="1h")) == [
            "car next door",
            "car parked",
            "car stays",
        ]
        assert texts(store.search(query, "gate", NOW - 500)) == ["car stays"]
        assert texts(store.search(query, ["yard", "door"])) == ["car next door"]
        assert texts(store.search(query, until=NOW - 7201)) == ["car parked", "car stays"]
    first = store.page(Query("car", since=NOW - 3600), 2)
    rest = store.page(Query("car", since=NOW - 3600), 2, first.next_page_token)
    assert texts(rest.hits) == ["car stays"]


@pytest.mark.parametrize(
    ("typed", "start", "end"),
    [
        ("2h", "03-04 10:00", None),
        ("1h30m", "03-04 10:30", None),
        ("2 days ago", "03-02 12:00", None),
        ("now", "03-04 12:00", None),
        ("Yesterday", "03-03 00:00", "03-04 00:00"),
        ("yesterday 9:15", "03-03 09:15", None),
        ("monday", "03-02 00:00", "03-03 00:00"),
        ("08:05", "03-04 08:05", None),
        ("2026-02-10", "02-10 00:00", "02-11 00:00"),
        ("2026-02-10T17:00", "02-10 17:00", None),
        ("2026-02-10 17:00:00Z", "02-10 17:00Z", None),
    ],
)
def test_times_are_read_as_people_type_them(typed, start, end):
    now = datetime(2026, 3, 4, 12)
    for ends_range, expected in (False, start), (True, end or start):
        assert (
            unix_time(typed, ends_range, now)
            == datetime.fromisoformat(f"2026-{expected}").timestamp()
        )


@pytest.mark.parametrize("typed", ["", "5", "3 months", "25:00", "01/02/2026", "9999-12-31x"])
def test_a_time_that_could_be_misread_is_refused(typed):
    with pytest.raises(OptionError, match="such as 2h"):
        unix_time(typed)


@pytest.mark.parametrize(
    ("since", "until", "expected"),
    [
        ("23:00", None, ["03 23:00", None]),
        ("23:00", "1:00", ["03 23:00", "04 01:00"]),
        ("22:00", "23:00", ["03 22:00", "03 23:00"]),
        ("9:00", "17:00", ["04 09:00", "04 17:00"]),
    ],
)
def test_an_hour_that_has_not_come_is_last_nights(since, until, expected):
    times = span(since, until, datetime(2026, 3, 4, 12))
    assert [time and f"{datetime.fromtimestamp(time):%d %H:%M}" for time in times] == expected


@pytest.mark.parametrize(
    ("since", "until"), [("23:59", "23:59"), ("today", "yesterday"), ("2999-01-01", None), (5, 5)]
)
def test_an_empty_span_is_refused(since, until):
    with pytest.raises(OptionError, match=r"must come after|in the future"):
        make_query("", (), since, until)
