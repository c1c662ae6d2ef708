"""Fits polynomials whose coefficients are floating-point numbers.

Lawson's iteration turns weighted least squares into a minimax fit. Coefficients are then rounded one at a time,
lowest first, and the later ones refitted to make up for each rounding.
"""

from collections.abc import Callable
from dataclasses import dataclass

from mpmath import mp, mpf

mp.prec = 320

NODES = 160
LAWSON_ROUNDS = 12

Function = Callable[[mpf], mpf]


@dataclass(frozen=True)
class Polynomial:
    """A polynomial to be found: the shortest whose error, times `weight`, stays within `budget`."""

    name: str
    meaning: str
    target: Function
    interval: tuple[mpf, mpf]
    weight: Function
    budget: float
    """In units of 2^-precision, which as a relative error is between half an ulp and one."""


def round_to(value: mpf, precision: int) -> mpf:
    """The nearest number with so many significant bits."""
    with mp.workprec(precision):
        return +value


class Samples:
    """A polynomial's target at Chebyshev nodes, with the emphasis that Lawson's iteration has put on each."""

    def __init__(self, polynomial: Polynomial) -> None:
        low, high = polynomial.interval
        cosines = (mp.cospi(mpf(2 * i + 1) / (2 * NODES)) for i in range(NODES))
        self.nodes = [(low + high + (high - low) * cosine) / 2 for cosine in cosines]
        self.values = [polynomial.target(x) for x in self.nodes]
        self.weights = [abs(polynomial.weight(x)) for x in self.nodes]
        self.emphasis = [mpf(1)] * NODES

    def errors(self, coefficients: list[mpf]) -> list[mpf]:
        """The weighted error at each node."""
        return [
            abs(mp.polyval(coefficients[::-1], x) - value) * weight
            for x, value, weight in zip(self.nodes, self.values, self.weights, strict=True)
        ]

    def least_squares(self, terms: int, fixed: list[mpf]) -> list[mpf]:
        """The best `terms` coefficients that begin with `fixed`."""
        row = [emphasis * weight**2 for emphasis, weight in zip(self.emphasis, self.weights, strict=True)]
        moments, projections = [], []
        for _ in range(2 * terms - 1):
            moments.append(mp.fsum(row))
            projections.append(mp.fdot(row, self.values))
            row = [entry * x for entry, x in zip(row, self.nodes, strict=True)]
        free = range(len(fixed), terms)
        normal = [[moments[i + j] for j in free] for i in free]
        wanted = [projections[i] - mp.fdot(fixed, moments[i : i + len(fixed)]) for i in free]
        return fixed + list(mp.lu_solve(normal, wanted))

    def minimax(self, terms: int, precision: int) -> list[mpf]:
        """Nearly the best `terms` coefficients of the given precision."""
        for _ in range(LAWSON_ROUNDS):
            errors = self.errors(self.least_squares(terms, []))
            self.emphasis = [emphasis * error for emphasis, error in zip(self.emphasis, errors, strict=True)]
        rounded: list[mpf] = []
        for index in range(terms):
            rounded.append(round_to(self.least_squares(terms, rounded)[index], precision))
        return rounded


def fit(polynomial: Polynomial, precision: int) -> tuple[list[mpf], float]:
    """The coefficients, lowest first, and their error in the budget's units."""
    samples = Samples(polynomial)
    unit = mpf(2) ** -precision
    for terms in range(1, 32):
        samples.emphasis = [mpf(1)] * NODES
        # A minimax fit gains only a small factor on least squares.
        if max(samples.errors(samples.least_squares(terms, []))) > 5 * polynomial.budget * unit:
            continue
        coefficients = samples.minimax(terms, precision)
        error = float(max(samples.errors(coefficients)) / unit)
        if error <= polynomial.budget:
            return coefficients, error
    raise ValueError(f"no polynomial of a sensible length meets the budget of {polynomial.name}")
