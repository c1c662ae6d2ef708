//! The value of an `#if` expression, by operator precedence with explicit stacks.
//!
//! Both sides of `&&`, `||` and `?:` are computed. A division by zero travels with its value, and so is forgotten with
//! the side that is not chosen.

use crate::TokenKind::{self, *};
use crate::{Interner, Span, Token, literal};

pub(super) struct ExpressionError {
    pub(super) span: Span,
    pub(super) message: std::string::String,
}

fn fault<T>(span: Span, message: impl ToString) -> Result<T, ExpressionError> {
    Err(ExpressionError { span, message: message.to_string() })
}

#[derive(Clone, Copy, Default)]
struct Value {
    bits: i64,
    unsigned: bool,
    division_by_zero: Option<Span>,
}

/// An operator that waits for its last operand.
enum Waiting {
    Bracket,
    Unary(TokenKind),
    Binary(Value, Token),
    Then(Value),
    Else(Value, Value),
}

const CONDITIONAL: u8 = 2;

fn precedence(operator: TokenKind) -> Option<u8> {
    Some(match operator {
        Comma => 1,
        PipePipe => 3,
        AmpAmp => 4,
        Pipe => 5,
        Caret => 6,
        Amp => 7,
        EqEq | Ne => 8,
        Lt | Gt | Le | Ge => 9,
        Shl | Shr => 10,
        Plus | Minus => 11,
        Star | Slash | Percent => 12,
        _ => return None,
    })
}

/// Macros and `defined` have been replaced already.
pub(super) fn evaluate(tokens: &[Token], symbols: &Interner, directive: Span) -> Result<i64, ExpressionError> {
    let mut waiting = Vec::new();
    let mut operand = None;
    for &token in tokens {
        operand = match operand {
            None => before_operand(token, symbols, &mut waiting)?,
            Some(value) => after_operand(value, token, symbols, &mut waiting)?,
        };
    }
    match operand.map(|value| reduce(value, 0, &mut waiting)).filter(|_| waiting.is_empty()) {
        None => fault(tokens.last().map_or(directive, |last| last.span), "the condition is incomplete"),
        Some(Value { division_by_zero: Some(span), .. }) => fault(span, "the condition divides by zero"),
        Some(value) => Ok(value.bits),
    }
}

fn before_operand(
    token: Token,
    symbols: &Interner,
    waiting: &mut Vec<Waiting>,
) -> Result<Option<Value>, ExpressionError> {
    let spelling = token.spelling(symbols);
    let value = match token.kind {
        LParen | Plus | Minus | Tilde | Bang => {
            waiting.push(if token.kind == LParen { Waiting::Bracket } else { Waiting::Unary(token.kind) });
            return Ok(None);
        }
        Identifier => Some(Value { bits: (spelling == "true").into(), ..Value::default() }),
        Number => integer(spelling),
        Char => literal::character(spelling).map(|code| Value { bits: code.into(), ..Value::default() }),
        _ => None,
    };
    value.map_or_else(|| fault(token.span, format!("expected an integer, found `{spelling}`")), |value| Ok(Some(value)))
}

fn after_operand(
    left: Value,
    token: Token,
    symbols: &Interner,
    waiting: &mut Vec<Waiting>,
) -> Result<Option<Value>, ExpressionError> {
    let unexpected = || fault(token.span, format!("unexpected `{}` in the condition", token.spelling(symbols)));
    let next = match (token.kind, precedence(token.kind)) {
        (_, Some(level)) => Waiting::Binary(reduce(left, level, waiting), token),
        (Question, _) => Waiting::Then(reduce(left, CONDITIONAL + 1, waiting)),
        _ => match (token.kind, reduce(left, 0, waiting), waiting.pop()) {
            (RParen, value, Some(Waiting::Bracket)) => return Ok(Some(value)),
            (Colon, value, Some(Waiting::Then(condition))) => Waiting::Else(condition, value),
            _ => return unexpected(),
        },
    };
    waiting.push(next);
    Ok(None)
}

/// Applies the waiting operators that bind at least as tightly as `level`.
fn reduce(mut value: Value, level: u8, waiting: &mut Vec<Waiting>) -> Value {
    loop {
        value = match waiting.last() {
            Some(&Waiting::Unary(operator)) => unary(operator, value),
            Some(&Waiting::Binary(left, token)) if precedence(token.kind) >= Some(level) => binary(left, token, value),
            Some(&Waiting::Else(condition, then)) if CONDITIONAL >= level => {
                let chosen = if condition.bits != 0 { then } else { value };
                let division_by_zero = condition.division_by_zero.or(chosen.division_by_zero);
                Value { bits: chosen.bits, unsigned: then.unsigned || value.unsigned, division_by_zero }
            }
            _ => return value,
        };
        waiting.pop();
    }
}

fn unary(operator: TokenKind, value: Value) -> Value {
    match operator {
        Minus => Value { bits: value.bits.wrapping_neg(), ..value },
        Tilde => Value { bits: !value.bits, ..value },
        Bang => Value { bits: (value.bits == 0).into(), unsigned: false, ..value },
        _ => value,
    }
}

fn binary(left: Value, operator: Token, right: Value) -> Value {
    let unsigned = match operator.kind {
        Shl | Shr => left.unsigned,
        Comma => right.unsigned,
        _ => left.unsigned || right.unsigned,
    };
    let widen = |value: Value| if unsigned { i128::from(value.bits as u64) } else { i128::from(value.bits) };
    let (a, b) = (widen(left), widen(right));
    let division_by_zero = left.division_by_zero.or(right.division_by_zero);
    let number = |wide: i128| Value { bits: wide as i64, unsigned, division_by_zero };
    let truth = |holds: bool| Value { bits: holds.into(), unsigned: false, division_by_zero };
    let distance = (right.bits as u64).min(64);
    match operator.kind {
        AmpAmp if a == 0 => Value { division_by_zero: left.division_by_zero, ..truth(false) },
        PipePipe if a != 0 => Value { division_by_zero: left.division_by_zero, ..truth(true) },
        AmpAmp | PipePipe => truth(b != 0),
        Slash | Percent if b == 0 => Value { division_by_zero: Some(operator.span), ..number(0) },
        Slash => number(a / b),
        Percent => number(a % b),
        Star => number(a.wrapping_mul(b)),
        Plus => number(a + b),
        Minus => number(a - b),
        Shl => number(a << distance),
        Shr => number(a >> distance),
        Amp => number(a & b),
        Pipe => number(a | b),
        Caret => number(a ^ b),
        EqEq => truth(a == b),
        Ne => truth(a != b),
        Lt => truth(a < b),
        Gt => truth(a > b),
        Le => truth(a <= b),
        Ge => truth(a >= b),
        _ => number(b),
    }
}

fn integer(spelling: &str) -> Option<Value> {
    let bits = literal::integer(spelling)?.0 as i64;
    Some(Value { bits, unsigned: bits < 0 || spelling.contains(['u', 'U']), division_by_zero: None })
}
