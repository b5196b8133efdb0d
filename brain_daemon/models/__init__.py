"""The embedder, the judge, and the queue in front of Ollama."""

import os

# onnxruntime reports its own start to Microsoft, before any call could tell it not to.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
