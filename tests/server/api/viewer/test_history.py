"""A store's history in the viewer, in Chromium, whose time zone is not the server's."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from linetrail import Store
from linetrail.events import GapReason
from linetrail.history import gaps
from linetrail.history.records import CameraGap
from tests.support.browser import LINES, download_rows, shows_sign
from tests.support.clips import jpeg, sign
from tests.support.programs import eventually
from tests.support.server import Server, camera_table
from tests.support.sightings import NOW, record, seen

TOKEN = "a-token-for-the-tests"
DAY = 86_400


def local(ago):
    return datetime.fromtimestamp(NOW - ago, ZoneInfo("Asia/Tokyo"))


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    with Store(folder / "history.db", create=True) as store:
        record(
            store,
            seen("34A-231.26", "gate", 2 * DAY, picture=jpeg(sign("34A-231.26"))),
            seen("34A-231.28", "yard", DAY, picture=jpeg(sign("34A-231.28"))),
            *(seen(f"<b>{n}</b>", ago=600 * n) for n in range(60, 0, -1)),
        )
        with store.database.writing() as connection:
            gaps.add(connection, CameraGap("gate", NOW - 1000, NOW - 900, GapReason.DISCONNECTED))
    with Server(folder, "--store", "history.db", env={"LINETRAIL_TOKEN": TOKEN}) as server:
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

    page.fill("#since", f"{local(1500):%Y-%m-%dT%H:%M}")
    expect(page.locator(LINES)).to_have_text(texts[::2])
    rows = [(row["text"], row["gap"]) for row in download_rows(page, "csv")]
    assert [row for row in rows if row[1] != "missed"] == [
        (texts[0], ""),
        ("", "disconnected"),
        (texts[2], ""),
    ]
    page.fill("#search", "absent")
    expect(page.locator("#count")).to_have_text(re.compile(r"Nothing was found · \d gaps? in"))
    page.fill("#until", f"{local(DAY):%Y-%m-%dT%H:%M}")
    expect(page.locator("#problem")).to_contain_text("until must come after since")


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
    expect(page.locator("#status")).to_contain_text("GATE 12 · gate")
    assert shows_sign(page, "GATE 12")
    assert page.locator("#tracks img").evaluate("image => image.decode().then(() => image.width)")
