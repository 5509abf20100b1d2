"""All the text of one video, for the formats that judge each block by the others."""

from __future__ import annotations

import math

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
        self._size: tuple[int, int] | None = None
        self._since = 0.0  # the time from which the blocks are held
        self._captions: list[Caption] = []  # the blocks, as subtitles would be
        self._unpaged: list[Caption] = []  # the whole blocks that are on no page yet

    @property
    def time(self) -> float:
        return self._finder.time

    def see(self, event: Event) -> None:
        if isinstance(event, FrameResult):
            if not self._size:
                self._size, self._since = (event.width, event.height), event.time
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
        if everything or not self._size:
            return Choice(list(self._captions), [])
        return choose(self._captions, self._size, self.time - self._since)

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

    def take_pages(self, ended_by: float = math.inf) -> list[TranscriptPage]:
        """The pages of the blocks that had ended by then, and that no earlier call has taken."""
        due = [whole for whole in self._unpaged if whole.end <= ended_by]
        self._unpaged = [whole for whole in self._unpaged if whole.end > ended_by]
        phrases = {phrase for whole in due for phrase in whole.phrases}
        subtitles = [c for c in self.subtitles().subtitles if c.phrases[0] in phrases]
        spoken = {phrase for caption in subtitles for phrase in caption.phrases}
        rest = (whole.without(spoken) for whole in due)
        return pages_of([caption for caption in rest if caption.phrases], subtitles, self._scroll)

    def forget_before(self, time: float) -> None:
        """For a video without an end."""
        self._since = max(self._since, time)
        self._captions = [caption for caption in self._captions if caption.end >= time]
        self._unpaged = [whole for whole in self._unpaged if whole.end >= time]
        self._unread = [track for track in self._unread if track.end >= time]
        self._scroll.forget_before(time)

    def _keep(self, blocks: list[Block]) -> None:
        for block in (block for block in blocks if block.lines):
            self._captions += captions_of(block)
            self._unpaged.append(Caption.of(block))
