from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from brain_daemon.core import expressions, schedule
from brain_daemon.core.backoff import CrashRecord, RestartPolicy
from brain_daemon.core.errors import UsageError
from brain_daemon.core.secrets import redact, redact_json

TRADE = {"price": "0.85", "side": "UP", "stake": 5, "live": "false", "votes": {"macd": "up"}}


@pytest.mark.parametrize(
    ("rule", "holds"),
    [
        ('price > 0.80 and side == "up"', True),
        ("price * stake >= 4.5", False),
        ('side in ["down", "flat"] or not live', True),
        ("votes.macd == side and 0.8 < price < 0.9", True),
        ("side == “up” and abs(price - 1) ≤ 0.2", True),
        ("missing > 1 or price > 0.8", True),
        ("missing > 1 and price > 0.9", False),
    ],
)
def test_rules(rule, holds):
    assert expressions.holds(rule, TRADE) == holds


@pytest.mark.parametrize(
    "rule", ["missing > 1", "side > 3", "price / 0 > 1", "9 ** 9 ** 9 > 1", "side.__class__"]
)
def test_a_rule_that_cannot_be_decided_is_never_silently_false(rule):
    with pytest.raises(expressions.UndecidedError):
        expressions.holds(rule, TRADE)


@pytest.mark.parametrize(
    "rule",
    [
        "price >",
        "price = 1",
        "pnl < 0",
        "price > 0,80",
        'side == "a" or "b"',
        "open('x')",
        "[x for x in y]",
        "",
    ],
)
def test_what_is_no_condition_is_refused(rule):
    with pytest.raises(UsageError):
        expressions.parse_rule(rule)


RANDOM = "q8Zr2LmX" * 5


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("key {} here", "AKIA" + "Q7" * 8),
        ("use {}.", "ghp_" + RANDOM),
        ("{}", "sk-ant-" + RANDOM),
        ("OPENAI_API_KEY={}", RANDOM),
        ('{{"password": "{}"}}', "correct horse"),
        ("**Password:** {}", "hunter"),
        ("the password is {} for now", "hunter2!"),
        ("Private key:\n{}", "0x" + "ab12" * 16),
        ("API key:\n\n{}", "ab12" * 8),
        ("Passphrase: {}", "tiger lamp ocean violet"),
        ("| password | {} |", "Hunter2!x9"),
        ("DB_PASS={}", "Hunter'2x9abc"),
        ("Recovery phrase:\n{}", "\n".join(f"{n}. Legal" for n in range(1, 13))),
        ("postgres://bot:{}@db/trades", "p@ss"),
        ("Authorization: Bearer {}", RANDOM),
        ("https://x.test/a?access_token={}", RANDOM),
        ("my private key is {}", "0x" + "ab12" * 16),
        (
            "seed phrase: {}",
            "legal winner thank year wave sausage worth useful legal winner thank yellow",
        ),
        ("-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----", RANDOM),
    ],
)
def test_secrets_are_redacted_once(template, secret):
    text, count = redact(template.format(secret))
    assert secret not in text
    assert count == 1
    assert redact(text) == (text, 0)


@pytest.mark.parametrize(
    "text",
    [
        "market 0x" + "ab12" * 16,
        "token: 0x" + "ab12" * 10,
        "The password is stored in the keychain.",
        "| user | password | host |",
        "A seed phrase gives anyone who holds the words full control over every coin there.",
        "The secret: patience and small stakes.",
        "a risk-adjusted-return-on-capital-employed figure",
    ],
)
def test_what_only_resembles_a_secret_stays(text):
    assert redact(text) == (text, 0)


def test_a_seed_phrase_does_not_swallow_the_next_label():
    assert "Sup3r" not in redact(f"seed phrase: {'legal ' * 11}legal\npassword=Sup3rS3cret9")[0]


def test_a_key_named_like_a_secret_hides_its_value():
    cleaned = redact_json({"db": {"password": "hunter"}, "token": "ETH"})
    assert cleaned == {"db": {"password": "[redacted secret]"}, "token": "ETH"}


def test_a_cron_line_goes_by_its_zones_wall_clock():
    before_summer_time = datetime(2026, 3, 28, 12, tzinfo=UTC)
    following = schedule.next_run("0 4 * * *", before_summer_time, ZoneInfo("Europe/London"))
    assert following == datetime(2026, 3, 29, 3, tzinfo=UTC)


def test_a_last_run_from_a_wrong_clock_is_not_waited_for():
    now = datetime(2026, 1, 1, 12, tzinfo=UTC)
    assert schedule.is_due("0 4 * * *", now.replace(year=2031), now, UTC)
    assert not schedule.is_due("0 4 * * *", now.replace(hour=13), now, UTC)


def test_crashes_back_off_then_park_and_old_ones_are_forgiven():
    record = CrashRecord(RestartPolicy())
    assert [record.crashed(at) for at in range(5)] == [
        (False, 0.5),
        (False, 1),
        (False, 2),
        (False, 4),
        (True, 600),
    ]
    assert [record.crashed(at) for at in (1000, 2000)] == [(False, 0.5)] * 2
