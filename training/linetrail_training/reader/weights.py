"""A reader's network to the 8-bit file that the engine runs, and back again to be trained on."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
import torch
from torch import Tensor

from linetrail.geometry import Array
from linetrail_training.export import export_onnx
from linetrail_training.quantise import quantise
from linetrail_training.reader.network import ExportedReader, Layer, ReaderNetwork
from linetrail_training.synthesis.alphabet import alphabet
from linetrail_training.synthesis.strips import HEIGHT

OUTPUTS = "present", "steps", "symbols", "odds"
KERNEL_SIZE = 0.1  # the root mean square of a trained kernel, which the learning rates suit


def export_float(network: ReaderNetwork, path: Path) -> None:
    example = torch.zeros(1, HEIGHT, 64, 3, dtype=torch.uint8)
    export_onnx(ExportedReader(network), example, {2: "width"}, path, "strip", OUTPUTS)
    model = onnx.load(path)
    onnx.helper.set_model_props(model, {"symbols": alphabet()})
    onnx.save(model, path)


def export_reader(network: ReaderNetwork, path: Path, strips: Iterable[Array]) -> None:
    """`strips` show the range of each layer's values."""
    with TemporaryDirectory(dir=path.parent) as folder:
        export_float(network, Path(folder) / path.name)
        quantise(Path(folder) / path.name, path, strips)


@torch.no_grad()
def restore_reader(network: ReaderNetwork, path: Path) -> None:
    """Give the network an exported reader's weights. It then reads as that does, in `eval` mode."""
    graph = onnx.load(path).graph
    stored = {t.name: torch.tensor(onnx.numpy_helper.to_array(t)) for t in graph.initializer}
    makers = {output: node for node in graph.node for output in node.output}

    def dequantised(name: str) -> Tensor:
        values, scales = (stored[part] for part in makers[name].input[:2])
        return values * scales.reshape(-1, *[1] * (values.ndim - 1))

    convolutions = [list(map(dequantised, n.input[1:])) for n in graph.node if n.op_type == "Conv"]
    layers = [module for module in network.modules() if isinstance(module, Layer)]
    wide = [(kernel, bias) for kernel, bias in convolutions if len(kernel) > 1]
    if [kernel.shape for kernel, _ in wide] != [layer.conv.weight.shape for layer in layers]:
        raise ValueError(f"{path} does not hold a reader of this size")
    for layer, (kernel, bias) in zip(layers, wide, strict=True):
        gain = kernel.square().mean((1, 2, 3)).sqrt().clamp(min=1e-8) / KERNEL_SIZE
        layer.conv.weight.copy_(kernel / gain[:, None, None, None])
        layer.norm.reset_running_stats()
        layer.norm.weight.copy_(gain)
        layer.norm.bias.copy_(bias)
    kernel, bias = next(pair for pair in convolutions if len(pair[0]) == 1)
    network.present.load_state_dict({"weight": kernel, "bias": bias})
    table = next(node.input[1] for node in graph.node if node.op_type == "MatMulInteger")
    scales = stored[table.removesuffix("quantized") + "scale"]
    bias = next(values for name, values in stored.items() if name.endswith("symbols.bias"))
    network.symbols.load_state_dict({"weight": (stored[table] * scales).T, "bias": bias})


@torch.no_grad()
def settle_norms(network: ReaderNetwork, strips: Tensor) -> None:
    """Give restored batch norms the statistics of these strips, without changing any answer."""

    def settle(layer: Layer, inputs: tuple[Tensor]) -> None:
        norm, planes = layer.norm, layer.conv(*inputs)
        assert norm.running_mean is not None and norm.running_var is not None
        variance, mean = torch.var_mean(planes, (0, 2, 3))
        gain = norm.weight * (norm.running_var + norm.eps).rsqrt()
        norm.bias.add_(gain * (mean - norm.running_mean))
        norm.weight.copy_(gain * (variance + norm.eps).sqrt())
        norm.running_mean.copy_(mean)
        norm.running_var.copy_(variance)

    layers = [module for module in network.modules() if isinstance(module, Layer)]
    hooks = [layer.register_forward_pre_hook(settle) for layer in layers]
    network.eval()(strips)
    for hook in hooks:
        hook.remove()
