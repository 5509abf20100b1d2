"""A courier for each of the operator's destinations."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from linetrail_server.delivery.courier import Courier
from linetrail_server.delivery.links import PictureLinks
from linetrail_server.delivery.mqtt import ListCameras, Mqtt
from linetrail_server.delivery.transport import Transport
from linetrail_server.delivery.webhooks import Webhook
from linetrail_server.history.archive import Archive
from linetrail_server.settings import Settings
from linetrail_server.telemetry.metrics import Metrics


def make_couriers(
    settings: Settings,
    archive: Archive,
    metrics: Metrics,
    links: PictureLinks,
    list_cameras: ListCameras,
    may_send: Callable[[str], bool],
) -> dict[str, Courier]:
    """By their destinations' labels. None has started."""
    series = metrics.of_delivery()
    transports: dict[str, Transport] = {h.label: Webhook(h, links) for h in settings.webhooks}
    if mqtt := settings.mqtt:
        left_out = series.pictures_left_out.labels(mqtt.label)
        transports[mqtt.label] = Mqtt(mqtt, archive, list_cameras, left_out)
    return {
        d.label: Courier(d, transports[d.label], archive, series, partial(may_send, d.label))
        for d in settings.destinations
    }
