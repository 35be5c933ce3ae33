"""ONNX Runtime, which is imported only when a network is first needed."""

import os
from typing import Any


def onnx_runtime() -> Any:
    # Left alone, the library reports its use to its maker.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


def open_session(network: bytes) -> Any:
    runtime = onnx_runtime()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1  # each core has its own worker
    options.enable_mem_pattern = False  # it would plan anew for every number of pulses
    options.log_severity_level = 3
    return runtime.InferenceSession(network, options, ["CPUExecutionProvider"])


def named_inputs(*inputs: Any) -> dict[str, Any]:
    return {f"input{at}": array for at, array in enumerate(inputs)}
