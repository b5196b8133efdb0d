"""When a job with a cron line is due, by the wall clock."""

from datetime import UTC, datetime, tzinfo

from cronsim import CronSim, CronSimError


def check_cron(line: str) -> str:
    try:
        CronSim(line, datetime(2000, 1, 1, tzinfo=UTC))
    except CronSimError as error:
        raise ValueError(f'not a cron line ({error}); "30 3 * * *" is 03:30 daily') from error
    return line


def next_run(cron: str, after: datetime, zone: tzinfo) -> datetime:
    return next(CronSim(cron, after.astimezone(zone)))


def is_due(cron: str, last_run: datetime, now: datetime, zone: tzinfo) -> bool:
    """True once, however many times were slept through.

    A last run that lies in the future comes from a clock that was wrong, and is not waited for.
    """
    if last_run > next_run(cron, next_run(cron, now, zone), zone):
        return True
    return next_run(cron, last_run, zone) <= now
