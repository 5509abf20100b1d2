"""Videos and pictures in the viewer, in Chromium, against a real server."""

import io
import json
import re

import av
import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageDraw, ImageFont
from playwright.sync_api import expect

from linetrail.export.output import save
from linetrail.export.rows import to_row
from linetrail.options import Options
from tests.engine.video.encoding import decode
from tests.support.browser import (
    LINES,
    choose,
    click_on,
    download,
    download_bytes,
    download_rows,
    drag,
    on_picture,
    shows_sign,
)
from tests.support.clips import SIZE, TS_PADDING, clip, encode, jpeg, sign
from tests.support.programs import eventually

MARKUP = "<b>SALE</b>"
TEXTS = "GATE 12", "EXIT 7", "BAY 345"
SIGNS = [sign(text) for text in TEXTS for _ in range(20)]


def test_a_video_is_listed_searched_jumped_in_and_downloaded(server, page):
    video = clip("mp4", 40, texts=("GATE 12", "EXIT 7"))
    page.goto(server.url)
    expect(page.locator("#curtain")).to_contain_text("Drop a video")
    choose(page, "two signs.mp4", video)
    expect(page.locator("#status")).to_contain_text("done · 40 frames")
    expect(page.locator(LINES)).to_have_text(["GATE 12", "EXIT 7"])
    expect(page.locator("#tracks img")).to_have_count(2)

    page.locator("#search").press_sequentially("exit")
    expect(page.locator("#count")).to_have_text("1 of 2 lines")
    page.click("#tracks button:visible")
    eventually(lambda: shows_sign(page, "EXIT 7"))
    expect(page.locator("polygon.followed")).to_have_count(1)

    events = server.client.track(io.BytesIO(video), Options(read=True))
    assert download_rows(page) == [json.loads(json.dumps(to_row(event))) for event in events]

    page.locator("#seek").fill("0.1")
    expect(page.locator("#hint")).to_have_text("Line 2 is not on this frame.")
    expect(page.locator("polygon:not(.followed)")).to_have_count(1)
    click_on(page, page.locator("#outlines"), down=0.85)
    expect(page.locator("#hint")).to_contain_text("No line was found there.")


@pytest.mark.parametrize("copies", [20, 80], ids=["sent whole", "still being sent"])
def test_a_file_that_is_replaced_gives_up_its_place(server, page, copies):
    cancelled = server.metric("rpcs_total", method="Track", code="CANCELLED") or 0
    page.goto(server.url)
    choose(page, "long.ts", clip(frames=100, texts=("GATE 12", "EXIT 7") * 5) * copies)
    expect(page.locator("#status")).to_contain_text("long.ts · analysing")
    choose(page, "sign.jpg", jpeg(sign()))
    expect(page.locator("#status")).to_contain_text("sign.jpg · done")
    eventually(lambda: server.metric("active_streams") == 0, seconds=15)
    assert server.metric("rpcs_total", method="Track", code="CANCELLED") == cancelled + 1


def test_a_file_larger_than_the_upload_window_arrives_whole(server, page):
    page.goto(server.url)
    choose(page, "padded.ts", clip() + TS_PADDING * 20_000)
    expect(page.locator("#status")).to_contain_text("done · 30 frames")


def test_text_in_a_picture_stays_text_and_can_be_followed(server, page):
    picture = cv2.vconcat([sign(MARKUP), sign("GATE 12")])
    page.goto(server.url)
    choose(page, f"{MARKUP}.JPG", jpeg(picture))
    expect(page.locator(LINES)).to_have_text([MARKUP, "GATE 12"])
    expect(page.locator("b")).to_have_count(0)
    click_on(page, page.locator("polygon").last)
    expect(page.locator("#hint")).to_have_text("Following line 2.")
    expect(page.locator("polygon")).to_have_count(1)
    page.keyboard.press("Escape")
    expect(page.locator("polygon")).to_have_count(2)

    crop = page.locator("#tracks img").first.bounding_box()
    drag(page, (crop["x"] + 5, crop["y"] + 5), (crop["x"] + 25, crop["y"] + 5))
    expect(page.locator("#hint")).to_have_text("Following line 1.")
    expect(page.locator(LINES)).to_have_text([MARKUP, "GATE 12"])

    choose(page, "notes.mp4", b"some notes")
    expect(page.locator("#problem")).to_contain_text("notes.mp4: it is not video")


def test_a_picture_is_shown_as_the_engine_saw_it_and_can_be_swiped(server, page):
    picture, file = Image.fromarray(sign("GATE 12")), io.BytesIO()
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    picture.rotate(90, expand=True).save(file, "TIFF", exif=exif)
    page.goto(server.url)
    choose(page, "scan.tif", file.getvalue())
    expect(page.locator(LINES)).to_have_text(["GATE 12"])
    expect(page.locator("#canvas")).to_have_attribute("width", str(picture.width))
    box = eventually(page.locator("polygon").bounding_box)
    middle = box["y"] + box["height"] / 2
    drag(page, (box["x"] + 5, middle), (box["x"] + box["width"] - 5, middle))
    expect(page.locator("#hint")).to_have_text("Following line 1.")


def webm_without_duration():
    file = io.BytesIO()
    with av.open(file, "w", format="webm", container_options={"live": "1"}) as output:
        stream = output.add_stream("libvpx", 25, options={"deadline": "realtime"})
        stream.width, stream.height = SIZE
        for picture in [*SIGNS, None]:
            frame = None if picture is None else av.VideoFrame.from_ndarray(picture, "rgb24")
            output.mux(stream.encode(frame))
    return file.getvalue()


AWKWARD = {
    "late.mp4": lambda: encode(SIGNS, "mp4", output_ts_offset="1.4"),
    "late.mkv": lambda: encode(SIGNS, "matroska", output_ts_offset="1.4"),
    "endless.webm": webm_without_duration,
    "unplayable.ts": lambda: encode(SIGNS),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_a_line_and_the_seek_bar_lead_to_the_right_frame(server, page, name):
    page.goto(server.url)
    choose(page, name, AWKWARD[name]())
    expect(page.locator("#status")).to_contain_text("done · 60 frames")
    eventually(lambda: shows_sign(page, TEXTS[0]))
    for text in reversed(TEXTS):
        page.locator(LINES, has_text=text).click()
        expect(page.locator("#hint")).to_have_text(f"Following line {TEXTS.index(text) + 1}.")
        eventually(lambda text=text: shows_sign(page, text))
    page.locator("#seek").fill("2.3")
    expect(page.locator("#clock")).to_have_text("0:02.3 / 0:02.4")
    eventually(lambda: shows_sign(page, TEXTS[2]))


def test_outlines_keep_step_with_a_video_that_starts_late(server, page):
    page.goto(server.url)
    choose(page, "late.mkv", AWKWARD["late.mkv"]())
    expect(page.locator("#status")).to_contain_text("done")
    page.locator(LINES, has_text=TEXTS[1]).click()
    expect(page.locator("#hint")).to_have_text("Following line 2.")
    page.click("#play")
    expect(page.locator("#hint")).to_have_text("Line 2 is not on this frame.")
    assert shows_sign(page, TEXTS[2])


def subtitled(text):
    picture = Image.new("RGB", (640, 360), (50, 70, 90))
    ImageDraw.Draw(picture).text((320, 325), text, "white", ImageFont.load_default(24), "mm")
    return np.asarray(picture)


def test_downloads_are_what_the_command_writes(server, page, tmp_path):
    cues = "Where is the last ferry?", "It has already left.", "Then we will have to walk."
    video = encode([subtitled(cue) for cue in cues for _ in range(10)], "mp4", rate=5)
    page.goto(server.url)
    choose(page, "signs.mp4", video)
    expect(page.locator("#status")).to_contain_text("done")
    events = list(server.client.track(io.BytesIO(video), Options(read=True)))
    for extension in "csv", "md", "vtt", "srt", "ass":
        save(events, path := tmp_path / f"signs.{extension}", source="signs.mp4")
        assert cues[1] in path.read_text()
        assert download(page, extension) == (path.name, path.read_bytes().decode())


def test_a_download_during_analysis_says_that_it_is_partial(server, page):
    page.goto(server.url)
    choose(page, "long.ts", clip(frames=100, texts=("GATE 12", "EXIT 7") * 5) * 80)
    expect(page.locator(LINES).first).to_have_text("GATE 12")
    expect(page.locator("#download")).to_have_text("Download so far")
    name, text = download(page, "csv")
    assert name == "long.partial.csv" and "GATE 12" in text
    expect(page.locator("#notice")).to_contain_text("The download is partial")
    assert download_rows(page)[-1]["complete"] is False


def only_sees_the_top(page):
    """Mask half of each analysis but a gesture's, so that there is a line to find by pointing."""
    page.add_init_script("""{
        const selection = { masks: [{ left: 0, top: 0.5, right: 1, bottom: 1, relative: true }] };
        const masked = (options) => (options.gesture ? options : { ...options, selection });
        const stringify = JSON.stringify;
        JSON.stringify = (value) =>
            stringify(
                value?.config ? { config: { options: masked(value.config.options) } }
                : value?.crops ? masked(value) : value
            );
    }""")


@pytest.mark.parametrize("name", ["two.mp4", "two.jpg"])
def test_a_line_that_is_found_by_pointing_joins_the_others(server, page, name):
    picture = cv2.vconcat([sign("GATE 12"), sign("EXIT 7")])
    only_sees_the_top(page)
    page.goto(server.url)
    choose(page, name, jpeg(picture) if name == "two.jpg" else encode([picture] * 20, "mp4"))
    expect(page.locator("#status")).to_contain_text("done")
    expect(page.locator(LINES)).to_have_text(["GATE 12"])
    click_on(page, page.locator("#outlines"), across=0.45, down=0.72)
    expect(page.locator("#hint")).to_have_text("Following line 2.")
    page.click("#show-all")
    expect(page.locator(LINES)).to_have_text(["GATE 12", "EXIT 7"])
    expect(page.locator("polygon")).to_have_count(2)
    expect(page.locator("#download")).to_have_text("Download")
    assert sorted(row["text"] for row in download_rows(page, "csv")) == ["EXIT 7", "GATE 12"]
    if name == "two.mp4":
        rows = download_rows(page)
        frames = [row for row in rows if row["type"] == "frame"]
        assert [[line["track_id"] for line in row["lines"]] for row in frames] == [[1, 2]] * 20
        assert {row["track_id"] for row in rows[: rows.index(frames[0])]} == {1, 2}
        assert rows[-1]["complete"] and "EXIT 7" in download(page, "md")[1]


def test_a_line_that_is_pointed_at_again_further_back_is_listed_once(server, page):
    picture = cv2.vconcat([sign("GATE 12"), sign("EXIT 7")])
    only_sees_the_top(page)
    page.goto(server.url)
    choose(page, "two.mp4", encode([picture] * 30, "mp4", rate=5))
    expect(page.locator("#status")).to_contain_text("done")
    for time, start in ("5", "0:0[45]"), ("0", "0:00"):
        page.locator("#seek").fill(time)
        eventually(lambda: not page.evaluate("video.seeking"))
        expect(page.locator("polygon")).to_have_count(1)
        page.mouse.click(*on_picture(page, 100, 260))
        expect(page.locator("#tracks small").nth(1)).to_have_text(re.compile(f"#2 · {start}.. – "))
        expect(page.locator("#download")).to_have_text("Download")
    expect(page.locator(LINES)).to_have_text(["GATE 12", "EXIT 7"])
    expect(page.locator("#hint")).to_have_text("Following line 2.")
    rows = download_rows(page)
    frames = [row for row in rows if row["type"] == "frame"]
    assert [[line["track_id"] for line in row["lines"]] for row in frames] == [[1, 2]] * 30
    assert [row["start"] for row in rows if row["type"] in ("start", "track")] == [0] * 4


def test_a_clicked_line_is_shown_however_far_down_the_list_it_is(server, page):
    """Reading so many lines would take long, so the server's answer is multiplied."""
    page.add_init_script("""{
        const json = Response.prototype.json;
        Response.prototype.json = async function () {
            const answer = await json.call(this);
            const filler = { text: "filler", polygon: [[0, 0], [9, 0], [9, 9], [0, 9]] };
            answer.row?.lines.unshift(...Array(250).fill(filler));
            return answer;
        };
    }""")
    page.goto(server.url)
    choose(page, "many.jpg", jpeg(sign()))
    expect(page.locator(LINES)).to_have_count(200)
    click_on(page, page.locator("polygon").last)
    expect(page.locator(LINES, has_text="GATE 12")).to_be_in_viewport()


def test_a_phrase_across_two_rows_is_found_and_lines_are_redacted(server, page):
    picture = np.full((360, 640, 3), 235, np.uint8)
    for text, origin in (
        ("EXIT 7", (30, 50)),
        ("We must hurry", (190, 285)),
        ("or miss it", (230, 325)),
    ):
        cv2.putText(picture, text, origin, cv2.FONT_HERSHEY_SIMPLEX, 1.1, (20, 20, 20), 2)

    def covered(choice):
        name, copy = download_bytes(page, choice)
        assert name == "cue.redacted.mp4"
        frames = [frame.bgr() for frame in decode(copy)]
        places = np.s_[30:48, 35:110], np.s_[268:283, 200:400], np.s_[308:323, 240:360]
        return [all(frame[place].std() < 12 for frame in frames) for place in places]

    page.goto(server.url)
    choose(page, "cue.mov", encode([picture] * 10, "mov", rate=5))
    expect(page.locator("#status")).to_contain_text("done")
    page.fill("#search", "hurry, or miss")
    expect(page.locator(LINES)).to_have_text(["We must hurry", "or miss it"])
    assert covered("fill") == [False, True, True]
    page.fill("#search", "")
    page.get_by_label("Redact EXIT 7").check()
    expect(page.locator("#count")).to_have_text("3 lines · 1 ticked")
    assert covered("erase") == [True, False, False]


@pytest.mark.parametrize(("name", "kind"), [("a.gif", "GIF"), ("a", "JPEG"), ("b", "TIFF")])
def test_a_still_is_known_by_what_it_holds(server, page, name, kind):
    Image.fromarray(sign("GATE 12")).save(file := io.BytesIO(), kind)
    page.goto(server.url)
    choose(page, name, file.getvalue())
    expect(page.locator("#status")).to_have_text(f"{name} · done")
    expect(page.locator(LINES)).to_have_text(["GATE 12"])
    expect(page.locator("#player")).to_be_hidden()
    assert shows_sign(page, "GATE 12")


def test_search_ignores_accents_and_is_not_kept_for_the_next_file(server, page):
    page.goto(server.url)
    picture = Image.fromarray(sign(""))
    ImageDraw.Draw(picture).text((40, 60), "MAREE HAUTE", "black", ImageFont.load_default(36))
    ImageDraw.Draw(picture).line((123, 66, 130, 59), "black", 3)
    picture.save(file := io.BytesIO(), "PNG")
    choose(page, "tide.png", file.getvalue())
    expect(page.locator(LINES)).to_have_text(["MARÉE HAUTE"])
    for query, hits in ("low", 0), ("maree", 1), ("?", 0), ("Marée-haute", 1):
        page.fill("#search", query)
        expect(page.locator("#count")).to_have_text(f"{hits} of 1 line")

    files = page.evaluate_handle(
        """(bytes) => {
            const data = new DataTransfer();
            for (const name of ["a.jpg", "b.jpg"]) {
                data.items.add(new File([Uint8Array.from(bytes)], name));
            }
            return data;
        }""",
        list(jpeg(sign(""))),
    )
    page.dispatch_event("body", "drop", {"dataTransfer": files})
    expect(page.locator("#count")).to_have_text("No text found.")
    expect(page.locator("#search")).to_have_value("")
    expect(page.locator("#notice")).to_contain_text("a.jpg was opened, and 1 other left out")
