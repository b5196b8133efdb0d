"""The daemon's loops, found through the entry-point group `brain_daemon.workers`."""
