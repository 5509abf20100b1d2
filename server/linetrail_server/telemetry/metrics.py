"""The Prometheus metrics. Labels come only from the code and from the operator's settings."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    Metric,
    ProcessCollector,
    disable_created_metrics,
)
from prometheus_client.registry import Collector

from linetrail.continuity.open_tracks import OpenTracks
from linetrail.events import (
    Event,
    FieldValue,
    FrameResult,
    Gap,
    GapReason,
    GraphCounts,
    Summary,
    TextReading,
    Track,
    TrackStart,
)

UPLOADS = ""  # the camera label of everything that clients send
# A comma before three digits may be a decimal point or may count thousands, so that is no number.
NUMBER = re.compile(r"[-+]?([0-9]+(\.[0-9]*|,(?![0-9]{3}$)[0-9]+)?|\.[0-9]+)")
NO_DETECTION = GraphCounts()
LATENCY_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.25, 0.5, 1, 2.5, 10)
STAGE_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)


@dataclass(frozen=True)
class StoreMetrics:
    sightings: Counter
    up: Gauge
    waiting: Gauge
    size: Gauge
    lost: Counter
    forgotten: Counter
    rewinds: Counter


@dataclass(frozen=True)
class DeliveryMetrics:
    backlog: Gauge
    outcomes: Counter
    pictures_left_out: Counter


class Metrics:
    def __init__(self) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        counter, gauge = self._counter, self._gauge
        self.received = counter("frames_received", "Frames decoded.", "camera")
        self.analysed = counter("frames_analysed", "Frames answered.", "camera")
        self.dropped = counter("frames_dropped", "Live frames skipped to keep up.", "camera")
        self.damaged = counter("damaged_packets", "Packets that could not be decoded.", "camera")
        self.latency = self._histogram(
            "frame_latency", "From a live frame's arrival to its result.", "camera", LATENCY_BUCKETS
        )
        self.stages = self._histogram(
            "stage", "CPU time of a stage, on the frames where it ran.", "stage", STAGE_BUCKETS
        )
        self.tracks = counter("tracks", "Tracks started.", "camera")
        self.open_tracks = gauge("open_tracks", "Tracks that have not ended.", "camera")
        self.unread = counter("unread_tracks", "Tracks that could not be read.", "camera")
        self.matches = counter(
            "pattern_matches", "Tracks whose text matched a named pattern.", "camera", "pattern"
        )
        self.fields = gauge("field_value", "A field, while it is a number.", "camera", "field")
        self.vertices = counter("graph_vertices", "Before and after tracklets.", "phase")
        self.edges = counter("graph_edges", "Before and after tracklets.", "phase")
        self.patches = counter("cnn_patches", "Regions scored by the character network.")
        self.camera_state = gauge("camera_state", "1 for the camera's state.", "camera", "state")
        self.frame_age = gauge(
            "camera_last_frame_age_seconds", "Since its last frame; 0 while idle.", "camera"
        )
        self.camera_load = gauge("camera_load_cores", "The load that it is placed by.", "camera")
        self.reconnects = counter("camera_reconnects", "Lost or failed connections.", "camera")
        self.watchers = gauge("camera_watchers", "Calls that are watching it.", "camera")
        self.active_streams = gauge("active_streams", "Uploads, pictures and cameras in hand.")
        self.stream_capacity = gauge("stream_capacity", "The limit on active streams.")
        self.ready = gauge("ready", "1 while new streams can start.")
        self.workers = gauge("workers", "Workers that are ready.")
        self.worker_restarts = counter("worker_restarts", "Workers replaced.", "reason")
        self.calls = counter("rpcs", "Calls ended.", "method", "code")
        self.call_seconds = self._histogram(
            "rpc_duration", "How long calls took.", "method", (*LATENCY_BUCKETS, 60, 600)
        )
        self.config_is_valid = gauge("config_valid", "0 if the last reload was refused.")
        self.config_is_valid.set(1)
        for reason in ("start", "crash", "hang"):
            self.worker_restarts.labels(reason)
        for phase in ("before", "after"):
            self.vertices.labels(phase)
            self.edges.labels(phase)

    def of_store(self) -> StoreMetrics:
        """Only a server with a store has these series."""
        counter, gauge = self._counter, self._gauge
        self.sightings = counter("sightings_stored", "Sightings stored.", "camera")
        return StoreMetrics(
            sightings=self.sightings,
            up=gauge("store_up", "0 while the store fails."),
            waiting=gauge("store_buffer_ratio", "The share of the buffer that waits to be stored."),
            size=gauge("store_bytes", "What retention counts for the cameras' sightings."),
            lost=counter("sightings_lost", "Sightings that found no room, or were refused."),
            forgotten=counter("sightings_forgotten", "Sightings that retention removed."),
            rewinds=counter("store_rewinds", "Times that the store was found replaced or older."),
        )

    def of_delivery(self) -> DeliveryMetrics:
        return DeliveryMetrics(
            self._gauge("delivery_backlog", "Notices that wait for a destination.", "destination"),
            self._counter("deliveries", "Notices, and failed tries.", "destination", "outcome"),
            self._counter("pictures_left_out", "Too large for the broker.", "destination"),
        )

    def observe_fleet(self, replicas: Callable[[], int], unplaced: Callable[[], int]) -> None:
        self._gauge("fleet_replicas", "Replicas that share the store.").set_function(replicas)
        self._gauge("fleet_unplaced_cameras", "Cameras that no replica has.").set_function(unplaced)

    def observe_workers(self, pids: Callable[[], Mapping[int, int]]) -> None:
        """`pids` gives the running processes, by their workers' numbers."""
        self.registry.register(_WorkerProcesses(pids))

    def forget_camera(self, name: str) -> None:
        for metric in vars(self).values():
            if isinstance(metric, Counter | Gauge | Histogram):
                with suppress(ValueError):  # it has no such label
                    metric.remove_by_labels({"camera": name})

    def _counter(self, name: str, description: str, *labels: str) -> Counter:
        return Counter(f"linetrail_{name}", description, labels, registry=self.registry)

    def _gauge(self, name: str, description: str, *labels: str) -> Gauge:
        return Gauge(f"linetrail_{name}", description, labels, registry=self.registry)

    def _histogram(
        self, name: str, description: str, label: str, buckets: tuple[float, ...]
    ) -> Histogram:
        name = f"linetrail_{name}_seconds"
        return Histogram(name, description, [label], registry=self.registry, buckets=buckets)


class Meter:
    """Counts the streams of one camera, or all uploads. A series starts at 0, or an alert on its
    increase would miss the first count."""

    def __init__(self, metrics: Metrics, camera: str, patterns: Iterable[str] = ()) -> None:
        self._metrics, self._camera = metrics, camera
        self._received = metrics.received.labels(camera)
        self._analysed = metrics.analysed.labels(camera)
        self._dropped = metrics.dropped.labels(camera)
        self._latency = metrics.latency.labels(camera)
        self._tracks = metrics.tracks.labels(camera)
        self._unread = metrics.unread.labels(camera)
        self._matches = {name: metrics.matches.labels(camera, name) for name in patterns}
        self.damaged = metrics.damaged.labels(camera)
        self.open_tracks = metrics.open_tracks.labels(camera)

    def count_work(self, stages: Mapping[str, float], graph: GraphCounts) -> None:
        """Count one frame, and what it cost."""
        metrics = self._metrics
        self._received.inc()
        for stage, seconds in stages.items():
            if seconds > 0:
                metrics.stages.labels(stage).observe(seconds)
        if graph == NO_DETECTION:  # as on most frames
            return
        metrics.vertices.labels("before").inc(graph.vertices)
        metrics.vertices.labels("after").inc(graph.reduced_vertices)
        metrics.edges.labels("before").inc(graph.edges)
        metrics.edges.labels("after").inc(graph.reduced_edges)
        metrics.patches.inc(graph.cnn_patches)

    def count_event(self, event: Event, earlier: OpenTracks) -> None:
        match event:
            case FrameResult():
                self._analysed.inc()
                if event.wall_time:
                    self._latency.observe(max(time.time() - event.wall_time, 0))
            case Gap(reason=GapReason.DROPPED):
                self._received.inc(event.frames)
                self._dropped.inc(event.frames)
            case Summary():
                self.damaged.inc(event.damaged_packets - earlier.damaged_packets)
                self._metrics.fields.remove_by_labels({"camera": self._camera})
            case FieldValue() if self._camera != UPLOADS:
                self._show(event)
            case TrackStart():
                self._tracks.inc()
            case TextReading() | Track():
                if isinstance(event, Track) and event.unread:
                    self._unread.inc()
                for name in (self._matches.keys() & event.matches) - earlier.matches(
                    event.track_id
                ):
                    self._matches[name].inc()

    def _show(self, field: FieldValue) -> None:
        """What is no number has no series, so that nothing is drawn or alerted from an old one."""
        gauge, text = self._metrics.fields, (field.value or "").replace("−", "-")
        if NUMBER.fullmatch(text):
            gauge.labels(self._camera, field.name).set(float(text.replace(",", ".")))
        else:
            gauge.remove_by_labels({"camera": self._camera, "field": field.name})


class _WorkerProcesses(Collector):
    """The usual process metrics, for each worker."""

    def __init__(self, pids: Callable[[], Mapping[int, int]]) -> None:
        self._pids = pids

    def collect(self) -> Iterator[Metric]:
        families: dict[str, Metric] = {}
        for number, pid in self._pids().items():
            collector = ProcessCollector("linetrail_worker", pid.__str__, registry=None)
            for found in collector.collect():
                empty = Metric(found.name, found.documentation, found.type)
                family = families.setdefault(found.name, empty)
                for sample in found.samples:
                    family.add_sample(sample.name, {"worker": str(number)}, sample.value)
        return iter(families.values())
