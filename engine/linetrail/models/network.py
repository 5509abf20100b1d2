"""A network on onnxruntime."""

from __future__ import annotations

from pathlib import Path

import onnxruntime

from linetrail.errors import ModelError
from linetrail.geometry import Array

onnxruntime.disable_telemetry_events()  # for a program that imported it before linetrail


class Network:
    def __init__(self, path: Path, threads: int = 1) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4
        # Idle threads that spin would be charged to every frame.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # A memory plan is kept for every input shape, and ours take any shape.
        options.enable_mem_pattern = False
        # Each network's arena would keep the most that it ever took, for itself alone.
        options.enable_cpu_mem_arena = False
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors share no other base
            reason = " ".join(str(error).split())
            raise ModelError(f"cannot load the model {path}: {reason}") from None
        self._input = self._session.get_inputs()[0].name
        self.metadata: dict[str, str] = dict(self._session.get_modelmeta().custom_metadata_map)

    def __call__(self, batch: Array) -> Array:
        return self.outputs(batch)[0]

    def outputs(self, batch: Array) -> list[Array]:
        return list(self._session.run(None, {self._input: batch}))
