"""One reader for each kind of source. Each is an entry point in `brain_daemon.sources`."""
