"""The peer: RapidOCR's text detector with its default model and settings, on one thread."""

from functools import cache

import numpy as np


@cache
def engine():
    from rapidocr import RapidOCR

    settings = {
        "Global.log_level": "error",
        "EngineConfig.onnxruntime.intra_op_num_threads": 1,
        "EngineConfig.onnxruntime.inter_op_num_threads": 1,
    }
    return RapidOCR(params=settings)


def detect(picture: np.ndarray) -> list[dict]:
    """Lines in a BGR picture, as rows with a `polygon`."""
    boxes = engine()(picture, use_det=True, use_cls=False, use_rec=False).boxes
    return [] if boxes is None else [{"polygon": box.tolist()} for box in boxes]
