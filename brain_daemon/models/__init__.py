"""The embedder, the judge, and the queue in front of Ollama."""
