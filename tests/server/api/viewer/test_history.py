"""A store's history in the viewer, in Chromium, whose time zone is not the server's."""

import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from linetrail import Options, Store
from linetrail.events import FrameResult, GapReason, Summary
from linetrail.history import gaps
from linetrail.history.library import Library
from linetrail.history.records import CameraGap
from linetrail.history.schema import cameras
from tests.support.browser import LINES, download_rows, shows_sign
from tests.support.clips import SIZE, encode, jpeg, sign
from tests.support.programs import eventually, free_port
from tests.support.server import Server, camera_table
from tests.support.sightings import NOW, record, seen, sighting

TOKEN = "a-token-for-the-tests"
DAY = 86_400


def local(ago):
    return datetime.fromtimestamp(NOW - ago, ZoneInfo("Asia/Tokyo"))


NOON = local(5 * DAY).replace(hour=12, minute=0, second=0)


def add_cameras(store):
    record(
        store,
        seen("34A-231.26", "gate", 2 * DAY, picture=jpeg(sign("34A-231.26"))),
        seen("34A-231.28", "yard", DAY, picture=jpeg(sign("34A-231.28"))),
        *(seen(f"<b>{n}</b>", ago=600 * n) for n in range(60, 0, -1)),
    )
    noon = NOON.timestamp()
    hours = {"BEFORE": -12.1, "EARLY": -11.9, "MIDDAY": 0.1, "LATE": 11.9, "AFTER": 12.1}
    record(store, *(seen(text, "old", NOW - noon - 3600 * at) for text, at in hours.items()))
    with store.database.writing() as connection:
        watched = {"known_since": noon - 2 * DAY, "watched_until": noon + DAY}
        connection.execute(cameras.insert().values(name="old", stream_id="s1", **watched))
        gaps.add(connection, CameraGap("gate", NOW - 1000, NOW - 900, GapReason.DISCONNECTED))
        gaps.add(connection, CameraGap("old", noon + 3700, noon + 4000, GapReason.DISCONNECTED))


def add_videos(store, folder):
    """Their scenes are no frames of theirs, so a test can tell which of the two is on show."""
    folder.mkdir()
    signs = [sign(text) for text in ["FILM 1"] * 5 + ["FILM 2"] * 21 + ["FILM 3"] * 4]
    for name, texts in ("film.ts", ["FILM 1", "FILM 2"]), ("swapped.ts", ["SWAPPED"]):
        (folder / name).write_bytes(encode(signs, rate=5))
        with Library(store, Options()).indexing(folder / name) as see:
            see(FrameResult(0, 0.0, *SIZE, ()))
            for second, text in enumerate(texts):
                see(sighting(text, start=second, picture=jpeg(sign("STILL"))))
            see(Summary(True, 1))
        signs = signs[:10]
    (folder / "swapped.ts").write_bytes(encode(signs[::-1], rate=5))


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """The cameras on record have all been removed, and the one that is left never connects."""
    folder = tmp_path_factory.mktemp("archive")
    with Store(folder / "history.db", create=True) as store:
        add_cameras(store)
        add_videos(store, folder / ("a long name for a folder " * 4))
    config = camera_table("new", f"http://127.0.0.1:{free_port()}/")
    token = {"LINETRAIL_TOKEN": TOKEN}
    with Server(folder, "--store", "history.db", config=config, env=token, forked=True) as server:
        yield server.ready()


def visit(page, url):
    page.goto(url)
    page.fill("#token", TOKEN)
    page.keyboard.press("Enter")


def test_a_hit_is_found_and_shown_and_its_address_leads_back_to_it(archive, open_page):
    visit(page := open_page(), archive.url)
    expect(page.locator("#count")).to_contain_text("The first 50 hits")
    page.locator("#search").press_sequentially("34a23126")
    expect(page.locator(LINES)).to_have_text(["34A-231.26", "34A-231.28 · near miss"])
    expect(page.locator("#tracks img")).to_have_count(2)
    expect(page.locator("#tracks small").first).to_contain_text(f"{local(2 * DAY):%H:%M:%S} · gate")
    for number, text in enumerate(["34A-231.26", "34A-231.28"]):
        page.locator(LINES).nth(number).click()
        eventually(lambda text=text: shows_sign(page, text))
    expect(page.locator("polygon")).to_have_count(1)

    visit(other := open_page(), page.url)
    expect(other.locator("#search")).to_have_value("34a23126")
    eventually(lambda: shows_sign(other, "34A-231.28"))
    page.go_back()
    eventually(lambda: shows_sign(page, "34A-231.26"))
    page.reload()
    expect(page.locator("[aria-pressed=true] span")).to_have_text("34A-231.26")
    page.go_back()
    page.go_back()
    expect(page.locator("#search")).to_have_value("")
    expect(page.locator("#count")).to_contain_text("The first 50 hits")

    page.goto(f"{archive.url}/?view=history&hit=5")
    expect(page.locator("#curtain")).to_have_text("That hit is no longer stored.")


def test_hits_are_paged_narrowed_and_downloaded_with_their_gaps_marked(archive, page):
    visit(page, f"{archive.url}/?view=history&camera=gate")
    expect(page.locator(LINES)).to_have_count(50)
    texts = ["<b>1</b>", "gate was not being watched", "<b>2</b>"]
    expect(page.locator("#tracks span")).to_contain_text(texts)
    assert len(download_rows(page)) == 61
    page.click("#more")
    expect(page.locator(LINES)).to_have_count(61)
    expect(page.locator("b")).to_have_count(0)

    page.fill("#since-day", f"{local(1500):%Y-%m-%d}")
    page.fill("#since-time", f"{local(1500):%H:%M}")
    expect(page.locator(LINES)).to_have_text(texts[::2])
    rows = [(row["text"], row["gap"]) for row in download_rows(page, "csv")]
    assert [row for row in rows if row[1] != "missed"] == [
        (texts[0], ""),
        ("", "disconnected"),
        (texts[2], ""),
    ]
    page.fill("#search", "absent")
    expect(page.locator("#count")).to_have_text(re.compile(r"Nothing was found · \d gaps? in"))
    page.fill("#until-day", f"{local(2 * DAY):%Y-%m-%d}")
    expect(page.locator("#problem")).to_contain_text("From must be earlier than To")


def test_what_a_camera_shows_live_is_in_its_history(start_server, http_camera, page):
    server = start_server("--store", "history.db", config=camera_table("gate", http_camera.url()))
    page.goto(server.ready().url)
    page.click("#to-live")
    expect(page.locator(LINES)).to_have_text(["GATE 12"])
    eventually(lambda: list(server.client.search("gate12")))
    page.fill("#search", "gate12")
    page.click("#to-history")
    expect(page.locator("#count")).to_contain_text("1 hit")
    page.click(LINES)
    expect(page.locator("#status")).to_contain_text("GATE 12 · gate · in view since")
    eventually(lambda: shows_sign(page, "GATE 12"))
    http_camera.text = ""
    expect(page.locator("#status")).to_have_text(re.compile(r"GATE 12 · gate · \d.* – \d"))
    assert shows_sign(page, "GATE 12")
    assert page.locator("#tracks img").evaluate("image => image.decode().then(() => image.width)")


def test_a_day_is_all_of_that_day_in_the_list_the_timeline_and_the_table(archive, page):
    visit(page, f"{archive.url}/?view=history")
    lanes = page.locator("#lanes span")
    expect(lanes).to_have_text(
        ["Files", "gate (removed)", "new", "old (removed)", "yard (removed)"]
    )
    expect(page.locator(".gap", has_text="new has not connected")).to_be_visible()
    page.select_option("#cameras", label="old (removed)")
    for end in "since", "until":
        page.fill(f"#{end}-day", f"{NOON:%F}")
    expect(page.locator(LINES)).to_have_text(["LATE", "MIDDAY", "EARLY"])
    rows = download_rows(page, "csv")
    assert [row["text"] for row in rows if row["text"]] == ["LATE", "MIDDAY", "EARLY"]
    assert rows[1]["gap"] == "disconnected"
    assert rows[2]["wall_time"] == f"{NOON:%F}T12:06:00.000+09:00"
    assert rows[2]["wall_end"] == f"{NOON:%F}T12:06:02.000+09:00"

    page.reload()
    expect(page.locator("#until-day")).to_have_value(f"{NOON:%F}")
    expect(page.locator("#until-time")).to_have_value("")
    lane = page.locator("#lanes button")
    expect(lane).to_have_accessible_name("old (removed): 3 hits, 1 gap")
    width = lane.bounding_box()["width"]
    lane.hover(position={"x": width * 13.25 / 24, "y": 5})
    expect(page.locator("#aimed")).to_contain_text("13:30:00 · 0 hits · 17% not watched")
    lane.click(position={"x": width * 12.25 / 24, "y": 5})
    expect(page.locator(LINES)).to_have_text(["MIDDAY"])
    expect(page.locator("#until-time")).to_have_value("12:30")

    page.clock.set_fixed_time(NOON.replace(hour=23, minute=59))
    page.click("#spans >> text=Today")
    expect(page.locator(LINES)).to_have_text(["LATE", "MIDDAY", "EARLY"])
    page.click("#spans >> text=Yesterday")
    expect(page.locator(LINES)).to_have_text(["BEFORE"])
    expect(page.locator("#since-day")).to_have_value(f"{NOON - timedelta(1):%F}")


def test_a_hit_in_a_file_plays_from_there_if_the_file_is_the_one_indexed(archive, page):
    assert archive.get("/viewer/excerpt?hit=1&start=0")[0] == 401
    visit(page, f"{archive.url}/?view=history&q=%22film+2%22")
    expect(page.locator("#tracks small").first).to_contain_text("0:01.0 · film.ts · /")
    page.evaluate("""() => {
        window.played = [];
        const video = document.querySelector("video");
        video.onloadeddata = () => played.push(video.duration);
        video.play = async () => {};
    }""")
    page.locator(LINES).first.click()
    eventually(lambda: shows_sign(page, "FILM 2"))
    expect(page.locator("polygon")).to_have_count(0)
    page.evaluate("delete video.play; video.defaultPlaybackRate = video.playbackRate = 4")
    page.click("#play")
    expect(page.locator("#play")).to_have_text("Play")
    page.click("#play")
    eventually(lambda: page.evaluate("played.length") == 2)
    expect(page.locator("polygon")).to_have_count(1)
    assert page.evaluate("played") == pytest.approx([4, 1], abs=0.01)
    assert shows_sign(page, "STILL")
    expect(page.locator("#problem")).to_be_hidden()

    page.fill("#search", "swapped")
    page.locator(LINES, has_text="SWAPPED").click()
    expect(page.locator("#problem")).to_contain_text("not on the server as it was indexed")
    assert shows_sign(page, "STILL")


def test_a_slow_search_shows_no_old_hits_and_failed_pictures_come_later(archive, page):
    visit(page, archive.url)
    expect(page.locator(LINES)).to_have_count(50)
    page.evaluate("""() => {
        const [fetch, failed] = [window.fetch, new Set()];
        const held = new Promise((resolve) => (window.release = resolve));
        window.fetch = async (url, init) => {
            if (url.includes("/search")) await held;
            if (url.includes("/picture") && !failed.has(url)) throw failed.add(url);
            return fetch(url, init);
        };
    }""")
    page.fill("#search", "34a23126")
    expect(page.locator("#count")).to_have_text("Searching…")
    expect(page.locator(LINES)).to_have_count(0)
    expect(page.locator("#download")).to_be_disabled()
    page.evaluate("release()")
    expect(page.locator("#tracks img")).to_have_count(2)
    page.locator(LINES).first.click()
    eventually(lambda: shows_sign(page, "34A-231.26"))
    assert [row["edits"] for row in download_rows(page, "csv") if row["text"]] == ["0", "1"]


def test_the_keys_reach_the_hits_at_once_and_move_through_them(archive, page):
    visit(page, f"{archive.url}/?view=history&camera=gate")
    expect(page.locator(LINES)).to_have_count(50)
    page.reload()
    expect(page.locator(LINES)).to_have_count(50)
    for key in "Tab", "Enter", "ArrowDown", "ArrowDown", "ArrowUp":
        page.keyboard.press(key)
    expect(page.locator("#status")).to_contain_text("<b>2</b> · gate")
    page.locator("#tracks button").nth(48).press("ArrowDown")
    expect(page.locator(LINES)).to_have_count(61)
    page.press("#search", "ArrowDown")
    expect(page.locator("#status")).to_contain_text("<b>1</b> · gate")
