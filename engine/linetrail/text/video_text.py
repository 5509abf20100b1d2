"""All the text of one video, for the formats that can only be made at its end."""

from __future__ import annotations

from linetrail.events import Event, FrameResult, Kind, Track
from linetrail.text.block_finder import BlockFinder
from linetrail.text.blocks import Block
from linetrail.text.captions import Caption, captions_of
from linetrail.text.cue_choice import Choice, choose
from linetrail.text.grouping import IN_STEP
from linetrail.text.pages import TranscriptPage, pages_of
from linetrail.text.scroll import Scroll


class VideoText:
    """Show it every event, in order, and then `finish` it."""

    def __init__(self) -> None:
        self.was_read = True  # until a track shows that reading was off
        self._unread: list[Track] = []  # those that are not scenery
        self._finder = BlockFinder()
        self._scroll = Scroll()
        self._first: FrameResult | None = None
        self._blocks: list[tuple[Caption, list[Caption]]] = []  # whole, and as a subtitle

    def see(self, event: Event) -> None:
        if isinstance(event, FrameResult):
            self._first = self._first or event
            self._scroll.see(event)
        elif isinstance(event, Track):
            self.was_read = bool(event.text or event.unread)
            if event.unread and event.kind is not Kind.SCENE:
                self._unread.append(event)
        self._keep(self._finder.see(event))

    def finish(self) -> None:
        self._keep(self._finder.finish())

    def subtitles(self, everything: bool = False) -> Choice:
        """With `everything`, all of the text counts as subtitles."""
        captions = [caption for _, parts in self._blocks for caption in parts]
        if everything or not self._first:
            return Choice(captions, [])
        size = self._first.width, self._first.height
        return choose(captions, size, self._finder.time - self._first.time)

    def unread_among(self, subtitles: list[Caption]) -> list[Track]:
        """The unread rows that lie where subtitles do, for long enough to be one."""
        boxes = {(round(c.box[1]), round(c.box[3]), round(c.size)) for c in subtitles}
        return [
            track
            for track in self._unread
            if track.end - track.start > IN_STEP
            and any(
                top < (track.box[1] + track.box[3]) / 2 < bottom and track.thickness > size / 2
                for top, bottom, size in boxes
            )
        ]

    def pages(self) -> list[TranscriptPage]:
        subtitles = self.subtitles().subtitles
        spoken = {phrase for caption in subtitles for phrase in caption.phrases}
        rest = (whole.without(spoken) for whole, _ in self._blocks)
        return pages_of([caption for caption in rest if caption.phrases], subtitles, self._scroll)

    def _keep(self, blocks: list[Block]) -> None:
        self._blocks += [(Caption.of(block), captions_of(block)) for block in blocks if block.lines]
