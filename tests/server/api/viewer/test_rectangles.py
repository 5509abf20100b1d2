"""Rectangles drawn in the viewer, whose settings must work when they are pasted."""

import shlex
import tomllib

import cv2
import pytest
from playwright.sync_api import expect

from linetrail.options import Field, Region
from linetrail_server.settings.tables import CameraSettings
from tests.support.browser import choose, drag, on_picture
from tests.support.clips import encode, sign


def draw(page, start, end):
    page.click("#draw")
    expect(page.locator("#reading")).to_contain_text("Drag across")
    drag(page, on_picture(page, *start), on_picture(page, *end))


def test_a_field_on_a_camera_shows_its_value_and_its_line_of_the_table(site, page):
    def pasted():
        table = tomllib.loads(f'url = "rtsp://127.0.0.1/"\n{page.input_value("#setting")}')
        return CameraSettings(**table).options

    page.goto(f"{site.url}/?camera=gate")
    draw(page, (224, 108), (32, 54))
    expect(page.locator("#reading")).to_have_text("Value: GATE 12")
    page.fill("[name=label]", "gate.number")
    page.fill("[name=pattern]", "(")
    expect(page.locator("#reading")).to_contain_text("pattern")
    page.fill("[name=pattern]", pattern := r"GATE'? \d+")
    expect(page.locator("#reading")).to_have_text("Value: GATE 12")
    [field] = pasted().fields
    assert (field.name, field.pattern) == ("gate.number", pattern)
    assert field.region.in_pixels(320, 180) == pytest.approx((32, 54, 224, 108), abs=1)

    page.select_option("[name=use]", "mask")
    expect(page.locator("#reading")).to_have_text("Leaves out: GATE 12")
    assert pasted().selection.masks == (field.region,)


def test_a_rectangle_on_a_video_follows_it_and_gives_options_for_the_command(server, page):
    pictures = [cv2.vconcat([sign("GATE 12"), sign(text)]) for text in ("34.5", "67.8")]
    page.goto(server.url)
    choose(page, "meter.mp4", encode([pictures[0]] * 5 + [pictures[1]] * 5, "mp4", rate=5))
    expect(page.locator("#status")).to_contain_text("done")
    draw(page, (20, 230), (400, 290))  # past the picture's edge
    page.fill("[name=pattern]", pattern := r"\d+\.\d")
    expect(page.locator("#reading")).to_have_text("Value: 34.5")
    page.locator("#seek").fill("1.5")
    expect(page.locator("#reading")).to_have_text("Value: 67.8")
    option, value = shlex.split(page.input_value("#setting"))
    field = Field.parse(value)
    assert (option, field.pattern, field.region.right) == ("--field", pattern, 1)

    page.select_option("[name=use]", "region")
    page.fill("[name=edges]", "0,0,100%,50%")
    expect(page.locator("#reading")).to_have_text("Keeps: GATE 12")
    page.click("#copy")
    page.press("#search", "Control+V")
    option, value = page.input_value("#search").split()
    assert (option, Region.parse(value)) == ("--region", Region(0, 0, 1, 0.5, True))
    page.fill("[name=edges]", "50%,0,10%,50%")
    expect(page.locator("#copy")).to_be_disabled()
