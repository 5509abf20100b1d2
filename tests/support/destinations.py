"""A real MQTT broker, and a webhook's receiver that checks signatures as its users would."""

import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

from paho.mqtt.client import CallbackAPIVersion, Client
from standardwebhooks import Webhook

from tests.support.programs import eventually, free_port, is_listening, program
from tests.support.web import WebServer

SECRET = "whsec_bGluZXRyYWlsJ3MgdGVzdHMgc2lnbiB3aXRoIHRoaXM="
URL_SECRET = "s3cret-in-the-url"


class Broker:
    """Mosquitto, with a lasting subscription to everything. `messages` is what that has got."""

    def __init__(self, folder, *settings):
        self.port, self.messages = free_port(), []
        self.url = f"mqtt://user:{URL_SECRET}@127.0.0.1:{self.port}"
        self._config = folder / "mosquitto.conf"
        lines = [f"listener {self.port} 127.0.0.1", "allow_anonymous true", "user root"]
        lines += ["persistence true", f"persistence_location {folder}/", "log_dest none"]
        self._config.write_text("\n".join([*lines, *settings]))

    def __enter__(self):
        self.start()
        subscribed = threading.Event()
        self._client = client = Client(CallbackAPIVersion.VERSION2, "test", clean_session=False)
        client.on_message = lambda _, __, got: self.messages.append((got.topic, got.payload))
        client.on_subscribe = lambda *_: subscribed.set()
        client.reconnect_delay_set(1, 1)
        client.connect("127.0.0.1", self.port)
        client.subscribe("#", qos=1)
        client.loop_start()
        assert subscribed.wait(30)
        return self

    def __exit__(self, *_):
        self._client.disconnect()
        self._client.loop_stop()
        self.stop()

    def start(self):
        self._process = subprocess.Popen([program("mosquitto"), "-c", self._config])
        eventually(lambda: is_listening(self.port))

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def publish_retained(self, topic, payload):
        self._client.publish(topic, payload, qos=1, retain=True).wait_for_publish(30)

    def retained(self):
        """What a newcomer is given. A message of its own shows when that is over."""
        found, client = {}, Client(CallbackAPIVersion.VERSION2)
        client.on_message = lambda _, __, got: found.update({got.topic: (got.retain, got.payload)})
        client.connect("127.0.0.1", self.port)
        client.subscribe("#")
        client.publish("over")
        while "over" not in found:
            client.loop(1)
        client.disconnect()
        return {topic: payload for topic, (is_retained, payload) in found.items() if is_retained}

    def payloads(self, topic):
        return [payload for name, payload in self.messages if name == f"linetrail/{topic}"]

    def sightings(self, camera="gate"):
        return [json.loads(payload) for payload in self.payloads(f"{camera}/sighting")]


class WebhookReceiver(WebServer):
    """It answers `status`, but 400 to a text in `refused`, and /hung never answers. `tries` has
    each path, id, body and status. It also takes what is sent to it as a proxy."""

    def __init__(self):
        super().__init__(_Handler)
        self.status, self.refused, self.tries = 204, (), []

    def table(self, name, *lines):
        url = f"http://127.0.0.1:{self.server_port}/{name}?key={URL_SECRET}"
        keys = f'name = "{name}"', f'url = "{url}"', f'secret = "{SECRET}"'
        return "\n".join(["[[webhooks]]", *keys, *lines, ""])

    def taken(self, name):
        """The events that were accepted, less those that came again."""
        accepted = {
            id: event for path, id, event, status in self.tries if (path, status) == (name, 204)
        }
        return list(accepted.values())

    def texts(self, name):
        return [event["data"]["text"] for event in self.taken(name)]

    def told(self, name):
        return ["{stage} {text}".format(**event["data"]) for event in self.taken(name)]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        name = urlsplit(self.path).path[1:]
        body = self.rfile.read(int(self.headers["Content-Length"]))
        event = Webhook(SECRET).verify(body, dict(self.headers))
        status = 400 if event["data"]["text"] in self.server.refused else self.server.status
        if name == "hung":
            self.server.closed.wait()
            return
        self.server.tries.append((name, self.headers["webhook-id"], event, status))
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass
