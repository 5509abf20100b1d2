"""The call behind "download with these lines redacted", as the page makes it."""

import asyncio
import io
import json

import aiohttp
import pytest
from PIL import Image

from linetrail.export.rows import to_json, to_row
from linetrail_client import Client
from tests.engine.video.encoding import decode
from tests.support.clips import clip, jpeg, sign

VIDEO = clip("mp4", texts=("GATE 12", "EXIT 7"))


def redacted(server, results, data, **query):
    """The copy's bytes, and the last message."""
    rows = "\n".join(to_json(to_row(result)) for result in results).encode()

    async def call():
        url, parameters = f"{server.url.rstrip('/')}/viewer/redact", {"rows": len(rows), **query}
        copy, message = b"", None
        async with aiohttp.ClientSession() as web, web.ws_connect(url, params=parameters) as socket:
            async for received in socket:
                if isinstance(received.data, bytes):
                    copy += received.data
                elif "accepted" in (message := json.loads(received.data)):
                    await socket.send_bytes(rows + data)
                    await socket.send_json({"end": {}})
                elif "taken" not in message:
                    break
        return copy, message

    return asyncio.run(call())


@pytest.fixture(scope="module")
def events(server):
    with Client(server.address) as client:
        return list(client.track(VIDEO))


def test_only_the_chosen_track_is_hidden(server, events):
    copy, last = redacted(server, events, VIDEO, tracks="2")
    assert (last["answer"]["lines"], last["answer"]["frames"]) == (1, 15)
    is_covered = [(frame.bgr().max(2) < 8).mean() > 0.05 for frame in decode(copy)]
    assert is_covered == [False] * 15 + [True] * 15


def test_a_pictures_lines_count_from_one(server):
    with Client(server.address) as client:
        detection = client.detect(picture := jpeg(sign()))
    copy, _ = redacted(server, [detection], picture, tracks="1", extension="png", style="erase")
    assert Image.open(io.BytesIO(copy)).convert("L").getextrema()[0] > 200


@pytest.mark.parametrize(
    ("data", "query", "cause"),
    [
        (VIDEO, {}, "give the tracks"),
        (VIDEO, {"tracks": "9"}, "no track 9"),
        (VIDEO, {"tracks": "1", "extension": "exe"}, ".mp4"),
        (VIDEO, {"tracks": "1", "extension": "png"}, "one row"),
        (b"#EXTM3U\n#EXT-X-ENDLIST\n#EXTINF:1,\nbeside.ts\n", {"tracks": "1"}, "a playlist cannot"),
    ],
    ids=range(5),
)
def test_a_bad_request_is_told_what_is_wrong(server, events, data, query, cause):
    copy, last = redacted(server, events, data, **query)
    assert copy == b"" and cause in last["failure"]["message"]
