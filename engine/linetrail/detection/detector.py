"""One picture, and any guides, to lines: the six stages in order."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from linetrail.detection.character_paths import CharacterPaths, Guide, find_character_paths
from linetrail.detection.characters import Characters
from linetrail.detection.findings import DetectedLine, Findings
from linetrail.detection.fourier_pieces import fourier_pieces
from linetrail.detection.fusion import Candidate, fuse
from linetrail.detection.graph import join_ends, solve
from linetrail.detection.known_lines import carried_paths
from linetrail.detection.map_looks import (
    best_of_rivals,
    fill_a_page,
    look_again,
    pieces_at_scales,
    pieces_of_picture,
)
from linetrail.detection.outlines import reading_order
from linetrail.detection.phog import line_strip
from linetrail.detection.piece_paths import junction_graph, piece_graph, piece_of
from linetrail.detection.pieces import Piece
from linetrail.detection.regions import COLOURS, GREY, find_regions
from linetrail.detection.sheets import END_MARGIN, Sheet
from linetrail.detection.stages import ARRANGEMENTS, Stages
from linetrail.detection.stopwatch import Stopwatch
from linetrail.detection.surroundings import surroundings
from linetrail.detection.verification import (
    DOUBT,
    KEEP_FROM,
    LEAST_RATIO,
    READER_VERDICT,
    evidence,
    hmm_ratio,
    is_a_sequence,
    is_a_speck,
    is_beyond_doubt,
    repetition,
    sampled,
    second_evidence,
)
from linetrail.events import GraphCounts
from linetrail.geometry import Array
from linetrail.geometry.ribbon import Ribbon
from linetrail.models import Models
from linetrail.models.classifier import sigmoid
from linetrail.options import Guides, Method

LENGTH_PREFERENCE = 0.2  # the power of its length that a piece is favoured by, over a part of it

ReaderEvidence = Callable[[Array, Ribbon], list[float]]  # of a line in a picture


@dataclass(frozen=True)
class Search:
    """What stages 2 to 5 made of a picture."""

    layers: list[CharacterPaths]
    pieces: Sequence[Piece]
    candidates: list[Candidate]
    graph: GraphCounts


class Detector:
    """Holds no state between calls. Pictures are (height, width, 3) BGR bytes.

    With a `reader`, what it makes of each doubtful line settles that line's verdict.
    """

    def __init__(
        self,
        models: Models,
        method: Method = Method.AUTO,
        guides: Guides = Guides.ALL,
        stages: Stages | None = None,
        reader: ReaderEvidence | None = None,
    ) -> None:
        self.models, self.method, self.guides = models, Method(method), Guides(guides)
        self.stages = stages or ARRANGEMENTS[self.method]
        self.reader = reader

    def detect(
        self, image: Array, guides: Sequence[DetectedLine] = (), time: float = 0.0
    ) -> Findings:
        """`guides` are earlier lines, moved to where they should be in this picture at `time`."""
        watch = Stopwatch()
        pieces = self.pieces(image)
        watch.lap("mask")
        found = self.lines(image, pieces, guides, time)
        return Findings(found.lines, found.graph, watch.seconds | found.seconds)

    def pieces(self, image: Array, scales: Sequence[float] | None = None) -> list[Piece]:
        """Stages 1 and 3."""
        if not self.stages.mask or not image.size:
            return []
        if not self.stages.text_map:
            return fourier_pieces(image, self.stages.fourier_sigma)
        if scales:
            return pieces_at_scales(self.models.text_map, image, scales, self.stages.least_score)
        return pieces_of_picture(self.models.text_map, image)

    def lines(
        self,
        image: Array,
        pieces: Sequence[Piece],
        guides: Sequence[DetectedLine] = (),
        time: float = 0.0,
    ) -> Findings:
        """The other stages, which look only around the pieces."""
        watch = Stopwatch()
        search = self.search(image, pieces, guides, time, watch)
        confidences = self.verify(image, search.candidates)
        watch.lap("verification")
        kept = [
            (c.ribbon, confidence)
            for c, confidence in zip(search.candidates, confidences, strict=True)
            if confidence >= KEEP_FROM and not is_a_speck(c.ribbon)
        ]
        lines = _with_guides([ribbon for ribbon, _ in kept], [c for _, c in kept], search.layers)
        order = reading_order([line.ribbon for line in lines])
        watch.lap("fusion")
        return Findings([lines[index] for index in order], search.graph, watch.seconds)

    def verified(
        self, image: Array, pieces: Sequence[Piece], guides: Sequence[DetectedLine], time: float
    ) -> Findings:
        """Stages 2 and 4 to 6 for pieces that are whole lines. Each gives one line, in order."""
        watch = Stopwatch()
        layers = self._character_layers(image, pieces, guides, time, watch)
        candidates = fuse(pieces, layers)[: len(pieces)]
        watch.lap("fusion")
        confidences = self.verify(image, candidates)
        watch.lap("verification")
        lines = _with_guides([piece.ribbon for piece in pieces], confidences, layers)
        return Findings(
            lines, sum((layer.counts for layer in layers), GraphCounts()), watch.seconds
        )

    def refined(self, image: Array, pieces: Sequence[Piece]) -> Sequence[Piece]:
        if not self.stages.text_map:
            return self._verified_pieces(image, pieces)
        if self.stages.second_look:
            return look_again(self.models.text_map, image, pieces, self.stages.colour)
        return pieces

    def plausible(self, image: Array, pieces: Sequence[Piece]) -> list[Piece]:
        """The few of the Fourier masks' pieces that the HMM does not rule out."""
        return [
            piece
            for piece in pieces
            if not self.stages.hmm
            or hmm_ratio(line_strip(image, piece.ribbon), self.models.hmms) > LEAST_RATIO
        ]

    def _verified_pieces(self, image: Array, pieces: Sequence[Piece]) -> list[Piece]:
        """The masks offer many outlines of one line, and the surest long one is kept."""
        if self.method is not Method.SKELETON:
            stages = replace(ARRANGEMENTS[Method.SKELETON], hmm=self.stages.hmm)
            return Detector(self.models, Method.SKELETON, stages=stages)._verified_pieces(
                image, pieces
            )
        pieces = self.plausible(image, pieces)
        merits = [
            Piece(p.ribbon, sure * (p.ribbon.length / p.ribbon.thickness) ** LENGTH_PREFERENCE)
            for p, sure in zip(pieces, self.verify(image, fuse(pieces, [])), strict=True)
            if sure >= KEEP_FROM
        ]
        kept = {piece.ribbon for piece in best_of_rivals(merits)}
        return [piece for piece in pieces if piece.ribbon in kept]

    def search(
        self,
        image: Array,
        pieces: Sequence[Piece],
        guides: Sequence[DetectedLine],
        time: float,
        watch: Stopwatch,
    ) -> Search:
        pieces = [p for p in self.refined(image, pieces) if p.score >= self.stages.least_score]
        watch.lap("second look")
        joined, counts = self.joined(image, pieces)
        joined = list(map(sampled, joined)) if fill_a_page(joined) else joined
        watch.lap("graph")
        layers = (
            self._character_layers(image, joined, guides, time, watch)
            if self.stages.characters
            else []
        )
        candidates = fuse(joined if self.stages.pieces else [], layers)
        watch.lap("fusion")
        return Search(layers, pieces, candidates, sum((layer.counts for layer in layers), counts))

    def measure(self, image: Array, candidates: Sequence[Candidate]) -> Array:
        """A row of evidence for each candidate."""
        rows = []
        for candidate in candidates:
            strip = line_strip(image, candidate.sample or candidate.ribbon)
            is_heard = self.stages.hmm and is_a_sequence(candidate.ribbon)
            ratio = hmm_ratio(strip, self.models.hmms) if is_heard else 0.0
            repeats = repetition(strip) if self.stages.repetition else 0.0
            around = surroundings(image, candidate.ribbon) if self.stages.surroundings else []
            rows.append([*evidence(candidate, ratio, repeats), *around])
        return np.array(rows)

    def verify(self, image: Array, candidates: Sequence[Candidate]) -> list[float]:
        if not candidates:
            return []
        verdicts = self.models.verdicts
        logits = verdicts[self.method].logits(self.measure(image, candidates))
        if self.reader and READER_VERDICT in verdicts:  # the verdicts of 0.2.0 have none
            for index in np.flatnonzero(np.abs(logits) < DOUBT).tolist():
                ribbon = candidates[index].ribbon
                row = second_evidence(logits[index], ribbon, self.reader(image, ribbon))
                logits[index] = verdicts[READER_VERDICT].logits(np.array([row]))[0]
        return [float(confidence) for confidence in sigmoid(logits)]

    def joined(self, image: Array, pieces: Sequence[Piece]) -> tuple[list[Piece], GraphCounts]:
        """Stage 4 on the pieces: each path through their graph becomes one."""
        if self.stages.junctions:
            paths = join_ends(junction_graph(pieces)) if pieces else []
            return [piece_of(path, pieces) for path in paths], GraphCounts()
        if not pieces:
            return [], GraphCounts()
        graph = piece_graph(image, pieces, self.models.links["pieces"])
        sizes = len(graph.costs), len(graph.links)
        return [piece_of(path, pieces) for path in solve(graph)], GraphCounts(*sizes, *sizes)

    def _character_layers(
        self,
        image: Array,
        pieces: Sequence[Piece],
        earlier: Sequence[DetectedLine],
        time: float,
        watch: Stopwatch,
    ) -> list[CharacterPaths]:
        earlier = earlier if self.guides == Guides.ALL else ()
        layers: list[CharacterPaths] = []
        if self.stages.mask and earlier:
            layers, pieces = carried_paths(image, pieces, earlier, time)
            watch.lap("guides")
        known = Characters.concatenate([line.vertices for line in earlier])
        frame_guides = [Guide(known, across_layers=False)] if len(known) else []
        if self.stages.mask:
            sheets = list(Sheet.of_strips(image, [p.sample or p.ribbon for p in pieces]))
        else:
            sheets = [Sheet.of_picture(image)]
        # Each strip's turn comes once, sheet after sheet.
        doubts = (not is_beyond_doubt(piece) for piece in pieces)
        colours_every_line = self.stages.colour_when_sure and not fill_a_page(pieces)
        for sheet in sheets:
            regions = find_regions(sheet, GREY)
            grey = find_character_paths(regions, frame_guides, self.models, time, watch)
            layers.append(grey)
            if not colours_every_line:
                sheet = sheet.only(np.fromiter(doubts, bool, len(sheet.strips)))
            if not self.stages.colour or not sheet.strips:
                continue
            guides = frame_guides
            if self.guides != Guides.NONE:
                guides = [Guide(grey.table, across_layers=True), *frame_guides]
            regions = find_regions(sheet, COLOURS)
            layers.append(find_character_paths(regions, guides, self.models, time, watch))
        return layers


def _with_guides(
    ribbons: Sequence[Ribbon], confidences: Sequence[float], layers: Sequence[CharacterPaths]
) -> list[DetectedLine]:
    """Each region guides one line at the most. Shared regions would double on every frame."""
    regions = Characters.concatenate([layer.table for layer in layers])
    owners = np.full(len(regions), -1)
    for margin in (END_MARGIN, 0):
        for i, ribbon in enumerate(ribbons):
            owners[ribbon.padded(margin, 0).rows_inside(regions.centres)] = i
    return [
        DetectedLine(ribbon, confidence, regions.take(np.flatnonzero(owners == i)))
        for i, (ribbon, confidence) in enumerate(zip(ribbons, confidences, strict=True))
    ]
