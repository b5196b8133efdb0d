"""What the dashboard reads, beyond the commands' own operations."""
