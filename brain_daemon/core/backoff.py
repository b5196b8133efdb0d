"""When to try again: after a worker's crash, and after a server's failures."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class RestartPolicy:
    first_delay: float = 0.5
    longest_delay: float = 30.0
    crashes_to_park: int = 5
    window: float = 300.0
    cooldown: float = 600.0


@dataclass
class CrashRecord:
    policy: RestartPolicy
    _recent: list[float] = field(default_factory=list)

    def crashed(self, now: float) -> tuple[bool, float]:
        """Whether to park the worker, and the seconds until its next start."""
        self._recent = [at for at in self._recent if now - at < self.policy.window] + [now]
        if len(self._recent) >= self.policy.crashes_to_park:
            self._recent.clear()
            return True, self.policy.cooldown
        delay = self.policy.first_delay * 2 ** (len(self._recent) - 1)
        return False, min(delay, self.policy.longest_delay)


@dataclass
class Breaker:
    """Opens after failures in a row. Past the cooldown, the next call closes or reopens it."""

    threshold: int
    cooldown: float
    _failures: int = 0
    _failed_at: float = 0.0

    def is_open(self, now: float) -> bool:
        return self._failures >= self.threshold and now - self._failed_at < self.cooldown

    def failed(self, now: float) -> None:
        self._failures += 1
        self._failed_at = now

    def succeeded(self) -> None:
        self._failures = 0
