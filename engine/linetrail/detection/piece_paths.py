"""Two ways to make lines of skeleton pieces: cheapest paths, and the paper's junction rule."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from linetrail.detection.curves import join
from linetrail.detection.graph import Graph, Path
from linetrail.detection.links import piece_ends, piece_link_features, piece_links
from linetrail.detection.pieces import Piece
from linetrail.geometry import Array
from linetrail.models.classifier import Classifier, logit

START_COST = 0.75  # so a piece that scores under 0.68 lives only as part of a longer line
JUNCTION_REACH = 0.1  # of a piece's length (Sain 3.1.2), or its thickness if that is more


def graph_of(pieces: Sequence[Piece], links: Array, link_costs: Array) -> Graph:
    tips = piece_ends(pieces)[0]
    costs = -logit(np.array([piece.score for piece in pieces]))
    return Graph(
        costs, (tips[::2] + tips[1::2]) / 2, tips[1::2] - tips[::2], links, link_costs, START_COST
    )


def piece_graph(image: Array, pieces: Sequence[Piece], judge: Classifier) -> Graph:
    links = piece_links(pieces)
    if not len(links):
        return graph_of(pieces, links, np.zeros(0))
    # A link spares a start, so it is charged one: it should be taken only when it is likely.
    return graph_of(
        pieces, links, START_COST - judge.logits(piece_link_features(image, pieces, links))
    )


def junction_graph(pieces: Sequence[Piece]) -> Graph:
    """Links between ends that meet, cheapest for the two best-scoring branches (Sain 3.2.2)."""
    tips, _, sizes = piece_ends(pieces)
    links = piece_links(pieces)
    lengths = np.array([piece.ribbon.length for piece in pieces])[links // 2]
    reach = np.maximum(JUNCTION_REACH * lengths, sizes[links]).max(1)
    links = links[np.hypot(*(tips[links[:, 0]] - tips[links[:, 1]]).T) < reach]
    return graph_of(pieces, links, -np.array([piece.score for piece in pieces])[links // 2].sum(1))


def piece_of(path: Path, pieces: Sequence[Piece]) -> Piece:
    """The path as one piece, scored by its parts in proportion to their lengths."""
    parts = [pieces[vertex] for vertex in path.vertices]
    ribbons = [
        p.ribbon.reversed() if end % 2 else p.ribbon
        for p, end in zip(parts, path.entries, strict=True)
    ]
    length = sum(part.ribbon.length for part in parts)
    score = sum(part.score * part.ribbon.length for part in parts) / length
    return Piece(join(ribbons).from_left_or_top(), float(score))
