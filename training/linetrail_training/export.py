"""Networks to ONNX files and back."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn


def export_onnx(
    network: nn.Module,
    example: Tensor,
    free_axes: dict[int, str],
    path: Path,
    input_name: str = "input",
    output_names: Sequence[str] = ("output",),
) -> None:
    """Batch norms stay unfolded, so that the file can be trained further."""
    partial = path.with_suffix(".partial")
    with warnings.catch_warnings(action="ignore"):  # the newer exporter needs onnxscript
        torch.onnx.export(
            network.eval(),
            (example,),
            partial,
            input_names=[input_name],
            output_names=list(output_names),
            dynamic_axes={input_name: free_axes},
            do_constant_folding=False,
            dynamo=False,
        )
    partial.replace(path)


def load_onnx_weights(network: nn.Module, path: Path) -> None:
    stored = {
        tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor))
        for tensor in onnx.load(path).graph.initializer
    }
    missing, _ = network.load_state_dict(stored, strict=False)
    if any(not name.endswith("num_batches_tracked") for name in missing):
        raise ValueError(f"{path} does not hold this network's weights")
