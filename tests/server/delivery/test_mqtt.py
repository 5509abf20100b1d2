"""What a real broker is left holding, and one that hangs up on large packets."""

import json
import os

from linetrail import Store
from linetrail.history.records import CameraValue
from tests.server.delivery.test_couriers import idle_camera
from tests.support.destinations import Broker
from tests.support.programs import eventually
from tests.support.sightings import NOW, record, seen

FIELDS = r"fields = { pressure = { region = '10%,20%,40%,30%', pattern = '-?\d+\.\d' } }"
SENSOR = "homeassistant/sensor/linetrail/gate_pressure/config"


def test_a_broker_keeps_states_and_fields_but_no_picture_and_no_large_one_blocks_it(
    start_server, stack, tmp_path
):
    broker = stack.enter_context(Broker(tmp_path, "max_packet_size 20000"))
    store = stack.enter_context(Store(tmp_path / "history.db", create=True))
    for stale in "linetrail/old/scene", "linetrail/gate/field/old", SENSOR.replace("gate", "old"):
        broker.publish_retained(stale, b"from before")
    broker.publish_retained("homeassistant/sensor/other/a/config", b"not ours")
    config = f'mqtt.url = "{broker.url}"\n' + idle_camera("gate", FIELDS)
    server = start_server("--store", store.database.path, config=config)
    eventually(lambda: broker.payloads("gate/status"))
    record(
        store,
        *(CameraValue("gate", "pressure", NOW + n, v, 0.9) for n, v in enumerate([None, "1.5"])),
        *(seen("LARGE", picture=os.urandom(30_000)), seen("SMALL", picture=b"jpeg")),
    )
    eventually(lambda: len(broker.sightings()) == 4)
    assert set(broker.payloads("gate/scene")) == {b"jpeg"}
    eventually(lambda: server.metric("pictures_left_out_total") == 2)
    values = [json.loads(row) for row in broker.payloads("gate/field/pressure")]
    assert [(row["type"], row["value"]) for row in values] == [("field", None), ("field", "1.5")]

    retained = broker.retained()
    sensor = json.loads(retained.pop(SENSOR))
    assert json.loads(retained.pop(sensor["state_topic"])) == values[-1]
    assert [retained.pop(each["topic"]) for each in sensor["availability"]] == [b"online", b"idle"]
    assert retained == {"homeassistant/sensor/other/a/config": b"not ours"}
    server.reload(config.replace(FIELDS, ""))
    eventually(lambda: not {SENSOR, sensor["state_topic"]} & broker.retained().keys())
