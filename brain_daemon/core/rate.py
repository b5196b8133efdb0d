"""How often something may happen within any one minute."""

from collections import deque
from dataclasses import dataclass, field

_SECONDS = 60


@dataclass
class LastMinute:
    _times: deque[float] = field(default_factory=deque)

    def admit(self, now: float, most: int) -> float:
        """Nought if there is room, which is then taken. Else the seconds until there is."""
        while self._times and self._times[0] <= now - _SECONDS:
            self._times.popleft()
        if len(self._times) >= most:
            return self._times[-most] + _SECONDS - now
        self._times.append(now)
        return 0
