"""Stages 2, 4 and 5 for some channels of a sheet: score regions, link them, and solve."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from linetrail.detection.characters import Characters
from linetrail.detection.graph import Graph, Path, solve
from linetrail.detection.guides import Tracklets, inherit, inherited_links
from linetrail.detection.links import character_link_features, character_links, dot, near_pairs
from linetrail.detection.regions import Regions
from linetrail.detection.stopwatch import Stopwatch
from linetrail.events import GraphCounts
from linetrail.geometry import Array
from linetrail.geometry.ribbon import unit
from linetrail.models import Models
from linetrail.models.classifier import LOGIT_LIMIT

LEAST_LOGIT = -1.0  # a less likely region is not worth a vertex
START_COST = 1.5
SAME_INK = 0.6  # of the smaller box, shared by two regions of one layer
ASPECT_PENALTY = 2.0  # logits; touching characters yield to the single ones (Wang, equation 3.2)
PATCH_BATCH = 256  # keeps the network's buffers small


@dataclass(frozen=True)
class Guide:
    characters: Characters
    across_layers: bool  # whether any layer may inherit from it, or only the same one


@dataclass(frozen=True)
class CharacterPaths:
    """`table` begins with the rows of each path in turn, and ends with the unused regions."""

    table: Characters
    lengths: list[int]
    costs: list[float]
    segments: Array  # (m, 2, 2) the links that the solver chose among
    counts: GraphCounts


def find_character_paths(
    regions: Regions,
    guides: Sequence[Guide],
    models: Models,
    time: float,
    watch: Stopwatch,
) -> CharacterPaths:
    straightened = regions.sheet.straightened
    table = Characters.of(regions, time)
    watch.lap("regions")
    sources = [inherit(table, guide.characters, guide.across_layers) for guide in guides]
    watch.lap("guides")
    patches = score(table, regions, models)
    watch.lap("characters")
    rows = best_of_overlapping(table)
    if not len(rows):
        return CharacterPaths(
            ordered(table, rows, []), [], [], np.zeros((0, 2, 2)), GraphCounts(cnn_patches=patches)
        )

    vertices = table.take(rows)
    runs = [(np.zeros((0, 2), int), np.zeros(0))]
    runs += [
        inherited_links(vertices.layers, s[rows], g.characters)
        for s, g in zip(sources, guides, strict=True)
    ]
    tracklets = Tracklets.of(len(rows), *map(np.concatenate, zip(*runs, strict=True)))
    possible = character_links(
        vertices, near_pairs(vertices.centres, vertices.layers), straightened
    )
    links = tracklets.exposed(possible)
    judge = models.links["strip" if straightened else "picture"]
    link_costs = -judge.logits(character_link_features(vertices, links)).clip(max=LOGIT_LIMIT)
    headings = vertices.along if straightened else unit(vertices.along) + unit(vertices.across)
    graph = tracklets.collapse(
        Graph(-vertices.logits, vertices.centres, headings, links, link_costs, START_COST)
    )
    watch.lap("graph")
    paths = [tracklets.expand(path) for path in solve(graph)]
    watch.lap("solver")
    return CharacterPaths(
        ordered(table, rows, paths),
        [len(path.entries) for path in paths],
        [path.cost for path in paths],
        vertices.centres[links // 2],
        GraphCounts(len(rows), len(possible), len(graph.costs), len(links), patches),
    )


def score(table: Characters, regions: Regions, models: Models) -> int:
    """Run the network on the regions that inherited nothing. Returns how many there were."""
    unscored = np.flatnonzero(np.isnan(table.logits))
    for first in range(0, len(unscored), PATCH_BATCH):
        rows = unscored[first : first + PATCH_BATCH]
        table.logits[rows] = models.characters(regions.patches(rows)).clip(
            -LOGIT_LIMIT, LOGIT_LIMIT
        )
    return len(unscored)


def best_of_overlapping(table: Characters) -> Array:
    """The likely rows, less those whose ink a likelier row of the same layer also claims."""
    rows = np.flatnonzero(table.logits > LEAST_LOGIT)
    pairs = rows[near_pairs(table.centres[rows], table.layers[rows])]
    a, b = pairs.T
    step, shared = table.centres[b] - table.centres[a], np.ones(len(pairs))
    for axis, sizes in ((table.along, table.widths[pairs]), (table.across, table.heights[pairs])):
        shared *= ((sizes.mean(1) - np.abs(dot(step, unit(axis[a])))) / sizes.min(1)).clip(0, 1)
    overlong = (table.widths / table.heights - 1).clip(0, 1)
    merit = table.logits + 2 * LOGIT_LIMIT * table.on_path - ASPECT_PENALTY * overlong
    rivals = np.where((merit[a] < merit[b])[:, None], pairs[:, ::-1], pairs)[shared > SAME_INK]
    beaten: set[int] = set()
    for winner, loser in rivals[np.argsort(-merit[rivals[:, 0]], kind="stable")].tolist():
        if winner not in beaten:
            beaten.add(loser)
    return np.setdiff1d(rows, list(beaten))


def ordered(table: Characters, rows: Array, paths: list[Path]) -> Characters:
    entries = np.array([entry for path in paths for entry in path.entries], int)
    costs = np.array([cost for path in paths for cost in (*path.link_costs, np.inf)])
    # Only a link from an odd end to an even one can become part of a tracklet.
    costs[(entries % 2 == 1) | (np.roll(entries, -1) % 2 == 1)] = np.inf
    used = rows[entries // 2]
    unused = np.setdiff1d(np.arange(len(table)), used)
    return replace(
        table.take(np.concatenate([used, unused])),
        on_path=np.arange(len(used) + len(unused)) < len(used),
        next_costs=np.concatenate([costs, np.full(len(unused), np.inf)]),
    )
