"""Arithmetic on bands. A formula is parsed into a tree of known operations and is never run as code."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .. import limits
from ..errors import PlotScoreError, listing
from .bands import MEASURED, measured

if TYPE_CHECKING:
    import numpy as np

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_COMPARISONS = {ast.Gt: operator.gt, ast.GtE: operator.ge, ast.Lt: operator.lt, ast.LtE: operator.le}
# Name in a formula: numpy's name, and the number of arguments.
_FUNCTIONS = {
    "sqrt": ("sqrt", 1),
    "abs": ("abs", 1),
    "ln": ("log", 1),
    "log10": ("log10", 1),
    "exp": ("exp", 1),
    "atan": ("arctan", 1),
    "min": ("minimum", 2),
    "max": ("maximum", 2),
}
_DEEPEST = 100


@dataclass(frozen=True)
class Formula:
    text: str
    tree: ast.expr
    bands: tuple[str, ...]

    @classmethod
    def parse(cls, text: str, named: Callable[[str], Formula | None] = lambda name: None) -> Formula:
        """Parse `text`. `named` looks up the other formulas that it may mention."""
        limits.refuse_beyond(len(text), limits.FORMULA_CHARACTERS, "characters in a formula")
        try:
            tree = _checked(ast.parse(text.strip().lower().replace("^", "**"), mode="eval").body, named)
        except (SyntaxError, ValueError, OverflowError) as error:
            reason = error.msg if isinstance(error, SyntaxError) else error
            raise PlotScoreError(
                f"The formula '{text}' cannot be read: {reason}. Write it like (nir - red) / (nir + red + 0.16), "
                f"with band or index names, + - * / ^ < > and the functions {listing(_FUNCTIONS)}."
            ) from error
        bands = measured(node.id for node in ast.walk(tree) if isinstance(node, ast.Name))
        if not bands:
            raise PlotScoreError(f"The formula '{text}' uses no band.")
        return cls(text.strip(), tree, bands)

    @property
    def is_condition(self) -> bool:
        """Whether the formula is a comparison, or a product of them, and so gives only 0 and 1."""
        return _is_condition(self.tree)

    def __call__(self, pixels: Mapping[str, np.ndarray]) -> np.ndarray:
        """The value at each pixel. It is not finite where a band is missing or the formula is undefined."""
        import numpy as np  # not at the top: QGIS loads this module for the names alone

        with np.errstate(all="ignore"):
            return np.asarray(_value(self.tree, pixels, pixels[self.bands[0]].dtype.type))


def _value(node: ast.expr, pixels: Mapping[str, np.ndarray], number: type) -> Any:
    """Not a closure: one that calls itself keeps the pixels in memory until the next garbage collection."""
    import numpy as np

    def of(child: ast.expr) -> Any:
        return _value(child, pixels, number)

    if isinstance(node, ast.Name):
        return pixels[node.id]
    if isinstance(node, ast.Constant):
        return number(node.value)
    if isinstance(node, ast.UnaryOp):
        return _OPERATORS[type(node.op)](of(node.operand))
    if isinstance(node, ast.BinOp):
        return _OPERATORS[type(node.op)](of(node.left), of(node.right))
    if isinstance(node, ast.Compare):
        gap = of(node.left) - of(node.comparators[0])
        return np.where(np.isfinite(gap), _COMPARISONS[type(node.ops[0])](gap, 0), number("nan"))
    assert isinstance(node, ast.Call) and isinstance(node.func, ast.Name)  # nosec B101
    return getattr(np, _FUNCTIONS[node.func.id][0])(*map(of, node.args))


def _is_condition(node: ast.expr) -> bool:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
        return _is_condition(node.left) and _is_condition(node.right)
    return isinstance(node, ast.Compare)


def _checked(node: ast.expr, named: Callable[[str], Formula | None], depth: int = 0) -> ast.expr:
    """A copy of the tree with named formulas written out. Raises ValueError on anything but arithmetic."""
    if depth > _DEEPEST:
        raise ValueError("it is nested too deeply")

    def check(child: ast.expr) -> ast.expr:
        return _checked(child, named, depth + 1)

    if isinstance(node, ast.Name):
        if node.id in MEASURED:
            return node
        if formula := named(node.id):
            return formula.tree
        raise ValueError(f"'{node.id}' is neither a band nor an index")
    if isinstance(node, ast.Constant) and isinstance(node.value, (int, float)):
        return ast.Constant(float(node.value))
    if isinstance(node, ast.UnaryOp) and type(node.op) in _OPERATORS:
        return ast.UnaryOp(node.op, check(node.operand))
    if isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
        return ast.BinOp(check(node.left), node.op, check(node.right))
    if isinstance(node, ast.Compare) and len(node.ops) == 1 and type(node.ops[0]) in _COMPARISONS:
        return ast.Compare(check(node.left), node.ops, [check(node.comparators[0])])
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in _FUNCTIONS:
        if len(node.args) != _FUNCTIONS[node.func.id][1] or node.keywords:
            raise ValueError(f"{node.func.id} takes {_FUNCTIONS[node.func.id][1]} values")
        return ast.Call(node.func, [check(argument) for argument in node.args], [])
    if isinstance(node, ast.Tuple):
        raise ValueError("decimals need a point, not a comma")
    raise ValueError(f"'{ast.unparse(node)}' is not allowed")
