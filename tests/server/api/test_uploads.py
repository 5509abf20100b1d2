"""Track and Detect, through a real server."""

import asyncio
import io
import queue
import random
import subprocess
from contextlib import suppress

import av
import grpc
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import Image

from linetrail import Tracker, detect
from linetrail.errors import InputError
from linetrail.events import FrameResult, Summary, TextReading, Track
from linetrail.options import Gesture, Options, Region, Selection
from linetrail.pipeline.engine import Engine
from linetrail.video import load_picture
from linetrail_api.v1 import text_tracking_pb2 as pb
from linetrail_api.v1.text_tracking_pb2_grpc import TextTrackingServiceStub
from tests.support.clips import clip, jpeg, sign
from tests.support.programs import LINETRAIL, eventually, of_type, until, until_error
from tests.support.server import END, chunk, config

Code = grpc.StatusCode
TWO_SIGNS = {"frames": 40, "texts": ("GATE 12", "EXIT 7")}
seeded = settings(max_examples=30, derandomize=True, deadline=None, database=None)


@pytest.fixture(scope="module")
def engine():
    return Engine()


def outcome(server, requests):
    """The events of a raw call, and its status code."""
    call = server.stub.Track(iter(requests))
    events = []
    with suppress(grpc.RpcError):
        events.extend(response.event for response in call if response.HasField("event"))
    return events, call.code()


def frame(time):
    return pb.TrackRequest(frame=pb.InputFrame(time=time, picture=pb.Picture(encoded=jpeg(sign()))))


@pytest.mark.parametrize("container", ["mpegts", "mp4", "matroska"])
def test_an_upload_gives_the_events_of_the_library(server, engine, container):
    video = clip(container, **TWO_SIGNS)
    events = list(server.client.track(io.BytesIO(video)))
    assert events == list(engine.track(io.BytesIO(video), Options()))
    assert len(of_type(events, Track)) == 2
    assert events[-1].complete and events[-1].frames == 40


def test_the_command_prints_the_same_with_a_server_and_from_standard_input(server):
    def rows(*arguments):
        command = [LINETRAIL, "track", "-", "--format", "jsonl", *arguments]
        return subprocess.run(command, input=clip(), capture_output=True, check=True).stdout

    assert b'"type": "track"' in (local := rows())
    assert rows("--server", server.address) == local


def test_reading_selection_and_crops_pass_through(server, engine):
    selection = Selection(regions=(Region.parse("0,10%,100%,90%"),), drop=("EXIT",))
    options = Options(crops=True, selection=selection, patterns={"gate": r"GATE \d+"})
    events = list(server.client.track(io.BytesIO(clip(**TWO_SIGNS)), options))
    assert events == list(engine.track(io.BytesIO(clip(**TWO_SIGNS)), options))
    [track] = of_type(events, Track)
    assert (track.text, track.matches) == ("GATE 12", ("gate",))
    assert track.crop.array.shape[1] > 3 * track.crop.array.shape[0]
    assert {reading.text for reading in of_type(events, TextReading)} == {"GATE 12"}


def test_a_time_range_ends_the_call_well(server):
    options = Options(selection=Selection(start=0.2, end=0.6))
    events = list(server.client.track(io.BytesIO(clip()), options))
    assert [result.frame for result in of_type(events, FrameResult)] == list(range(5, 15))
    assert events[-1].complete


def test_only_the_event_types_asked_for_are_sent(server):
    events = server.client.track(io.BytesIO(clip()), event_types=[Track])
    assert [type(event) for event in events] == [Track, Summary]


def test_single_frames_are_tracked_at_their_own_times(server):
    pictures = [sign(), jpeg(sign()), sign()[..., 0], Image.fromarray(sign())]
    events = list(server.client.track_frames(zip([50, 50.5, 50.75, 51], pictures, strict=True)))
    assert [result.time for result in of_type(events, FrameResult)] == [0, 0.5, 0.75, 1]
    assert len(of_type(events, Track)) == 1


@pytest.mark.parametrize(
    ("layout", "matrix", "size"),
    [
        ("yuv420p", "ITU709", (322, 182)),
        ("yuvj420p", "ITU601", (320, 180)),
        ("yuv444p", "ITU709", (320, 180)),
        ("yuv420p", "ITU601", (321, 181)),
    ],
)
def test_pyav_frames_keep_their_colours(server, engine, layout, matrix, size):
    red = sign(size=size) * np.array([1, 0, 0], np.uint8) + np.array([0, 40, 40], np.uint8)
    frame = av.VideoFrame.from_ndarray(red, "rgb24").reformat(format=layout, dst_colorspace=matrix)
    frames, options = [(n / 10, frame) for n in range(4)], Options(read=True, crops=True)
    tracker = Tracker(options, engine)
    local = [event for time, _ in frames for event in tracker.update(frame, time)]
    for events in local + tracker.finish(), server.client.track_frames(frames, options):
        [track] = of_type(events, Track)
        assert track.text == "GATE 12"
        assert np.median(track.crop.array[0], 0) == pytest.approx([235, 40, 40], abs=5)
    for detection in detect(frame, options, engine), server.client.detect(frame, options):
        assert [line.text for line in detection.lines] == ["GATE 12"]


@pytest.mark.parametrize(
    ("width", "height", "matrix", "problem"),
    [(3, 2, 1, "even width"), (2, 2, 1 << 31, "colour matrix"), (2, 4_000_000, 1, "too long")],
)
def test_an_impossible_yuv_frame_is_refused(server, width, height, matrix, problem):
    data = bytes(width * height * 3 // 2)
    raw = pb.RawPicture(
        width=width, height=height, format=pb.PIXEL_FORMAT_YUV420, data=data, matrix=matrix
    )
    sent = pb.TrackRequest(frame=pb.InputFrame(picture=pb.Picture(raw=raw)))
    with pytest.raises(grpc.RpcError, match=problem):
        list(server.stub.Track(iter([config(), sent, END])))


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "P", "CMYK"])
def test_detect_gives_the_lines_of_the_library(server, engine, mode):
    picture = Image.fromarray(sign()).convert(mode)
    detection = server.client.detect(picture, Options(read=True))
    assert detection == engine.detect(load_picture(picture), Options(read=True))
    assert [line.text for line in detection.lines] == ["GATE 12"]


def test_a_gesture_in_mid_stream_picks_one_line(server):
    two_signs, gestures = np.vstack([sign("GATE 12"), sign("EXIT 7")]), queue.Queue()

    def frames():
        for index in range(30):
            if index == 20:
                gestures.put(Gesture((100, 258), time=1.8))
            yield index / 10, two_signs

    results = of_type(server.client.track_frames(frames(), gestures=gestures), FrameResult)
    [followed] = results[-1].lines
    assert len(results[0].lines) == 2 and followed.box[1] > 180


def test_a_live_stream_that_outruns_analysis_reports_what_was_dropped(server):
    events, code = outcome(
        server, [config(live=True, every_frame=True), chunk(clip(frames=400)), END]
    )
    summary = events[-1].summary
    assert code is Code.OK and summary.frames + summary.dropped_frames == 400
    assert sum(event.gap.frames for event in events) == summary.dropped_frames > 0
    assert max(event.frame.frame for event in events) == 399
    assert server.metric("frames_dropped_total", camera="") >= summary.dropped_frames


def test_a_raw_8k_frame_passes(server):
    events = list(server.client.track_frames([(0, sign(size=(7680, 4320)))]))
    assert [(e.width, e.height) for e in of_type(events, FrameResult)] == [(7680, 4320)]
    assert events[-1].complete


@pytest.mark.parametrize("method", ["auto", "paths", "skeleton"])
def test_pure_noise_cannot_stall_a_worker(server, method):
    noise = np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8)
    assert server.client.detect(noise, Options(method=method)).width == 640
    assert server.metric("worker_restarts_total") == 0


@pytest.mark.parametrize("last", [[], [pb.TrackRequest(end=pb.EndOfInput(byte_count=1))]])
def test_a_cut_off_upload_keeps_its_tracks_and_is_not_complete(server, last):
    events, code = outcome(server, [config(), chunk(clip()), *last])
    assert code is Code.DATA_LOSS
    assert [event.WhichOneof("body") for event in events[-2:]] == ["track", "summary"]
    assert not events[-1].summary.complete and events[-1].summary.frames == 30
    assert [event.sequence for event in events] == list(range(1, len(events) + 1))


def test_a_source_that_fails_gives_what_was_found_and_then_its_error(server):
    class FailingDisk(io.BytesIO):
        def read1(self, size):
            if data := super().read1(size):
                return data
            raise OSError(5, "Input/output error")

    events, error = until_error(server.client.track(FailingDisk(clip())), InputError)
    assert "Input/output error" in str(error)
    assert len(of_type(events, Track)) == 1 and not events[-1].complete


def test_a_cancelled_upload_frees_its_place_and_is_not_counted_as_good(server):
    good = server.metric("rpcs_total", method="Track", code="OK")
    requests = queue.Queue()
    call = server.stub.Track(iter(requests.get, None))
    for request in (config(), chunk(clip(frames=60))):
        requests.put(request)
    until(call, lambda response: response.event.HasField("frame"))
    assert server.metric("active_streams") == 1
    call.cancel()
    requests.put(None)
    eventually(lambda: server.metric("active_streams") == 0)
    assert server.metric("rpcs_total", method="Track", code="OK") == good
    assert server.metric("open_tracks") == 0


def test_an_upload_that_is_abandoned_after_its_end_message_stops(server):
    analysed = server.metric("frames_analysed_total", camera="")
    quiet = pb.TrackConfig(options={"every_frame": True}, event_types=[pb.EVENT_TYPE_START])
    call = server.stub.Track(iter([pb.TrackRequest(config=quiet), chunk(clip(frames=400)), END]))
    until(call, lambda response: response.event.HasField("start"))
    call.cancel()
    eventually(lambda: server.metric("active_streams") == 0)
    assert server.metric("frames_analysed_total", camera="") - analysed < 400


def test_what_cannot_be_opened_gets_an_error_and_no_events(server):
    events, error = until_error(server.client.track(io.BytesIO(b"")), InputError)
    assert (events, str(error)) == ([], "it is empty")


def test_playlists_and_scripts_open_nothing(server, http_camera):
    (server.config_file.parent / "private.ts").write_bytes(clip())
    playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"
    for text in (
        "ffconcat version 1.0\nfile private.ts\n",
        playlist.format(server.config_file.parent / "private.ts"),
        playlist.format(http_camera.url("film.ts")),
    ):
        assert outcome(server, [config(), chunk(text.encode()), END]) == ([], Code.INVALID_ARGUMENT)
    assert http_camera.requests == 0


@pytest.mark.parametrize(
    "options",
    [
        {"method": 9},
        {"selection": {"keep": ["(?<=a)b"]}},
        {"selection": {"min_confidence": float("nan")}},
        {"selection": {"kinds": [0]}},
        {"selection": {"regions": [{"left": 5}]}},
    ],
)
def test_bad_options_are_refused(server, options):
    assert outcome(server, [config(**options)]) == ([], Code.INVALID_ARGUMENT)


def test_a_raw_picture_of_the_wrong_size_is_refused(server):
    raw = pb.RawPicture(width=60_000, height=60_000, format=pb.PIXEL_FORMAT_RGB, data=b"abc")
    with pytest.raises(grpc.RpcError, match="3 bytes are no raw picture of 60000x60000"):
        server.stub.Detect(pb.DetectRequest(picture=pb.Picture(raw=raw)))


def test_an_asyncio_client_learns_the_status_in_mid_upload(server):
    async def first_failure():
        async with grpc.aio.insecure_channel(server.address) as channel:
            flood = [config(), *[chunk(b"not video " * 10_000)] * 200]
            async for response in TextTrackingServiceStub(channel).Track(iter(flood)):
                if response.HasField("failure"):
                    return response.failure

    failure = asyncio.run(first_failure())
    assert failure.code == Code.INVALID_ARGUMENT.value[0] and "not video" in failure.message


@seeded
@given(
    container=st.sampled_from(["mpegts", "mp4", "matroska", "flv", "avi"]),
    kept=st.floats(0, 1) | st.just(1),
    damage=st.integers(0, 40),
    seed=st.integers(0, 999),
)
def test_a_damaged_container_ends_in_results_or_a_clear_error(
    server, container, kept, damage, seed
):
    video, chance = bytearray(clip(container, 12)), random.Random(seed)
    for _ in range(damage):
        video[chance.randrange(len(video))] = chance.randrange(256)
    events, code = outcome(server, [config(), chunk(bytes(video[: int(len(video) * kept)])), END])
    assert code in (Code.OK, Code.INVALID_ARGUMENT, Code.OUT_OF_RANGE)
    assert (code is Code.OK) == any(event.summary.complete for event in events)
    times = [event.frame.time for event in events if event.HasField("frame")]
    assert times == sorted(times)


@seeded
@given(st.text("cvfie0", max_size=4), st.booleans())
@example("ve", True)
@example("ffe", True)
@example("vfe", True)
def test_only_messages_in_order_make_a_complete_stream(server, letters, starts_well):
    letters = "c" * starts_well + letters
    fixed = {"c": config(), "v": chunk(clip(frames=3)), "e": END, "0": pb.TrackRequest()}
    fixed["i"] = pb.TrackRequest(interruption=pb.Interruption())
    events, code = outcome(server, [fixed.get(x) or frame(i) for i, x in enumerate(letters)])
    body, end, _ = letters[1:].partition("e")
    is_in_order = letters[:1] == "c" and end == "e" and set(body) in ({"v"}, {"f"})
    assert (code is Code.OK) == is_in_order == any(event.summary.complete for event in events)
    assert code in (Code.OK, Code.INVALID_ARGUMENT, Code.DATA_LOSS)
