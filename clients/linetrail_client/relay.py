"""Repacks a camera's packets for upload, so that the server never opens a client's URL."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

import av

from linetrail.sources.camera import Connection
from linetrail.sources.excerpt import Pipe

TICK = Fraction(1, 90_000)
REORDER_TICKS = 90_000  # room for frames that show before the first one decoded


def remux(connection: Connection) -> Iterator[bytes]:
    """One connection as a NUT stream, which takes any codec and holds no packet back."""
    source = connection.container.streams.video[0]
    pipe = Pipe()
    options = {"flush_packets": "1", "write_index": "0"}  # an index would grow without end
    with av.open(pipe, "w", format="nut", container_options=options) as output:
        if source.codec_context.name == "rawvideo":  # a template would lose the pixel format
            stream = output.add_stream("rawvideo")
            stream.codec_context.pix_fmt = source.codec_context.pix_fmt
        else:
            stream = output.add_stream_from_template(source, opaque=True)
        stream.time_base = TICK
        # The muxer insists on a size. Compressed video states its real one for itself.
        size = source.codec_context.width or 16, source.codec_context.height or 16
        stream.codec_context.width, stream.codec_context.height = size
        origin, shown, decoded = None, REORDER_TICKS, -1
        for packet in connection.packets(source):
            stamp = None if packet.pts is None else float(packet.pts * packet.time_base)
            stamp = connection.arrived if connection.untimed else stamp
            if stamp is not None:
                origin = stamp if origin is None else origin
                shown = REORDER_TICKS + round((stamp - origin) / TICK)
            # NUT stores no decoding times, but its muxer wants them to rise and to come first.
            decoded = max(decoded + 1, shown - REORDER_TICKS)
            packet.stream, packet.time_base = stream, TICK
            packet.pts, packet.dts, packet.duration = max(shown, decoded), decoded, 0
            output.mux(packet)
            yield pipe.drain()
