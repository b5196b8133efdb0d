"""The daemon's side of the Claude Code hooks."""
