FAULT = "Market orders lose money on thin order books"
DECISION = "We decided to use market orders for the monthly rebalance."


def findings(box, *claims):
    box.write(
        "memory/PERMANENT_FINDINGS.md", "".join(f"## {c}\n- domain: crypto\n\n" for c in claims)
    )


async def test_a_decision_that_another_domain_undercuts_comes_with_its_quotes(do, box):
    findings(box, FAULT)
    box.note("funds/plan.md", "Plan", f"Met on Monday. {DECISION}", domain="stocks")
    box.note("funds/other.md", "Other", "We decided to stop using market orders.", domain="stocks")
    box.note("bots/own.md", "Own", "We will use market orders at night.", domain="crypto")
    ran = await do.job("tensions")
    assert (ran["decisions"], ran["pairs_examined"]) == (3, 2)
    assert "wait for the model: 1" in ran["notices"][0]
    [item] = await do.queue("tension")
    assert item["details"] == [
        f'decision: "{DECISION}" (funds/plan.md)',
        f'finding: "{FAULT}" (memory/PERMANENT_FINDINGS.md)',
        "kind: adopts what a finding faults",
    ]
    assert (await do("review", public_only=True))["items"] == []
    assert (await do.job("tensions"))["pairs_examined"] == 0
    (box.vault / "funds/plan.md").unlink()
    await do.job("tensions")
    assert await do.queue("tension") == []


async def test_a_kind_that_rates_badly_stops_coming_and_others_go_on(do, box):
    findings(box, FAULT)
    for fund in "bond gold index pension water timber land art".split():
        box.note(
            f"{fund}.md", fund, f"We will use market orders for the {fund} fund.", domain="stocks"
        )
    for expected in (3, 3):
        assert len((await do.job("tensions"))["proposed"]) == expected
    for item in (await do.queue("tension"))[:4]:
        await do("decide", id=item["id"], decision="reject")
    await do("kill", claim="Leverage increases crypto returns", why="two liquidations")
    decided = {
        "summary": "Add leverage to the shares",
        "memory_type": "decision",
        "domain": "stocks",
    }
    await do("record_event", source="cli", type="decision", payload=decided)
    await do.lose_the_index()
    await do.job("tensions")
    [item] = await do.queue("tension")
    assert item["details"][2] == "kind: repeats a killed belief"
    assert [row["kind"] for row in (await do("tensions"))["kinds"] if row["is_muted"]] == [
        "adopts what a finding faults"
    ]


async def test_the_model_must_quote_both_sides(do, box, ollama):
    findings(box, "Exchanges can freeze withdrawals for months")
    for place in ("the broker", "one trading platform"):
        box.note(
            f"{place}.md",
            "Plan",
            f"We will keep all our cash deposits at {place}.",
            domain="stocks",
        )
    reply = {"reasoning": "Custody.", "decision_quote": "keep all our cash", "undercuts": True}
    ollama.script = [
        reply | {"finding_quote": quote} for quote in ("brokers fail", "freeze withdrawals")
    ]
    await do.job("tensions")
    await do.job("tensions")
    [item] = await do.queue("tension")
    assert (len(ollama.chats), item["details"][2]) == (
        2,
        "kind: seen by the language model: Custody.",
    )
