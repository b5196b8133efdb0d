"""What keeps the services running: supervisor, scheduler, heartbeat, lock and socket."""
