"""What the viewer's calls refuse."""

import json
from dataclasses import replace

import pytest

from linetrail.events import Cell, Direction, Kind
from linetrail.export.rows import to_row
from tests.support.sightings import sighting

CALLS = ["cameras", "watch?name=gate", "track", "frame", "export", "redact"]
CALLS += ["search", "hits", "picture", "timeline", "excerpt", "read"]


@pytest.mark.parametrize("call", CALLS)
def test_another_sites_page_cannot_call_the_viewer(server, call):
    path = f"/viewer/{call}"
    assert server.get(path, Origin="http://example.org")[0] == 403
    assert server.get(path, Origin="null")[0] == 403
    assert server.get(path, Origin="http://example.org", Host="example.org")[0] == 403


def test_a_downloads_warning_names_no_option_of_the_command(server, page):
    title = replace(sighting("Then we will walk"), kind=Kind.FIXED, direction=Direction.STILL)
    title = replace(title, cells=(Cell(title.text, 0, title.polygon, title.start, title.end),))
    page.goto(server.url)
    script = """async (row) => {
        const api = await import("./static/api.js");
        const { signal } = new AbortController();
        return (await api.exported(new Blob([row]), { format: "srt" }, signal)).warnings;
    }"""
    assert page.evaluate(script, json.dumps(to_row(title)))[-1].endswith('walk"); CSV lists it')


def test_a_bad_request_is_told_what_is_wrong(server, page):
    page.goto(server.url)
    problems = page.evaluate("""async () => {
        const api = await import("./static/api.js");
        const { signal } = new AbortController();
        const calls = [
            () => api.exported(new Blob(['{"type": "track"}']), { format: "csv" }, signal),
            () => api.exported(new Blob([]), { format: "crops" }, signal),
            () => api.frameAt(new Blob(["notes"]), 0, signal),
            () => api.frameAt(new Blob([]), NaN, signal),
            () => api.search({ sightingId: -1 }),
            () => api.allHits({}, "csv"),
            () => api.timeline({}, -1),
            () => api.excerpt("/etc/film.mp4", 0, signal),
            () => api.read(new Blob(["notes"]), {}, signal),
        ];
        const problems = [];
        for (const call of calls) problems.push(await call().catch(({ message }) => message));
        return problems;
    }""")
    causes = "not rows", "one of csv", "not video", "seconds", "no valid", "--store"
    causes += "steps must be", "hit must be", "picture"
    assert all(cause in problem for cause, problem in zip(causes, problems, strict=True)), problems
