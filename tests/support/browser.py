"""What a user does in the viewer."""

import base64
import csv
import io
import json

import cv2
import numpy as np

from tests.support.clips import sign
from tests.support.programs import eventually

LINES = "#tracks button span"
PHONE = {"viewport": {"width": 390, "height": 760}, "has_touch": True, "is_mobile": True}


def choose(page, name, data):
    page.set_input_files("#file", {"name": name, "mimeType": "", "buffer": data})


def click_on(page, locator, across=0.5, down=0.5):
    """The outlines move all the time, so aim the mouse at where one is."""
    box = eventually(locator.bounding_box)
    page.mouse.click(box["x"] + across * box["width"], box["y"] + down * box["height"])


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def on_picture(page, x, y):
    """Where a pixel of the frame is on the screen."""
    script = """(svg, [x, y]) => {
        const point = new DOMPoint(x, y).matrixTransform(svg.getScreenCTM());
        return [point.x, point.y];
    }"""
    return page.locator("#outlines").evaluate(script, [x, y])


def start_download(page, choice):
    page.click("#download")
    page.click(f"#formats [value={choice}]")


def download_bytes(page, choice):
    """The file's name and its bytes."""
    with page.expect_download() as started:
        start_download(page, choice)
    return started.value.suggested_filename, started.value.path().read_bytes()


def download(page, extension):
    """The file's name and its text."""
    name, data = download_bytes(page, extension)
    return name, data.decode()


def download_rows(page, extension="jsonl"):
    text = download(page, extension)[1]
    if extension == "csv":
        return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))
    return list(map(json.loads, text.splitlines()))


def shows_sign(page, text):
    """Whether the pixels of the video or picture that is on show are those of this sign."""
    url = page.evaluate("""() => {
        const shown = document.querySelector("#stage :is(video, canvas):not([hidden])");
        const copy = Object.assign(document.createElement("canvas"), { width: 320, height: 180 });
        if (shown) copy.getContext("2d").drawImage(shown, 0, 0, 320, 180);
        return copy.toDataURL();
    }""")
    png = np.frombuffer(base64.b64decode(url.partition(",")[2]), np.uint8)
    return (cv2.absdiff(cv2.imdecode(png, cv2.IMREAD_COLOR), sign(text)) > 100).mean() < 0.001
