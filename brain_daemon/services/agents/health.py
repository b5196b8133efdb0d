"""`health_check`: whether each part works. The problems' own words may name private things."""

from brain_daemon.core.data import Data
from brain_daemon.services import status
from brain_daemon.services.brain import Brain
from brain_daemon.services.health.summary import Kept
from brain_daemon.services.operation import AGENT_ONLY, Call, Operation, Request


class Target(Data):
    healthy: bool
    detail: str


class HealthReply(Data):
    all_healthy: bool
    targets: dict[str, Target]


async def check(brain: Brain) -> HealthReply:
    standing, workers = await status.standing(brain), brain.workers() if brain.workers else []
    counts, running = standing.counts, sum(worker["state"] == "running" for worker in workers)
    models, summary = brain.models, brain.state(Kept).summary
    verdict = summary.verdict if summary else "not measured"
    found = {
        "daemon": (
            0 < running == len(workers),
            f"{running} of {len(workers)} workers running" if workers else "not running",
        ),
        "vault": (
            "vault" not in brain.problems,
            f"{counts.embedded} of {counts.chunks} passages embedded",
        ),
        "events": (True, f"{counts.events} in the log"),
        "models": (not models.missing, "not downloaded" if models.missing else "ready"),
        "problems": (not standing.problems, f"{len(standing.problems)} in `brainctl status`"),
        "vitals": (verdict not in ("degraded", "unhealthy"), verdict),
        "review": (True, f"{counts.review} waiting for the owner"),
    }
    targets = {name: Target(healthy=ok, detail=detail) for name, (ok, detail) in found.items()}
    return HealthReply(
        all_healthy=all(target.healthy for target in targets.values()), targets=targets
    )


async def _health(call: Call, _: Request) -> HealthReply:
    return await check(call.brain)


HEALTH_CHECK = Operation("health_check", Request, HealthReply, AGENT_ONLY, _health)
