"""The operator lists the languages, and a client chooses among them."""

import pytest

from linetrail.errors import ModelError
from linetrail.events import Sighting
from linetrail.options import Options
from linetrail_server.settings import load_settings
from tests.engine.reading.signs import caption
from tests.engine.video.encoding import encode
from tests.support.installed import needs_tesseract
from tests.support.programs import of_type

TEXT = "আমার সোনার বাংলা"


def test_a_client_gets_the_offered_languages_and_no_other(start_server):
    needs_tesseract("ben")
    picture, _ = caption(TEXT, "NotoSansBengali")
    client = start_server("--language", "bn-BD").ready().client
    (unread,) = client.detect(picture, Options(language="en")).lines
    assert (unread.text, unread.script) == (None, "Bangla")
    video = encode([picture] * 15)
    (sighting,) = of_type(client.track(video, Options(language="bn", crops=True)), Sighting)
    assert (sighting.rows, sighting.stage, sighting.direction) == ((TEXT,), "end", "still")
    assert sighting.crop.array.shape[0] >= 48
    with pytest.raises(ModelError, match="does not offer the language th, only bn"):
        client.detect(picture, Options(language="th"))
    with pytest.raises(ModelError, match="--language ar"):
        list(client.track(video, Options(language="ar")))


def test_a_camera_has_its_own_language(tmp_path):
    (file := tmp_path / "a.toml").write_text(
        '[cameras.gate]\nurl = "rtsp://127.0.0.1/gate"\nlanguage = "RU"'
    )
    options = load_settings(file).cameras["gate"].options
    assert (options.language, options.read) == ("ru", True)
