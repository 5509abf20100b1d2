"""What the client makes of a call that is cut or stopped, against a real server."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import grpc
import numpy as np
import pytest

from linetrail.events import Discard, FrameResult, Gap, GapReason, Kind, Summary, Track, TrackStart
from linetrail.options import Options, Selection
from linetrail_api.v1 import text_tracking_pb2 as pb
from linetrail_api.v1 import text_tracking_pb2_grpc as pb_grpc
from linetrail_client import Client, ServerError
from linetrail_client.receivers import CameraReceiver
from tests.support.cable import Cable
from tests.support.clips import clip, encode, sign
from tests.support.programs import eventually, of_type, until
from tests.support.server import camera_table


def test_a_watcher_that_is_cut_before_its_first_event_loses_no_track(
    start_server, rtsp_server, monkeypatch
):
    has_a_place, receive = threading.Event(), CameraReceiver.receive

    def noting_bookmarks(receiver, response):
        if response.HasField("bookmark"):
            has_a_place.set()
        return receive(receiver, response)

    monkeypatch.setattr(CameraReceiver, "receive", noting_bookmarks)
    url = rtsp_server.publish(video=clip("mp4", 100, texts=("GATE 12", "EXIT 7")))
    server = start_server(config=camera_table("gate", url, "fps = 5")).ready()
    eventually(lambda: server.metric("tracks_total"))
    with (
        closing(Cable(server.address)) as cable,
        Client(cable.address) as client,
        ThreadPoolExecutor() as pool,
    ):
        seen, stop = [], threading.Event()
        pool.submit(seen.extend, client.watch("gate", [Track], stop))
        try:
            eventually(has_a_place.is_set)
            at_the_cut = server.metric("tracks_total")
            cable.cut()
            eventually(lambda: server.metric("tracks_total") >= at_the_cut + 3)
            cable.is_plugged_in = True
            eventually(lambda: any(t.track_id > at_the_cut + 1 for t in of_type(seen, Track)))
        finally:
            stop.set()
    ids = sorted(track.track_id for track in of_type(seen, Track))
    assert ids[0] <= at_the_cut + 1 and ids == list(range(ids[0], ids[-1] + 1))
    assert all(gap.reason is GapReason.DROPPED for gap in of_type(seen, Gap))
    assert isinstance(seen[-1], Summary)


def test_a_watcher_that_is_cut_before_it_has_a_place_to_resume_from_is_told(stack):
    stop, calls = threading.Event(), []

    class CutShort(pb_grpc.TextTrackingServiceServicer):
        def WatchCamera(self, request, context):
            calls.append(request)
            if len(calls) > 1:
                stop.set()
            yield pb.WatchCameraResponse(camera=pb.Camera(name=request.name))
            context.abort(grpc.StatusCode.UNAVAILABLE, "cut")

    server = grpc.server(stack.enter_context(ThreadPoolExecutor()))
    pb_grpc.add_TextTrackingServiceServicer_to_server(CutShort(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    stack.callback(server.stop, 0)
    with Client(f"127.0.0.1:{port}") as client, pytest.raises(ServerError, match="cut"):
        list(client.watch("gate", stop=stop))


@pytest.mark.parametrize(
    ("selection", "ending"),
    [(Selection(drop=("GATE",)), Discard), (Selection(kinds=("scrolling",)), Track)],
)
def test_a_stopped_upload_ends_its_tracks_as_the_server_would(server, stack, selection, ending):
    ticker = np.hstack([sign(), sign("")])
    video = encode(np.roll(ticker, 3 * index, axis=1) for index in range(100))
    source, feed = (
        stack.enter_context(os.fdopen(*end, 0)) for end in zip(os.pipe(), ("rb", "wb"), strict=True)
    )
    threading.Thread(target=feed.write, args=(video,), daemon=True).start()
    stop = threading.Event()
    events = server.client.track(source, Options(selection=selection), stop=stop)
    seen = until(events, lambda event: isinstance(event, FrameResult) and event.frame == 60)
    stop.set()
    seen += events
    [start], [ended] = of_type(seen, TrackStart), of_type(seen, Track | Discard)
    assert isinstance(ended, ending) and ended.track_id == start.track_id
    assert ending is Discard or ended.kind is Kind.SCROLLING
    assert not seen[-1].complete
