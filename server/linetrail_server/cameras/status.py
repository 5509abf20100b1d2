"""Whether a camera's frames are arriving, for its watchers, the log and the metrics."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial

from linetrail_api.v1 import text_tracking_pb2 as pb
from linetrail_server.telemetry.logs import log
from linetrail_server.telemetry.metrics import Metrics

STRAGGLER_SECONDS = 10.0  # results from before an outage can arrive after its report
STATES = {
    pb.CAMERA_STATE_IDLE: "idle",
    pb.CAMERA_STATE_CONNECTING: "connecting",
    pb.CAMERA_STATE_LIVE: "live",
    pb.CAMERA_STATE_DOWN: "down",
}


class Status:
    def __init__(self, camera: str, metrics: Metrics, on_change: Callable[[], None]) -> None:
        self.state, self.problem = pb.CAMERA_STATE_IDLE, ""
        self.last_frame: float | None = None  # this and the next in Unix seconds
        self._last_outage = 0.0
        self._wanted_since = time.monotonic()
        self._camera, self._on_change = camera, on_change
        self._reconnects = metrics.reconnects.labels(camera)
        for state, label in STATES.items():
            metrics.camera_state.labels(camera, label).set_function(partial(self.is_in, state))
        metrics.frame_age.labels(camera).set_function(self._frame_age)

    def is_in(self, state: pb.CameraState.ValueType) -> bool:
        return self.state == state

    def set(self, state: pb.CameraState.ValueType, problem: str = "") -> None:
        if (state, problem) == (self.state, self.problem):
            return
        if self.is_in(pb.CAMERA_STATE_IDLE):
            self._wanted_since = time.monotonic()
        self.state, self.problem = state, problem
        self._on_change()
        report = log.warning if problem else log.info
        report(f"camera {STATES[state]}", camera=self._camera, problem=problem or None)

    def note_outage(self, problem: str) -> None:
        self._reconnects.inc()
        self._last_outage = time.time()
        self.set(pb.CAMERA_STATE_DOWN, problem)

    def note_frame(self, wall_time: float | None) -> None:
        self.last_frame = wall_time
        if not 0 <= self._last_outage - (wall_time or 0) < STRAGGLER_SECONDS:
            self.set(pb.CAMERA_STATE_LIVE)

    def _frame_age(self) -> float:
        if self.is_in(pb.CAMERA_STATE_IDLE):
            return 0.0
        waited = time.monotonic() - self._wanted_since
        return min(waited, time.time() - self.last_frame) if self.last_frame else waited
