"""What one of the doctor's checks finds."""

from typing import Literal

from brain_daemon.core.data import Data


class Check(Data):
    name: str
    state: Literal["ok", "warn", "fail"]
    detail: str
    fix: str | None = None


class Checks(Data):
    ok: bool  # Warnings aside.
    checks: list[Check]

    @classmethod
    def of(cls, checks: list[Check]) -> "Checks":
        return cls(ok=all(check.state != "fail" for check in checks), checks=checks)


def passed(name: str, detail: str) -> Check:
    return Check(name=name, state="ok", detail=detail)


def warned(name: str, detail: str, fix: str) -> Check:
    return Check(name=name, state="warn", detail=detail, fix=fix)


def failed(name: str, detail: str, fix: str) -> Check:
    return Check(name=name, state="fail", detail=detail, fix=fix)
