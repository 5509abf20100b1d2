from dataclasses import dataclass, field, replace

import pytest

from linetrail.reading import reader_of
from linetrail.reading.cells import AS_GIVEN, read_cells
from linetrail.reading.doubts import DoubtsOnly
from linetrail.reading.reader import Reader
from linetrail.reading.readings import Reading
from linetrail.reading.strips import cut_in_full
from linetrail.video import Frame
from tests.engine.reading.signs import engine, read, sign

SENTENCE = "The harbour market opens early on Sunday"


@dataclass
class Watched:
    reader: Reader
    widths: list[int] = field(default_factory=list)

    def read(self, strip):
        self.widths.append(strip.shape[1])
        return self.reader.read(strip)


@pytest.mark.parametrize("place", [0, 12, len(SENTENCE.replace(" ", "")) - 1])
def test_only_the_doubtful_word_of_a_long_line_is_read_again(place):
    picture, ribbon = sign(SENTENCE, (400, 135), canvas=(800, 270))
    frame, quick = Frame.from_bgr(picture, 0, 0.0, 0.0), reader_of(engine().models.quick)
    [cell] = read_cells(quick, frame, ribbon, AS_GIVEN)
    characters = [c._replace(probability=1, space=c.is_spaced) for c in cell.reading.characters]
    characters[place] = characters[place]._replace(symbol="x", probability=0.6)
    second, strip = Watched(quick), cut_in_full(frame, cell.ribbon)
    reading = DoubtsOnly(second, replace(cell, reading=Reading(characters))).read(strip)
    assert reading.shown == SENTENCE
    assert 0 < sum(second.widths) < strip.shape[1] / 4


def test_a_full_stop_that_the_outline_left_out_is_read():
    picture, ribbon = sign("Harbour market.")
    assert read(picture, ribbon.between(0, ribbon.length - 9)).text == "Harbour market."
