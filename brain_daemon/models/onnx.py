"""Settings that the built-in models run with."""

import os

import onnxruntime

THREADS = min(os.cpu_count() or 1, 4)


def session_options(threads: int = THREADS) -> onnxruntime.SessionOptions:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # The arena never gives memory back, and threads left spinning starve the event loop.
    options.enable_cpu_mem_arena = False
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return options
