"""For each stage, a picture that comes out right with it and wrong without it."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from linetrail.detection import Detector
from linetrail.detection.stages import ARRANGEMENTS, Stages
from linetrail.reading.stills import still_detector
from linetrail_training.synthesis.hard_cases import bays
from tests.engine.detection.drawing import INK, are_found, blank, find, models, stamp, write


def needs(stage, picture, expected, method="auto", overlap=0.55):
    without = replace(ARRANGEMENTS[method], **{stage: False})
    assert are_found(find(picture, method), expected, overlap)
    assert not are_found(find(picture, method, without), expected, overlap)


def red_on_green():
    picture = blank(colour=(0, 130, 0))
    return picture, [write(picture, "RIVER TICKET", 150, 150, 52, colour=(0, 0, 255))]


def test_the_text_map_points_at_text_that_the_fourier_mask_cannot_see():
    needs("text_map", *red_on_green())


def test_colour_channels_hold_characters_that_grey_does_not():
    needs("colour", *red_on_green(), method="paths")


def test_colour_characters_outline_a_digit_that_grey_cannot_see():
    picture = blank(colour=(0, 130, 0))
    needs("colour", picture, [write(picture, "1", 300, 150, 60, colour=(0, 0, 255))], overlap=0.6)


@pytest.mark.parametrize("method", ["auto", "skeleton"])
@pytest.mark.parametrize("seed", [1, 5])
def test_the_hmm_refuses_a_row_of_windows_or_railings(method, seed):
    picture = blank(400, 180)
    stamp(picture, bays(np.random.default_rng(seed)).ink, 20, 50)
    needs("hmm", picture, [], method)


def test_mser_gives_a_narrow_digit_its_true_width():
    picture = blank()
    needs("characters", picture, [write(picture, "1", 300, 150, 60)], overlap=0.6)


def test_skeleton_pieces_carry_text_too_blurred_for_characters():
    picture = blank()
    truth = write(picture, "Harbour market", 100, 150, 30)
    needs("pieces", cv2.GaussianBlur(picture, (0, 0), 3), [truth])


def test_repetition_tells_a_chain_from_a_line():
    picture = blank(400, 140)
    for x in range(30, 370, 14):
        cv2.ellipse(picture, (x, 70), (6, 14), 0, 0, 360, INK, 2)
    needs("repetition", picture, [])


def test_the_second_look_regrows_an_end_that_the_first_cut_off():
    picture = blank()
    end = write(picture, "Harbour market", 100, 150).bounds[2]
    cut = Detector(models()).pieces(picture[:, : int(end) - 35], [1.0])
    (with_it,), (without,) = (
        Detector(models(), stages=Stages(second_look=on)).lines(picture, cut).lines
        for on in (True, False)
    )
    assert with_it.ribbon.shape.bounds[2] > end - 3
    assert without.ribbon.shape.bounds[2] < end - 25


@pytest.mark.parametrize("character", ["K", "X"])
def test_the_hmm_does_not_take_a_lone_letter_for_a_pictogram(character):
    picture = blank(160, 128)
    truth = write(picture, character, 60, 40, 20)
    assert are_found(find(picture), [truth], overlap=0.4)


def scribble(rng):
    """Strokes of a word's size that spell nothing."""
    picture = blank(240, 120)
    for x in range(70, 70 + 18 * rng.integers(2, 6), 18):
        points = rng.integers((x, 48), (x + 14, 70), (4, 2))
        cv2.polylines(picture, [points], False, INK, 2, cv2.LINE_AA)
    return picture


def test_the_reader_refuses_scribbles_that_the_other_stages_pass():
    pictures = [scribble(np.random.default_rng(seed)) for seed in range(40)]
    detectors = Detector(models()), still_detector(models())
    without, with_it = (sum(len(d.detect(p).lines) for p in pictures) for d in detectors)
    assert with_it < 0.8 * without
