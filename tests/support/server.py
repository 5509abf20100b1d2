"""A real `linetrail serve`, on ports of its own."""

import json
import os
import signal
import subprocess
import sys
import urllib.error
import urllib.request
from functools import cached_property

import grpc
import psutil
from prometheus_client.parser import text_string_to_metric_families

from linetrail_api.v1 import text_tracking_pb2 as pb
from linetrail_api.v1.text_tracking_pb2_grpc import TextTrackingServiceStub
from linetrail_client import Client
from tests.support.forked import Forked
from tests.support.programs import LINETRAIL, eventually

END = pb.TrackRequest(end=pb.EndOfInput())


def config(**options):
    return pb.TrackRequest(config=pb.TrackConfig(options=pb.Options(**options)))


def chunk(data):
    return pb.TrackRequest(chunk=data)


def camera_table(name, url, *lines):
    return "\n".join([f"[cameras.{name}]", f'url = "{url}"', *lines, ""])


class Server:
    """`config` is the text of its TOML file. `ssl_context` and `token` are for `get`.

    A `forked` one starts sooner, but is not started and ended as an installed program is.
    """

    def __init__(self, folder, *arguments, config="", env=None, workers=1, forked=False):
        self.config_file = folder / "linetrail.toml"
        self.config_file.write_text(config)
        self.ssl_context = self.token = None
        self._log = folder / "log.jsonl"
        command = [LINETRAIL, "serve", "--config", self.config_file, "--workers", str(workers)]
        command += ["--listen", "127.0.0.1:0", "--http", "127.0.0.1:0", *arguments]
        env = os.environ | (env or {})
        with self._log.open("wb") as log:
            if forked:
                self.process = Forked(command, self._log, env, folder)
            else:
                self.process = subprocess.Popen(command, stderr=log, env=env, cwd=folder)

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        for connection in ("client", "channel"):
            if connection in vars(self):
                vars(self)[connection].close()
        self.process.kill()  # its workers end when it does
        self.process.wait()
        print(self.log_text[-6000:] if failure else "", end="", file=sys.stderr)

    @property
    def log_text(self):
        return self._log.read_text()

    def logged(self, event):
        """The log's records of one event. Every line must be JSON."""
        lines = self.log_text.split("\n")[:-1]
        assert all(line.startswith("{") for line in lines), self.log_text
        return [record for record in map(json.loads, lines) if record["event"] == event]

    @cached_property
    def address(self):
        return eventually(lambda: self.logged("listening"))[0]["grpc"]

    @cached_property
    def url(self):
        return eventually(lambda: self.logged("listening"))[0]["http"]

    @cached_property
    def client(self):
        return Client(self.address, self.token)

    @cached_property
    def channel(self):
        return grpc.insecure_channel(self.address)

    @property
    def stub(self):
        return TextTrackingServiceStub(self.channel)

    @property
    def workers(self):
        return psutil.Process(self.process.pid).children()

    def worker(self, role, index=0):
        """The newest process of one of the workers for "cameras" or for "uploads"."""
        records = [record for record in self.logged("worker ready") if record["role"] == role]
        pids = {record["worker"]: record["pid"] for record in records}
        return psutil.Process(pids[sorted(pids)[index]])

    def ready(self):
        def is_ready():
            assert not self.logged("worker failed its self-test"), self.log_text
            return self.get("/readyz")[0] == 200

        eventually(is_ready)
        return self

    def get(self, path, **headers):
        if self.token:
            headers.setdefault("Authorization", f"Bearer {self.token}")
        request = urllib.request.Request(self.url + path, headers=headers)
        try:
            with urllib.request.urlopen(request, timeout=30, context=self.ssl_context) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            with error:
                return error.code, error.read().decode()

    def samples(self):
        families = text_string_to_metric_families(self.get("/metrics")[1])
        return [sample for family in families for sample in family.samples]

    def metric(self, name, **labels):
        """The sum of the matching series, or None if there are none."""
        samples = [sample for sample in self.samples() if sample.name == f"linetrail_{name}"]
        values = [sample.value for sample in samples if labels.items() <= sample.labels.items()]
        return sum(values) if values else None

    def reload(self, config):
        self.config_file.write_text(config)
        self.process.send_signal(signal.SIGHUP)
