"""Conditions and arithmetic over a trade's fields, as kill rules and field mappings use them."""

import ast
import math
import operator
import re
import threading
import unicodedata
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import simpleeval

from brain_daemon.core.errors import BrainError, UsageError

MAX_CHARS = 1000
_MAX_NESTING = 100
OUTCOME_FIELDS = ("pnl", "won")
_LITERALS = {"true": True, "false": False, "null": None}
_TYPOGRAPHY = str.maketrans(
    {"“": '"', "”": '"', "‘": "'", "’": "'", "≥": ">=", "≤": "<=", "≠": "!=", "−": "-"}
    | {"\u00a0": " "}
)
_NUMERAL = re.compile(r"\s*[-+]?(?:\d{1,15}(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,2})?\s*")


class UndecidedError(BrainError):
    """The trade lacks a field that the expression needs, or has one of the wrong kind."""


def number(value: Any) -> float | None:
    """Bots send numbers as strings too."""
    if isinstance(value, str):
        return float(value) if _NUMERAL.fullmatch(value) else None
    if isinstance(value, int | float) and abs(value) < 1e300 and not math.isnan(value):
        return float(value)
    return None


def _folded(text: str) -> str:
    """Case, Unicode form and the kind of space do not count."""
    return unicodedata.normalize("NFC", text).casefold().replace("\u00a0", " ")


def _comparable(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    as_number = number(value)
    text = _folded(value).strip()
    return _LITERALS.get(text, text) if as_number is None else as_number


def _numeric(apply: Callable[..., Any]) -> Callable[..., Any]:
    def on_numbers(*values: Any) -> Any:
        for value in values:
            if number(value) is None:
                raise UndecidedError(f"{value!r:.40} is not a number")
        return apply(*map(number, values))

    return on_numbers


def _ordering(apply: Callable[..., Any]) -> Callable[..., Any]:
    def compare(left: Any, right: Any) -> Any:
        both_text = all(isinstance(_comparable(value), str) for value in (left, right))
        return apply(left, right) if both_text else _numeric(apply)(left, right)

    return compare


def _contains(part: Any, whole: Any) -> bool:
    if isinstance(whole, str):
        return _folded(str(part)) in _folded(whole)
    if not isinstance(whole, list | tuple | set | dict):
        raise UndecidedError(f"{whole!r:.40} is neither a list nor text")
    return any(_comparable(part) == _comparable(member) for member in whole)


_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: _numeric(operator.add),
    ast.Sub: _numeric(operator.sub),
    ast.Mult: _numeric(operator.mul),
    ast.Div: _numeric(operator.truediv),
    ast.FloorDiv: _numeric(operator.floordiv),
    ast.Mod: _numeric(operator.mod),
    ast.Pow: _numeric(math.pow),
    ast.USub: _numeric(operator.neg),
    ast.UAdd: _numeric(operator.pos),
    ast.Lt: _ordering(operator.lt),
    ast.LtE: _ordering(operator.le),
    ast.Gt: _ordering(operator.gt),
    ast.GtE: _ordering(operator.ge),
    ast.Eq: lambda left, right: _comparable(left) == _comparable(right),
    ast.NotEq: lambda left, right: _comparable(left) != _comparable(right),
    ast.In: _contains,
    ast.NotIn: lambda part, whole: not _contains(part, whole),
    ast.Not: lambda value: not _comparable(value),
}
_FUNCTIONS = {"abs": _numeric(abs), "min": _numeric(min), "max": _numeric(max)}
_SYNTAX = (
    *_OPERATORS,
    *(ast.BoolOp, ast.And, ast.Or, ast.Compare, ast.BinOp, ast.UnaryOp, ast.IfExp, ast.Call),
    *(ast.Name, ast.Attribute, ast.Constant, ast.List, ast.Tuple, ast.Set, ast.Load),
)


@lru_cache(maxsize=1024)
def parse(expression: str) -> ast.expr:
    """Raises UsageError, with the reason, for anything but plain conditions and arithmetic."""
    if len(expression) > MAX_CHARS:
        raise UsageError(f"it is longer than {MAX_CHARS} characters")
    try:
        tree = ast.parse(expression.translate(_TYPOGRAPHY).strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        at = getattr(error, "offset", None) or 0
        where = f" at `{expression.strip()[at - 1 :][:20]}`" if 0 < at <= len(expression) else ""
        raise UsageError(
            f'it does not parse{where}; write it like: price * 2 > 0.80 and side == "up"'
        ) from error
    if _depth(tree) > _MAX_NESTING:
        raise UsageError(f"it is nested more than {_MAX_NESTING} levels deep")
    for node in ast.walk(tree):
        unknown_call = isinstance(node, ast.Call) and ast.unparse(node.func) not in _FUNCTIONS
        if unknown_call or not isinstance(node, _SYNTAX):
            raise UsageError(
                "only comparisons, and, or, not, in, arithmetic, abs, min and max are allowed"
            )
    return tree


def has_a_decimal_comma(expression: str) -> bool:
    """`price > 0,5` parses, as a pair, which is always true."""
    try:
        return bool(re.search(r"\d,\d", expression)) and isinstance(parse(expression), ast.Tuple)
    except UsageError:
        return False


def _depth(tree: ast.AST) -> int:
    """Level by level, since what is too deep to evaluate is too deep to recurse through."""
    depth, level = 0, [tree]
    while level := [child for node in level for child in ast.iter_child_nodes(node)]:
        depth += 1
    return depth


@lru_cache(maxsize=1024)
def parse_rule(rule: str) -> ast.expr:
    """As `parse`, but it must be a condition: `price > 0,80` would be a pair, and always true."""
    tree = parse(rule)
    _require_condition(tree)
    if any(isinstance(node, ast.Name) and node.id in OUTCOME_FIELDS for node in ast.walk(tree)):
        raise UsageError("a trade is judged before its outcome, so a rule cannot use pnl or won")
    return tree


@lru_cache(maxsize=1024)
def fields_named(expression: str) -> frozenset[str]:
    """Nested ones with their dots, as `votes.macd`. Empty if it does not parse."""
    try:
        nodes = list(ast.walk(parse(expression)))
    except UsageError:
        return frozenset()
    inner = [n.value for n in nodes if isinstance(n, ast.Attribute)]
    inner += [n.func for n in nodes if isinstance(n, ast.Call)]
    named = (n for n in nodes if isinstance(n, ast.Name | ast.Attribute) and n not in inner)
    return frozenset(map(ast.unparse, named)).difference(_LITERALS)


def flattened(fields: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """By the names that a rule would use."""
    flat = {}
    for name, value in fields.items():
        flat[prefix + name] = value
        if isinstance(value, dict):
            flat |= flattened(value, f"{prefix}{name}.")
    return flat


def _require_condition(node: ast.expr) -> None:
    if isinstance(node, ast.BoolOp):
        for part in node.values:
            _require_condition(part)
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        _require_condition(node.operand)
    elif not isinstance(node, ast.Compare | ast.Name | ast.Attribute):
        raise UsageError(
            f"`{ast.unparse(node)}` is not a condition (decimals take a point: price > 0.80)"
        )


class _Evaluator(simpleeval.EvalWithCompoundTypes):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(operators=_OPERATORS, functions=dict(_FUNCTIONS), names={})
        self.fields: Mapping[str, Any] = {}
        self.nodes |= {ast.Name: self._field, ast.Attribute: self._field, ast.BoolOp: self._logic}
        self.nodes[ast.IfExp] = self._choice

    def _choice(self, node: ast.IfExp) -> Any:
        """`gain if won else -stake` must not make a loss of a trade whose `won` is still null."""
        test = _comparable(self._eval(node.test))
        if test is None or isinstance(test, str):
            raise UndecidedError(f"`{ast.unparse(node.test)}` is neither true nor false")
        return self._eval(node.body if test else node.orelse)

    def _field(self, node: ast.Name | ast.Attribute) -> Any:
        if isinstance(node, ast.Name):
            if node.id in _LITERALS:
                return _LITERALS[node.id]
            holder, name = self.fields, node.id
        else:
            holder, name = self._eval(node.value), node.attr
        if not isinstance(holder, Mapping) or name not in holder:
            raise UndecidedError(f"the trade has no field `{ast.unparse(node)}`")
        return holder[name]

    def _logic(self, node: ast.BoolOp) -> Any:
        """A part that cannot be decided does not matter when another part settles the whole."""
        settling = isinstance(node.op, ast.Or)
        undecided, value = None, None
        for part in node.values:
            try:
                value = self._eval(part)
            except UndecidedError as error:
                undecided = undecided or error
                continue
            if bool(_comparable(value)) == settling:
                return value
        if undecided:
            raise undecided
        return value


class _OfThisThread(threading.local):
    """Making an evaluator costs more than using it."""

    def __init__(self) -> None:
        self.evaluator = _Evaluator()


_own = _OfThisThread()


def evaluate(tree: ast.expr, fields: Mapping[str, Any]) -> Any:
    _own.evaluator.fields = fields
    try:
        return _own.evaluator.eval("", previously_parsed=tree)
    except (
        ArithmeticError,
        TypeError,
        ValueError,
        RecursionError,
        simpleeval.InvalidExpression,
    ) as error:
        raise UndecidedError(str(error)) from error


def holds(condition: str, fields: Mapping[str, Any], *, as_a_rule: bool = True) -> bool:
    tree = parse_rule(condition) if as_a_rule else parse(condition)
    return bool(_comparable(evaluate(tree, fields)))
