"""Kill lists and findings to train on."""

from collections.abc import Iterable

from tests.support.sandbox import Sandbox

_THINGS = """cocoa copper wheat cotton silver nickel coffee sugar timber rubber barley
diesel cattle zinc lithium uranium cobalt soy rice wool tin gold platinum oats corn
salmon shrimp olive grape apple lemon banana pepper vanilla tea steel cement glass paper
silk leather marble granite helium neon argon carbon hydrogen ethanol propane butter
cheese honey almond walnut potato onion garlic tomato carrot tobacco hemp flax jute
bamboo cork amber jade ruby pearl""".split()
_PLACES = """Peru Chile Kenya Ghana Japan Korea Nepal India China Spain Italy France
Norway Sweden Poland Greece Turkey Egypt Libya Sudan Mali Niger Chad Congo Angola Zambia
Canada Mexico Cuba Haiti Brazil Bolivia Uruguay Panama Iran Iraq Oman Yemen Qatar Jordan
Laos Vietnam Thailand Malaysia Fiji Samoa Tonga Iceland Ireland Wales Latvia Estonia
Finland Denmark Austria Hungary Serbia Albania Malta Cyprus Morocco Tunisia Senegal
Uganda Rwanda Namibia Bhutan Mongolia Georgia Armenia""".split()


def write(box: Sandbox, kills: Iterable[tuple[str, str]], findings: Iterable[str]) -> None:
    listed = "".join(f"## {claim}\n- killed: 2026-04-01\n- why: {why}\n\n" for claim, why in kills)
    box.write("memory/KILL_LIST.md", f"# Kill list\n\n{listed}")
    found = "".join(f"## {claim}\n- status: confirmed\n\n" for claim in findings)
    box.write("memory/PERMANENT_FINDINGS.md", f"# Findings\n\n{found}")


def with_a_pattern(box: Sandbox) -> None:
    """What rests on hype was killed, and what rests on patience confirmed: that can be learnt."""
    markets = [f"{thing} in {place}" for thing, place in zip(_THINGS, _PLACES, strict=True)]
    write(
        box,
        [(f"Hype lifts {market}", "it lost money after fees") for market in markets[::2]],
        [f"Patience pays for {market}" for market in markets[1::2]],
    )
