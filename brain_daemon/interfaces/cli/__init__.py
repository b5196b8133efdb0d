"""The `brainctl` command."""
