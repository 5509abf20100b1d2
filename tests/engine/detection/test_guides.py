import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linetrail.detection import Detector, Piece, detector
from linetrail.detection.graph import Graph, solve
from linetrail.detection.guides import LIFETIME, Tracklets
from linetrail.detection.regions import COLOURS
from linetrail.detection.stages import Stages
from tests.engine.detection.drawing import PAPER, are_found, blank, models, write

SHIFT = np.array([[1.0, 0, 13], [0, 1, 7], [0, 0, 1]])


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.booleans(), min_size=1, max_size=12), st.integers(0, 2**32), st.booleans())
def test_collapsing_and_expanding_keeps_a_path_and_its_cost(in_run, seed, leftwards):
    rng, count = np.random.default_rng(seed), len(in_run) + 1
    order, heading = rng.permutation(count), np.array([-1.0 if leftwards else 1.0, 0])
    pairs, link_costs = np.c_[order[:-1], order[1:]], rng.uniform(-3, 0, count - 1)
    links, runs = 2 * pairs + (1, 0), np.array(in_run)
    vertices = (
        rng.uniform(-3, -1.5, count),
        np.outer(np.argsort(order), heading),
        np.tile(heading, (count, 1)),
    )
    (whole,) = solve(Graph(*vertices, links, link_costs, 1.0))

    tracklets = Tracklets.of(count, pairs[runs], link_costs[runs])
    reduced = tracklets.collapse(Graph(*vertices, tracklets.exposed(links), link_costs[~runs], 1.0))
    (path,) = map(tracklets.expand, solve(reduced))
    assert len(reduced.costs) == count - runs.sum()
    assert path.vertices == whole.vertices == order.tolist()
    assert path.link_costs == pytest.approx(whole.link_costs)
    assert path.cost == pytest.approx(whole.cost)


def sign(text="GATE 25 SHUTS AT TEN", x=60, y=150):
    picture = blank()
    return picture, write(picture, text, x, y, 44)


def guided(picture, time=0.04, move=None):
    detector = Detector(models())
    guides = detector.detect(sign()[0]).lines
    return detector.detect(picture, [g if move is None else g.moved(move) for g in guides], time)


def grey_characters(findings):
    """The dark characters on the paths of the grey channel, from the left."""
    table = type(findings.lines[0].vertices).concatenate([line.vertices for line in findings.lines])
    rows = np.flatnonzero(table.on_path & (table.layers == 1))
    return table.take(rows[np.argsort(table.centres[rows, 0])])


def test_channel_guides_shrink_the_graph_and_keep_the_line():
    picture, truth = sign()
    alone, helped = (Detector(models(), guides=g).detect(picture) for g in ("none", "channel"))
    assert alone.graph.reduced_vertices == alone.graph.vertices
    assert helped.graph.reduced_vertices < 0.43 * helped.graph.vertices
    assert helped.graph.reduced_edges < 0.34 * helped.graph.edges
    assert helped.graph.cnn_patches < alone.graph.cnn_patches / 2
    assert are_found([line.ribbon.shape for line in helped.lines], [truth])


def test_frame_guides_spare_the_network_when_the_line_has_only_moved():
    picture, truth = sign(x=73, y=157)
    first, second = Detector(models()).detect(picture), guided(picture, move=SHIFT)
    assert second.graph.cnn_patches < first.graph.cnn_patches / 2
    assert second.graph.reduced_vertices < 0.6 * first.graph.reduced_vertices
    assert are_found([line.ribbon.shape for line in second.lines], [truth])


def test_a_changed_middle_character_breaks_the_tracklet_and_is_scored_afresh():
    same, changed = guided(sign()[0]), guided(sign("GATE 27 SHUTS AT TEN")[0])
    assert changed.graph.reduced_edges > same.graph.reduced_edges  # links around it are judged anew
    assert not grey_characters(same).scored_at.any()
    assert np.flatnonzero(grey_characters(changed).scored_at).tolist() == [5]


def test_an_erased_middle_word_breaks_the_tracklet_and_the_line():
    picture, _ = sign()
    centres = grey_characters(guided(picture)).centres[:, 0]
    left, right = (int(centres[n : n + 2].mean()) for n in (5, 10))
    picture[:, left:right] = PAPER
    erased = guided(picture)
    before, after = (line.ribbon.shape.bounds for line in erased.lines)
    assert before[2] < left + 10
    assert after[0] > right - 10
    kept = grey_characters(erased)
    assert (kept.scored_at == 0).sum() >= 6  # the words that are left still inherit
    assert np.isinf(kept.next_costs[5])


@pytest.fixture
def colour_columns(monkeypatch):
    """The width of each sheet that is searched for regions in colour."""
    widths, real = [], detector.find_regions

    def find_regions(sheet, channels):
        widths.extend([sheet.pixels.shape[1]] * (channels == COLOURS))
        return real(sheet, channels)

    monkeypatch.setattr(detector, "find_regions", find_regions)
    return widths


def test_an_unchanged_line_keeps_its_colour_characters_without_a_search(colour_columns):
    [line] = guided(sign(x=73, y=157)[0], move=SHIFT).lines
    assert len(colour_columns) == 1
    assert set(line.vertices.layers[line.vertices.on_path]) >= {1, 3, 5, 7}


def test_other_words_in_the_same_place_are_searched_in_colour(colour_columns):
    guided(sign("Boarding from pier nine")[0])
    assert colour_columns[1] > 0


def test_inherited_scores_expire():
    late = guided(sign()[0], time=LIFETIME + 0.01)
    assert late.graph == Detector(models()).detect(sign()[0]).graph


def test_lines_that_overlap_do_not_multiply_their_guides():
    picture, _ = sign()
    finder = Detector(models(), stages=Stages(second_look=False, junctions=True))
    (line,) = guides = finder.detect(picture).lines
    pieces = [Piece(line.ribbon.padded(0, across), 0.95) for across in (0, 0.05)]
    for frame in range(6):
        guides = finder.lines(picture, pieces, guides, frame / 25).lines
    assert len(guides) == 2
    assert sum(len(guide.vertices) for guide in guides) < 8 * len(line.vertices)
