import hashlib
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import huggingface_hub.constants
import onnx
import pytest
import yaml

from linetrail import Engine, Options
from linetrail.errors import ModelError
from linetrail.reading import model_files
from linetrail.reading.model_files import DEFAULT_REPOSITORY, DEFAULT_REVISION, find_model
from tests.engine.reading.signs import read_caption, sign
from tests.support.installed import needs_tesseract


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The model laid out as its repository has it: the characters are in the YAML file only."""
    folder = tmp_path_factory.mktemp("模型 folder")
    model = onnx.load(os.environ["LINETRAIL_READER_MODEL"])
    characters = {p.key: p.value for p in model.metadata_props}["character"].split("\n")
    del model.metadata_props[:]
    onnx.save(model, folder / "inference.onnx")
    settings = {"PostProcess": {"name": "CTCLabelDecode", "character_dict": characters}}
    text = yaml.dump(settings, Dumper=yaml.CSafeDumper, allow_unicode=True)
    (folder / "inference.yml").write_text(text, "utf-8")
    return folder


@pytest.fixture
def hub(folder, tmp_path, monkeypatch):
    """A stand-in for the Hub on loopback, which serves that folder under any repository's name."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.paths.append(self.path)
            data = (folder / Path(self.path).name).read_bytes()
            self.send_response(404 if "missing" in self.path else 200)
            self.send_header("X-Repo-Commit", DEFAULT_REVISION)
            self.send_header("ETag", hashlib.sha256(data).hexdigest())
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            return data

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.paths = []
        address = f"http://127.0.0.1:{server.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", address)
        monkeypatch.setattr(huggingface_hub.constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_folder_reads_like_a_single_file(folder):
    picture, _ = sign("Gate 12 #1", (100, 24), canvas=(200, 48))
    assert Engine(reader_model=folder).reader().second.read(picture).text() == "Gate 12 #1"


def test_the_default_is_fetched_once_at_its_pinned_revision(hub, folder, monkeypatch):
    checksum = hashlib.sha256((folder / "inference.onnx").read_bytes()).hexdigest()
    monkeypatch.setattr(model_files, "DEFAULT_SHA256", checksum)
    assert len(find_model(None).characters) == 18_708
    assert f"/{DEFAULT_REPOSITORY}/resolve/{DEFAULT_REVISION}/inference.onnx" in hub.paths
    hub.paths.clear()
    assert find_model(None).network.is_file()
    assert hub.paths == []


def test_a_default_with_another_checksum_is_refused(hub):
    with pytest.raises(ModelError, match="wrong checksum"):
        find_model(None)


def test_another_repository_can_be_named(hub):
    assert find_model("someone/korean@v2").characters
    assert "/someone/korean/resolve/v2/inference.onnx" in hub.paths


def test_without_a_network_the_error_says_how_to_supply_the_files(hub):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(ModelError, match=r"inference\.onnx and inference\.yml .* --reader-model"):
        find_model(None)


def test_a_repository_that_does_not_exist_is_named(hub):
    with pytest.raises(ModelError, match="someone/missing cannot be fetched"):
        find_model("someone/missing")


def test_without_the_hub_our_reader_reads_alone_and_says_so_once(hub, caplog, monkeypatch):
    hub.shutdown()
    hub.server_close()
    monkeypatch.delenv("LINETRAIL_READER_MODEL")
    engine = Engine()
    assert engine.reader().second is engine.reader("de").second is None
    assert caplog.text.count("no second opinion") == 1
    assert engine.detect(sign("Gate 12")[0], Options(read=True)).lines[0].text == "Gate 12"


def test_our_own_readers_ask_nothing_of_the_hub(hub):
    Engine(reader_model="linetrail").reader()
    assert hub.paths == []


def test_a_language_fetches_its_own_model(hub):
    Engine().reader("ta")
    assert "/PaddlePaddle/ta_PP-OCRv5_mobile_rec_onnx/resolve/main/inference.onnx" in hub.paths


def test_tesseract_stands_in_when_the_hub_cannot_be_reached(hub, caplog):
    needs_tesseract("hin")
    hub.shutdown()
    hub.server_close()
    text = "गाड़ी कल सुबह रवाना होगी"
    assert read_caption(text, "NotoSansDevanagari", recogniser=Engine().reader("hi")).text == text
    assert "so Tesseract reads hi" in caplog.text


def test_wrong_files_are_explained(folder, tmp_path):
    (tmp_path / "bare.onnx").symlink_to(folder / "inference.onnx")
    (tmp_path / "notes.onnx").write_text("hello")
    for name, cause in {
        "bare.onnx": "needs a list of its 18708 characters",
        "notes.onnx": "not a text recognition model",
        "gone.onnx": "does not exist",
        "": "has no inference.onnx",
    }.items():
        with pytest.raises(ModelError, match=cause):
            Engine(reader_model=tmp_path / name).reader()


def test_korean_gets_a_second_opinion_that_has_its_letters(hub, monkeypatch):
    monkeypatch.delenv("LINETRAIL_READER_MODEL")
    recogniser = Engine().reader("ko")
    assert any("/PaddlePaddle/korean_PP-OCRv5_mobile_rec_onnx/" in path for path in hub.paths)
    assert recogniser.second and not recogniser.decides_alone
