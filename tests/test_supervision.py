import anyio
import pytest

from brain_daemon.core.backoff import RestartPolicy
from brain_daemon.runtime.supervisor import STUCK_AFTER_SECONDS, Supervisor
from brain_daemon.services import jobs
from brain_daemon.services.signals import unreported
from tests.support.sandbox import eventually

pytestmark = pytest.mark.usefixtures("no_models")


async def test_a_crashing_worker_is_parked_and_tried_again_while_its_siblings_go_on(do):
    starts = {"steady": 0, "flaky": 0}

    async def steady(worker):
        starts["steady"] += 1
        while True:
            await worker.rest(60)

    async def flaky(worker):
        starts["flaky"] += 1
        if starts["flaky"] <= 3:
            raise ValueError("boom")
        await worker.rest(60)

    async def hanging(worker):
        worker.check_in(-STUCK_AFTER_SECONDS)
        await anyio.sleep_forever()

    policy = RestartPolicy(first_delay=0.001, crashes_to_park=3, cooldown=0.5)
    supervisor = Supervisor(
        await do.open(), {"steady": steady, "flaky": flaky, "hanging": hanging}, policy
    )
    seen = []
    async with anyio.create_task_group() as group:
        group.start_soon(supervisor.run)
        with anyio.fail_after(30):
            while starts["flaky"] < 4:
                seen.append(supervisor.describe()[1]["state"])
                await anyio.sleep(0.001)
        group.cancel_scope.cancel()
    assert "parked" in seen
    assert [(w["state"], w["restarts"], w["last_error"]) for w in supervisor.describe()] == [
        ("running", 0, None),
        ("running", 3, "ValueError: boom"),
        ("stuck", 0, None),
    ]
    assert starts["steady"] == 1


def test_a_plugged_in_worker_runs_and_a_broken_one_stops_nothing(box):
    box.plug_in(
        "async def run(worker):\n    worker.progress('Counting', 1, 8)\n"
        "    await worker.rest(600)\n",
        mine="mine:run",
        broken="no_such_module:run",
    )
    box.start()

    def workers():
        return {worker["name"]: worker for worker in box.call("status")["workers"]}

    eventually(lambda: workers()["broken"]["restarts"] and workers()["mine"]["backlog"] == 7)
    assert "no_such_module" in workers()["broken"]["last_error"]
    assert [name for name, worker in workers().items() if worker["restarts"]] == ["broken"]


async def test_jobs_that_were_slept_through_run_once_and_in_order(do, clock):
    async def ran():
        await jobs.run_due(do.brain, unreported)
        events = (await do("query_events", type="job.ran", order="asc"))["events"]
        return [event["actor"] for event in events if "result" in event["payload"]]

    await do.open()
    assert await ran() == []
    clock.advance(hours=10)
    assert await ran() == []
    clock.advance(days=5, hours=5)
    await do.open()
    in_order = """backup audit-trades rescan maintain truth-check route backfill resolve decay
        promote audit-findings predict exam health briefing"""
    assert await ran() == await ran() == in_order.split()
    clock.advance(minutes=35)
    assert await ran() == [*in_order.split(), "backup", "rescan"]
