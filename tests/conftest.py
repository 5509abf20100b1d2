"""Fixtures for the tests that talk to a real server, and the rules of the whole run."""

import os
import shlex
import sys
from contextlib import ExitStack
from functools import lru_cache
from importlib.metadata import distribution

import pytest

from linetrail_cli.main import main
from tests.support.cameras import PASSWORD, HttpCamera, RtspServer
from tests.support.destinations import Broker, WebhookReceiver
from tests.support.postgres import Postgres
from tests.support.programs import ROOT, eventually, free_port
from tests.support.server import Server, camera_table

# The tests read with the default model, from a wheel that holds a copy, and download nothing.
READER_MODEL = distribution("rapidocr").locate_file("rapidocr/models/PP-OCRv6_rec_small.onnx")
os.environ["LINETRAIL_READER_MODEL"] = str(READER_MODEL)
# Tests run side by side, and a thread pool's waiting would burn the others' cores.
for pool in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
    os.environ.setdefault(pool, "1")

# The folders with the longest files. Begun first, they leave no core idle at the end.
LONGEST = "tests/training", "tests/engine/tracking", "tests/server", "tests/clients", "tests/docker"


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not item.nodeid.startswith((*LONGEST, "tests/test_")))


@pytest.fixture(scope="session", autouse=True)
def _load_each_network_once():
    """Loading the networks takes longer than tracking most of the tests' clips."""
    from linetrail.models.network import Network

    load = Network.__init__

    @lru_cache(maxsize=16)
    def loaded(path, threads):
        load(network := Network.__new__(Network), path, threads)
        return vars(network)

    def share(network, path, threads=1):
        if path == READER_MODEL or path.is_relative_to(ROOT / "engine"):
            vars(network).update(loaded(path, threads))
        else:
            load(network, path, threads)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Network, "__init__", share)
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_a_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_a_skip_in_ci((yield))


def _fail_a_skip_in_ci(report):
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"no test may be skipped in CI: {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server with default settings, for the tests that leave it as they found it."""
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running.ready()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A server with a camera that reads, and one that is never there."""
    with HttpCamera() as camera:
        config = camera_table(
            "gate", camera.url(), r"patterns = {gate = 'GATE \d+', exit = 'EXIT'}"
        )
        config += camera_table("lost", f"rtsp://cam:{PASSWORD}@127.0.0.1:{free_port()}/")
        with Server(tmp_path_factory.mktemp("site"), config=config, forked=True) as server:
            server.camera = camera
            eventually(lambda: server.metric("pattern_matches_total", pattern="gate"))
            yield server


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as running:
        yield running


@pytest.fixture(params=["sqlite", "postgresql"])
def location(request, tmp_path):
    """Where to make a new store, on each of the databases in turn."""
    if request.param == "sqlite":
        return str(tmp_path / "history.db")
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def stack():
    """Closes whatever a test starts."""
    with ExitStack() as started:
        yield started


@pytest.fixture
def start_server(stack, tmp_path_factory):
    """Unless `env` says otherwise, its workers spare themselves the second opinion."""

    def start(*arguments, env=None, forked=True, **keywords):
        folder = tmp_path_factory.mktemp("server")
        env = {"LINETRAIL_READER_MODEL": "linetrail"} | (env or {})
        server = Server(folder, *arguments, env=env, forked=forked, **keywords)
        return stack.enter_context(server)

    return start


@pytest.fixture
def broker(stack, tmp_path):
    return stack.enter_context(Broker(tmp_path))


@pytest.fixture
def receiver(stack):
    return stack.enter_context(WebhookReceiver())


@pytest.fixture
def http_camera(stack):
    return stack.enter_context(HttpCamera())


@pytest.fixture
def rtsp_server(stack, tmp_path):
    return stack.enter_context(RtspServer(tmp_path))


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command line in this process, in an empty folder: (status, output, errors)."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["linetrail", *shlex.split(line)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code or 0, *capsys.readouterr()

    return run
