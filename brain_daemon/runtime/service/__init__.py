"""The daemon and its watchdog as launchd agents, or as systemd user units."""
