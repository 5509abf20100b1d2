"""Joins the results of a camera's jobs into one feed, by way of the store if there is one."""

from __future__ import annotations

from dataclasses import replace

from linetrail.continuity.open_tracks import Checkpoint
from linetrail.continuity.splice import Splicer
from linetrail.events import Event, Summary
from linetrail_server.cameras.feed import Feed
from linetrail_server.history.keeper import Keeper
from linetrail_server.history.recorder import Recorder
from linetrail_server.messages import Preview
from linetrail_server.refusal import Refusal


class Publisher:
    """A job that fails or moves leaves only a gap in the feed: ids and times carry on."""

    def __init__(self, camera: str, replay_bytes: int, keeper: Keeper | None, crops: bool) -> None:
        self.feed = feed = Feed(replay_bytes)
        self._keeper, self._splicer = keeper, Splicer()
        self._recorder = keeper and Recorder(keeper, camera, feed.stream_id, crops, feed.publish)
        self._is_broken_off = False

    def break_off(self) -> None:
        """The next result comes from another job."""
        self._is_broken_off = self.feed.head.sequence > 0

    def resume(self) -> None:
        """Call it before each result."""
        if self._is_broken_off:
            self._is_broken_off = False
            self.feed.publish(self._splicer.bridge(self.feed.tracks.time))

    def publish(self, result: Event | Checkpoint) -> None:
        match result:
            case Checkpoint():
                self.feed.publish(self._splicer.add_checkpoint(result))
            case Summary():  # of this job, and not of the feed
                self.feed.tracks.damaged_packets += result.damaged_packets
                if self._recorder:
                    self._recorder.stop()
            case _:
                pass_on = self._recorder.see if self._recorder else self.feed.publish
                pass_on(self._splicer.add(result))

    def renumbered(self, preview: Preview) -> Preview:
        return replace(preview, frame=preview.frame + self._splicer.frame_shift)

    async def end(self, reason: Refusal) -> None:
        """End the open tracks, and then the watchers' calls."""
        if self._keeper:
            await self._keeper.flush()
        for event in self.feed.tracks.farewell():
            self.feed.publish(event)
        self.feed.end(reason)
