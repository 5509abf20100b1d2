"""How long a search takes among a million sightings, on SQLite and on PostgreSQL.

python -m benchmarks history [--count 1000000] [--cpu]

The sightings are made up: two weeks of plates, wagon numbers, signs and Chinese plates from eight
cameras, without pictures. They are loaded in bulk, which leaves the rows that the writer would.
"""

import json
import random
import statistics
import string
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from linetrail import Store
from linetrail.history import text_index
from linetrail.history.bodies import to_body
from linetrail.history.folding import closed_up, fold
from linetrail.history.records import Hit, Query
from linetrail.history.schema import TICKS, sightings
from tests.support.postgres import Postgres
from tests.support.sightings import sighting

DAY = 86400
END = 1_800_000_000
WORDS = [
    "east",
    "west",
    "harbour",
    "freight",
    "express",
    "logistics",
    "transport",
    "fresh",
    "marine",
    "cargo",
    "rental",
    "van",
]
PROVINCES = "京津沪渝冀豫云辽黑湘皖鲁新苏浙赣鄂桂甘晋蒙陕吉闽贵粤青藏川宁琼"
RUNS = 20


def made_text(rng):
    def some(characters, count):
        return "".join(rng.choices(characters, k=count))

    letters, digits, share = string.ascii_uppercase, string.digits, rng.random()
    if share < 0.4:
        return f"{some(letters, 2)}{some(digits, 2)} {some(letters, 3)}"
    if share < 0.7:
        return f"{some(digits, 4)} {some(digits, 4)}"
    if share < 0.8:
        return f"{some(PROVINCES, 1)}{some(letters, 1)}·{some(digits, 5)}"
    return " ".join(rng.sample(WORDS, 3)) if share < 0.9 else "STOP"


def made_rows(texts, numbers):
    model = json.loads(to_body(Hit(sighting("x"))))
    for n in numbers:
        text, camera = texts[n], f"camera{n % 8}"
        since = END - 14 * DAY * (1 - n / len(texts))
        row = {"id": round(since * TICKS), "text": text}
        seen = model["sighting"] | row | {"rows": [text], "wall_time": since}
        row |= {"body": json.dumps(model | {"sighting": seen, "camera": camera})}
        row |= {"camera": camera, "folded": fold(text), "stream_key": f"stream/{n:07}"}
        yield row | {"since": since, "until": since + 2, "scene_bytes": 0, "bytes": 0}


def fill(stores, texts):
    for first in range(0, len(texts), 10_000):
        rows = list(made_rows(texts, range(len(texts))[first : first + 10_000]))
        for store in stores:
            with store.database.writing() as connection:
                connection.execute(sightings.insert(), rows)
                text_index.add(connection, ((r["id"], r["folded"], r["camera"]) for r in rows))
    with stores[1].database.reading() as connection:  # as autovacuum would have, in two weeks
        connection.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql("VACUUM ANALYZE")


def cases(texts):
    rng = random.Random(2)
    sample = [closed_up(fold(text)) for text in texts[:: max(len(texts) // 1000, 1)]]
    plates = [text for text in sample if len(text) == 7 and text.isascii()][:RUNS]
    numbers = [text for text in sample if text.isdigit()][:RUNS]
    days = [END - DAY * rng.randrange(1, 14) for _ in range(RUNS)]
    return {
        "A plate": [Query(plate) for plate in plates],
        "A plate with a wrong character": [Query(f"{p[:3]}x{p[4:]}") for p in plates],
        "Eight digits": [Query(number) for number in numbers],
        "Five digits": [Query(number[:5]) for number in numbers],
        "Four letters": [Query(plate[:2] + plate[4:6]) for plate in plates],
        "One Chinese character": [Query(c) for c in PROVINCES[:RUNS]],
        "Two characters": [Query(c + "a") for c in PROVINCES[:RUNS]],
        "A common word": [Query(word) for word in [*WORDS, "stop"]],
        "A common word, misspelt": [Query(f"{w[:2]}x{w[3:]}") for w in WORDS if len(w) > 3],
        "Three common words": [Query(" ".join(rng.sample(WORDS, 3))) for _ in range(RUNS)],
        "Two common words, one misspelt": [
            Query(f"{a} {b[:2]}x{b[3:]}")
            for a, b in (rng.sample(WORDS[:-1], 2) for _ in range(RUNS))
        ],
        "A plate, as it is spaced": [Query(f"{p[:4]} {p[4:]}") for p in plates],
        "Part of a common word": [Query(word[1:-1]) for word in WORDS],
        "A common word, one camera and day": [
            Query("stop", ("camera3",), d, d + DAY) for d in days
        ],
        "Common words, one camera and hour": [
            Query(" ".join(rng.sample(WORDS, 2)), ("camera3",), d, d + 3600) for d in days
        ],
        "No text, one camera and day": [Query("", ("camera3",), day, day + DAY) for day in days],
    }


def cpu_clock(store):
    """Counts this process's CPU time, and that of the PostgreSQL process that serves it."""
    if store.database.path:
        return time.process_time
    with store.database.reading() as connection:
        pid = connection.exec_driver_sql("SELECT pg_backend_pid()").scalar()
    account = Path(f"/proc/{pid}/schedstat")
    return lambda: time.process_time() + int(account.read_text().split()[0]) / 1e9


def measure(store, queries, cpu=False):
    """The median and the longest time for a first page of 50, in milliseconds."""
    clock, times = cpu_clock(store) if cpu else time.perf_counter, []
    for query in queries:
        started = clock()
        store.page(query)
        times.append(1000 * (clock() - started))
    return f"{statistics.median(times):.0f} ms | {max(times):.0f} ms"


def main(count: int = 1_000_000, cpu: bool = False):
    rng = random.Random(1)
    texts = [made_text(rng) for _ in range(count)]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        locations = folder / "history.db", stack.enter_context(Postgres()).new_database()
        stores = [stack.enter_context(Store(location, create=True)) for location in locations]
        fill(stores, texts)
        for store in stores:
            store.page(Query("warm up"))
        print(
            "| Query | SQLite, median | Longest | PostgreSQL, median | Longest |",
            "|---" * 5 + "|",
            sep="\n",
        )
        for name, queries in cases(texts).items():
            print(f"| {name} | {' | '.join(measure(store, queries, cpu) for store in stores)} |")
