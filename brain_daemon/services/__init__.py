"""The use cases. Each module declares the operations that it serves."""
