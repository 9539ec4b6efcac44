"""Runs 8-bit ONNX networks on the CPU."""

from pathlib import Path
from typing import Any

import cv2

_VNNI_FEATURES = (23, 28)  # OpenCV's numbers for AVX512-VNNI and AVX-VNNI.


def open_session(network: Path | bytes, cores: int = 1) -> Any:
    """Opens a network whose every run takes so many cores.

    An image to each core is faster than all cores to each image.
    """
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = cores
    options.add_session_config_entry("session.force_spinning_stop", "1")  # Between runs.

    has_vnni = any(cv2.checkHardwareSupport(feature) for feature in _VNNI_FEATURES)
    if not has_vnni:
        # Without VNNI, x86 processors overflow on 8-bit sums. This slower mode avoids that.
        options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
