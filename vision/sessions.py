"""Runs 8-bit ONNX networks on the CPU."""

from pathlib import Path
from typing import Any

import cv2

_VNNI_FEATURES = (23, 28)  # OpenCV's numbers for AVX512-VNNI and AVX-VNNI.


def open_session(network: Path) -> Any:
    """Each run takes one core: an image to each core is faster than all cores to each."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    if not any(map(cv2.checkHardwareSupport, _VNNI_FEATURES)):
        # Without VNNI, x86 processors overflow on 8-bit sums. This slower mode avoids that.
        options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
