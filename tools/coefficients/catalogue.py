"""What the maths library needs, header by header, for a precision in significant bits."""

from collections.abc import Callable
from dataclasses import dataclass

from mpmath import mp, mpf

from fit import Function, Polynomial, round_to

SINGLE, DOUBLE = 24, 53
WORD_BITS = {SINGLE: 32, DOUBLE: 64}
EXPONENT_BITS = {SINGLE: 8, DOUBLE: 11}

# Reduced arguments overshoot a little, since the multiple taken away comes from a rounded product.
EXP_REACH = mp.ln2 / 2 * mpf("1.001")
TRIG_REACH = mp.pi / 4 * mpf("1.02")
LOG_INTERVAL = (mp.sqrt(0.5) - 1, mp.sqrt(2) - 1)


@dataclass(frozen=True)
class Constant:
    """A number, rounded to the precision in use."""

    name: str
    value: mpf


@dataclass(frozen=True)
class Words:
    """A table of unsigned integers as wide as the type in use."""

    name: str
    meaning: str
    values: list[int]


Item = Constant | Polynomial | Words


def pieces(names: list[str], value: mpf, precision: int) -> list[Item]:
    """Constants that add up to `value`, each as large a part of what is left as `precision` holds."""
    constants: list[Item] = []
    for name in names:
        constants.append(Constant(name, round_to(value, precision)))
        value -= round_to(value, precision)
    return constants


def high_and_low(name: str, value: mpf, precision: int) -> list[Item]:
    """Two pieces, the first so short that its product with any exponent is exact."""
    high = round_to(value, precision - EXPONENT_BITS[precision])
    return [Constant(f"{name}_HIGH", high), Constant(f"{name}_LOW", value - high)]


def slope(name: str, text: str, function: Function, interval: tuple[mpf, mpf], budget: float) -> Polynomial:
    """The p of function(x) = function(0) + x p(x)."""
    start = function(mpf(0))
    meaning = f"{text} = {'1 + ' if start else ''}x p(x)"
    return Polynomial(name, meaning, lambda x: (function(x) - start) / x, interval, lambda x: x / function(x), budget)


def tail(name: str, text: str, function: Function, interval: tuple[mpf, mpf], budget: float) -> Polynomial:
    """The p of function(x) = x + x^2 p(x)."""
    meaning = f"{text} = x + x^2 p(x)"
    return Polynomial(name, meaning, lambda x: (function(x) - x) / x**2, interval, lambda x: x**2 / function(x), budget)


def odd_tail(name: str, function: Function, reach: mpf, budget: float) -> Polynomial:
    """The p of function(r) = r + r^3 p(r^2)."""

    def ratio(square: mpf) -> mpf:
        return function(mp.sqrt(square)) / mp.sqrt(square)

    meaning = f"{name.split('_')[-2]}(r) = r + r^3 p(r^2)"
    return Polynomial(name, meaning, lambda x: (ratio(x) - 1) / x, (mpf(0), reach**2), lambda x: x / ratio(x), budget)


def even_tail(name: str, function: Function, reach: mpf, budget: float) -> Polynomial:
    """The p of function(r) = 1 + r^2 p(r^2), by absolute error."""
    meaning = f"{name.split('_')[-2]}(r) = 1 + r^2 p(r^2)"
    return Polynomial(name, meaning, lambda x: (function(mp.sqrt(x)) - 1) / x, (mpf(0), reach**2), lambda x: x, budget)


def constants(precision: int) -> list[Item]:
    return [
        Constant("LN2", +mp.ln2),
        *high_and_low("LN2", +mp.ln2, precision),
        Constant("LOG2_E", 1 / mp.ln2),
        *pieces(["LN10", "LN10_REST"], +mp.ln10, precision),
        *pieces(["HALF_PI", "HALF_PI_REST", "HALF_PI_LAST"], mp.pi / 2, precision),
        Constant("INVERSE_PI", 1 / mp.pi),
        Constant("SQRT_HALF", mp.sqrt(0.5)),
    ]


def exp(_precision: int) -> list[Item]:
    return [
        slope("exp_slope", "e^x", mp.exp, (-EXP_REACH, EXP_REACH), 1.7),
        slope("exp2_slope", "2^x", lambda x: 2**x, (mpf(-0.5), mpf(0.5)), 1.7),
        tail("expm1_tail", "e^x - 1", mp.expm1, (-EXP_REACH, EXP_REACH), 0.3),
    ]


def hyperbolic(_precision: int) -> list[Item]:
    return [odd_tail("sinh_tail", mp.sinh, EXP_REACH, 0.4), even_tail("cosh_tail", mp.cosh, EXP_REACH, 0.2)]


def log(precision: int) -> list[Item]:
    return [
        *high_and_low("LOG10_2", mp.log10(2), precision),
        tail("log_tail", "ln(1 + x)", mp.log1p, LOG_INTERVAL, 0.6),
        slope("log2_slope", "log2(1 + x)", lambda x: mp.log1p(x) / mp.ln2, LOG_INTERVAL, 0.8),
        slope("log10_slope", "log10(1 + x)", lambda x: mp.log1p(x) / mp.ln10, LOG_INTERVAL, 0.8),
    ]


def log_pair(precision: int) -> list[Item]:
    def target(square: mpf) -> mpf:
        s = mp.sqrt(square)
        return (2 * mp.atanh(s) - 2 * s - 2 * s**3 / 3) / s**5

    reach = (mp.sqrt(2) - 1) / (mp.sqrt(2) + 1)
    # A power multiplies this error by as much as the largest exponent.
    budget = 2.0 ** (2 - EXPONENT_BITS[precision])
    meaning = "2 atanh(s) = 2s + 2/3 s^3 + s^5 p(s^2)"
    return [
        *pieces(["TWO_THIRDS", "TWO_THIRDS_REST"], mpf(2) / 3, precision),
        Polynomial("atanh_tail", meaning, target, (mpf(0), reach**2), lambda x: x**2 / 2, budget),
    ]


def root(precision: int) -> list[Item]:
    budget = 2.0 ** (precision / 2 - 3)
    meaning = "(1 + x)^(-1/3) = p(x)"
    return [
        Constant("CBRT_2", mp.cbrt(2)),
        Polynomial("inverse_cbrt_estimate", meaning, lambda x: 1 / mp.cbrt(1 + x), LOG_INTERVAL, lambda _: 1, budget),
    ]


def trig(_precision: int) -> list[Item]:
    return [
        odd_tail("sin_tail", mp.sin, TRIG_REACH, 0.3),
        even_tail("cos_tail", mp.cos, TRIG_REACH, 0.75),
        odd_tail("tan_tail", mp.tan, TRIG_REACH, 0.6),
    ]


def two_over_pi(precision: int) -> list[Item]:
    width = WORD_BITS[precision]
    count = 2 ** (EXPONENT_BITS[precision] - 1) // width + 4
    with mp.workprec(width * (count + 1)):
        bits = int(mp.ldexp(2 / mp.pi, width * (count - 1)))
    values = [bits >> (width * place) & (2**width - 1) for place in reversed(range(count))]
    return [Words("TWO_OVER_PI_WORDS", "2 / pi, with the point after the first word", values)]


def inverse_trig(_precision: int) -> list[Item]:
    return [odd_tail("asin_tail", mp.asin, mpf(0.5), 0.3), odd_tail("atan_tail", mp.atan, mpf(1), 0.6)]


def erf(precision: int) -> list[Item]:
    saturation, underflow, pivot = (4, 10.25, 2) if precision == SINGLE else (6, 27.5, 4)

    def decay(a: mpf) -> mpf:
        return -mp.log(mp.erfc(a)) / a

    def decay_weight(a: mpf) -> mpf:
        # The floor keeps the fit close enough, where it hardly matters, for erf to reach exactly one.
        return a * max(mp.erfc(a), mpf(2) ** (4 - precision)) / mp.erf(a)

    def scaled(t: mpf) -> mpf:
        a = pivot * (1 + t) / (1 - t)
        return mp.erfc(a) * mp.exp(a**2) * (a + pivot)

    interval = (mpf(-1), mpf(underflow - pivot) / (underflow + pivot))
    meaning = "erfc(a) e^(a^2) (a + pivot) = p((a - pivot) / (a + pivot))"
    return [
        Constant("ERF_SATURATION", mpf(saturation)),
        Constant("ERFC_UNDERFLOW", mpf(underflow)),
        Constant("ERFC_PIVOT", mpf(pivot)),
        Polynomial("erf_decay", "erfc(x) = e^(-x p(x))", decay, (mpf(0), mpf(saturation)), decay_weight, 3),
        Polynomial("erfc_scaled", meaning, scaled, interval, lambda t: 1 / scaled(t), 2),
    ]


def gamma(precision: int) -> list[Item]:
    start = 4 if precision == SINGLE else 8
    offset = (mp.log(2 * mp.pi) - 1) / 2

    def series(inverse_square: mpf) -> mpf:
        z = 1 / mp.sqrt(inverse_square)
        return (mp.loggamma(z) - (z - 0.5) * (mp.log(z) - 1) - offset) * z

    meaning = "ln gamma(z) = (z - 1/2) (ln z - 1) + offset + p(1 / z^2) / z"
    return [
        Constant("STIRLING_START", mpf(start)),
        *pieces(["STIRLING_OFFSET", "STIRLING_OFFSET_REST"], offset, precision),
        Polynomial("stirling_tail", meaning, series, (mpf(0), mpf(start) ** -2), mp.sqrt, 0.05),
        slope("lgamma_slope", "ln gamma(2 + x)", lambda x: mp.loggamma(2 + x), (mpf(-0.5), mpf(0.5)), 1),
    ]


def native(precision: int) -> list[Item]:
    if precision != SINGLE:
        return []
    reach = 2 * TRIG_REACH
    return [odd_tail("wide_sin_tail", mp.sin, reach, 2), even_tail("wide_cos_tail", mp.cos, reach, 2)]


FAMILIES = (exp, hyperbolic, log, log_pair, root, trig, inverse_trig, erf, gamma, native)

HEADERS: dict[str, Callable[[int], list[Item]]] = {
    "constants.h": constants,
    "two_over_pi.h": two_over_pi,
    **{f"{family.__name__}_coefficients.h": family for family in FAMILIES},
}
