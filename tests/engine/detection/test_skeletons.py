import cv2
import numpy as np
import pytest
import shapely.affinity

from linetrail.detection.fourier_mask import differences, text_levels
from linetrail.detection.fourier_pieces import bends, fourier_pieces
from linetrail.detection.graph import join_ends
from linetrail.detection.piece_paths import junction_graph
from linetrail.detection.pieces import Piece
from linetrail.detection.skeletons import branches
from linetrail.geometry.ribbon import Ribbon
from tests.engine.detection.drawing import are_found, blank, find, write


def fourier_mask(grey):
    level = next(differences(grey))
    return level > text_levels(level)[:2][-1]


def strokes(*segments):
    mask = np.zeros((200, 300), np.uint8)
    for start, end in segments:
        cv2.line(mask, start, end, 1, 11)
    return mask


def test_a_long_branch_cuts_the_skeleton_and_a_spur_does_not():
    bar = (20, 40), (280, 40)
    assert len(branches(strokes(bar, ((150, 40), (150, 65))))) == 1
    assert len(branches(strokes(bar, ((150, 40), (150, 160))))) == 3


def test_a_bent_blob_gives_a_ribbon_of_its_own_width():
    mask = cv2.ellipse(np.zeros((200, 300), np.uint8), (150, 150), (100, 100), 0, 200, 340, 1, 20)
    (ribbon,) = bends(mask, cell=2.0)
    assert ribbon.thickness == pytest.approx(40, rel=0.15)
    assert np.hypot(*(ribbon.centre - 300).T) == pytest.approx(200, abs=6)


@pytest.mark.parametrize(
    ("scores", "joined"), [((0.9, 0.8, 0.5), [0, 1]), ((0.9, 0.5, 0.8), [0, 2])]
)
def test_the_two_best_branches_join_at_a_junction(scores, joined):
    arms = [[(0, 100), (98, 100)], [(102, 98), (190, 50)], [(102, 102), (190, 150)]]
    pieces = [
        Piece(Ribbon.around(np.array(a, float), 16), s) for a, s in zip(arms, scores, strict=True)
    ]
    assert [path.vertices for path in join_ends(junction_graph(pieces))] == [
        joined,
        [3 - joined[1]],
    ]


def test_the_fourier_mask_covers_text_and_leaves_faint_noise():
    grain = np.random.default_rng(0).integers(0, 6, (360, 640), np.uint8)
    picture = blank()
    assert not fourier_mask(picture[..., 0] + grain).any()
    x0, y0, x1, y1 = map(int, write(picture, "HARBOUR MARKET", 100, 150, 24).bounds)
    mask = fourier_mask(picture[..., 0] + grain)
    assert mask[y0:y1, x0:x1].mean() > 0.85
    assert mask.sum() < 1.6 * (x1 - x0) * (y1 - y0)


@pytest.mark.parametrize(("size", "degrees"), [(16, 0), (40, 35), (110, -15), (40, 90)])
def test_the_masks_find_one_line_at_any_size_and_angle(size, degrees):
    picture = blank(700, 700)
    box = write(picture, "HARBOUR", 350 - 5 * size // 2, 350 - size // 2, size)
    turn = cv2.getRotationMatrix2D((350, 350), degrees, 1)
    turned = cv2.warpAffine(picture, turn, (700, 700), borderMode=cv2.BORDER_REPLICATE)
    truth = shapely.affinity.rotate(box, -degrees, (350, 350))
    assert len(fourier_pieces(turned, 1.0)) > 1
    assert are_found(find(turned, "skeleton"), [truth], overlap=0.6)


@pytest.mark.parametrize("degrees", range(0, 180, 15))
def test_a_bar_thins_to_its_whole_axis_at_any_angle(degrees):
    bar = cv2.boxPoints(((100, 100), (150, 9), degrees)).round().astype(np.int32)
    (axis,) = branches(cv2.fillPoly(np.zeros((200, 200), np.uint8), [bar], 1))
    assert np.hypot(*(axis[-1] - axis[0])) == pytest.approx(145, abs=8)
