"""Training an adapter. MLX is imported only in a child process."""
