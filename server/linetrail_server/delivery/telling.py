"""What one destination is told of each message in the outbox."""

from __future__ import annotations

from dataclasses import replace

from linetrail.events import Stage
from linetrail.history.outbox import Message, Progress
from linetrail.history.records import Hit
from linetrail_server.settings.history import Destination


def next_for(destination: Destination, progress: Progress, message: Message) -> Message | None:
    """Whatever it hears first of a sighting is `new`, and it then hears the rest, to the `end`."""
    hit = message.news
    if isinstance(hit, Hit) and hit.sighting.id in progress.followed:
        return message
    if not destination.wants(hit, message.repeat):
        return None
    if not isinstance(hit, Hit):
        return message
    return replace(message, news=replace(hit, sighting=replace(hit.sighting, stage=Stage.NEW)))


def after_telling(progress: Progress, message: Message, is_taken: bool) -> Progress:
    """Where the destination stands once it has taken or refused what `next_for` gave for this.

    If the first that it heard was an `end`, it has had that as `new`, and is still owed it.
    """
    if not isinstance(message.news, Hit):
        return progress.past(message)
    sighting, followed = message.news.sighting, progress.followed
    if is_taken and sighting.id not in followed:
        progress = replace(progress, followed=followed | {sighting.id})
        return progress if sighting.stage is Stage.END else progress.past(message)
    if sighting.stage is Stage.END:
        progress = replace(progress, followed=followed - {sighting.id})
    return progress.past(message)
