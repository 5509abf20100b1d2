"""Families of drawn displays."""

import cv2
import numpy as np

from tests.engine.fields.displays import LEFT, RATE, Drums, Segments, blank, changes, printed
from tests.engine.tracking.clips import noisy
from tests.engine.tracking.families import family


def numbers(draw, count, form="{:.1f}", scale=10):
    """Each differs from the one before, most often in its last digit alone."""
    steps = [draw.between(120, 900), *(draw.between(1, 4) for _ in range(count - 1))]
    return [form.format(number / scale) for number in np.cumsum(steps)]


def shown_in_turn(draw, values, show):
    """The pictures, and the changes that they should give."""
    pictures, expected = [], []
    for value in values:
        expected.append((len(pictures), value))
        pictures += [show(value)] * draw.between(14, 20)
    return pictures, expected


def check(found, expected, frames=0):
    assert [value for _, value in found] == [value for _, value in expected], (found, expected)
    late = [abs(a - b) for (a, _), (b, _) in zip(found, expected, strict=True)]
    assert max(late) <= frames, (found, expected)


@family(least=6, of=8)
def test_segment_displays_change_on_their_exact_frames(draw):
    pictures, expected = shown_in_turn(draw, numbers(draw, 3), Segments(draw))
    grainy = [noisy(picture, 3, seed) for seed, picture in enumerate(pictures)]
    check(changes(grainy, r"-?\d+\.\d"), expected)


@family(least=8, of=8)
def test_a_thin_one_before_a_point_is_never_lost(draw):
    values = [f"{draw.between(2, 9)}1.{tenth}" for tenth in draw.rng.permutation(10)[:3]]
    pictures, _ = shown_in_turn(draw, values, Segments(draw))
    assert {value for _, value in changes(pictures, r"\d+\.\d")} <= {*values, None}


@family(least=7, of=8)
def test_a_flickering_display_does_not_flap(draw):
    display = Segments(draw, is_led=True)
    pictures, expected = shown_in_turn(draw, numbers(draw, 3, "{:.0f}", 0.1 + 1e-3), display)
    rows, columns = np.mgrid[:96, :256]
    digits = (columns - LEFT + 0.15 * display.height) // (0.85 * display.height)
    # All at once, digit by digit, or in the bands of a rolling shutter.
    phase, beat = draw.pick(0 * rows, digits / 4, rows / 40), draw.pick(0.23, 0.31, 0.44)
    lit = (((phase + n * beat) % 1 < 0.6)[..., None] for n in range(len(pictures)))
    dark = blank(display.paper)
    flickering = [np.where(on, picture, dark) for on, picture in zip(lit, pictures, strict=True)]
    check(changes(flickering, r"\d+"), expected, frames=3)


@family(least=5, of=6)
def test_a_drum_counter_gives_no_value_between_two(draw):
    drums, first = Drums(draw), draw.between(100, 9000) * 10 + draw.pick(3, 8, 9)
    counts = [first] * 14
    for count in first, first + 1:
        counts += [*np.linspace(count, count + 1, 9)[1:], *[count + 1] * 12]
    expected = [(frame, f"{first + step:05}") for step, frame in enumerate([0, 20, 40])]
    check(changes([drums(count) for count in counts], r"\d{5}"), expected, frames=3)


@family(least=5, of=6)
def test_a_blend_of_two_values_is_no_value(draw):
    pictures, expected = shown_in_turn(draw, numbers(draw, 3), draw.pick(printed, Segments(draw)))
    slow = [np.mean(pictures[max(n - 4, 0) : n + 1], 0) for n in range(len(pictures))]
    check(changes([p.astype(np.uint8) for p in slow], r"\d+\.\d"), expected, frames=4)


@family(least=5, of=6)
def test_a_stopwatch_gives_every_tenth_of_a_second(draw):
    first = draw.between(200, 590)
    values = [f"{(first - n * 10 // RATE) / 10:.1f}" for n in range(30)]
    expected = [(values.index(value), value) for value in dict.fromkeys(values)]
    pictures = [printed(value) for value in values]
    for n, picture in enumerate(pictures):  # something moves beside it
        picture[n : n + 30, :20] = 70
    check(changes(pictures, r"\d+\.\d"), expected)


@family(least=5, of=6)
def test_a_labelled_value_is_followed_as_the_camera_sways(draw):
    def show(value):
        return cv2.max(printed(f"Flow {value} l/s", 36, 60, 22), printed("Pump B", 36, 32, 16))

    pictures, expected = shown_in_turn(draw, numbers(draw, 3), show)
    speed, tilt = draw.pick(0.15, 0.3), draw.between(-6, 6)
    swaying = []
    for n, picture in enumerate(pictures):
        matrix = cv2.getRotationMatrix2D((128, 48), tilt, 1)
        matrix[:, 2] += 10 * np.sin(n * speed), 6 * np.cos(n * speed * 0.7)
        swaying.append(cv2.warpAffine(picture, matrix, (256, 96), borderValue=(20, 20, 20)))
    check(changes(swaying, r"\d+\.\d"), expected)
