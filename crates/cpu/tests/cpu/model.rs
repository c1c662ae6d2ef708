//! Seeded kernels with and without races and unwritten values, against a model that tries every pair of accesses.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt::{self, Display};

use clarify_report::Rule;
use fastrand::Rng;

use crate::harness::{Kernel, partly_written, seeds, value, zeros};

const GLOBAL: [i64; 2] = [24, 4];
const LOCAL: [i64; 2] = [12, 2];
const ELEMENTS: i64 = 2048;
/// Added to each index, so that none is negative.
const MIDDLE: i64 = 400;

/// What an index is made of. `i` is the counter of the statement's loop, and `n` an argument.
const NAMES: [&str; 7] = ["x", "y", "lx", "ly", "gx", "i", "n"];
type Names = [i64; 7];

#[derive(Clone)]
enum Number {
    Name(usize),
    Constant(i64),
    Binary(Box<Number>, &'static str, Box<Number>),
}

impl Number {
    fn with(self, operator: &'static str, other: Number) -> Number {
        Number::Binary(self.into(), operator, other.into())
    }

    fn of(&self, names: &Names) -> i64 {
        match self {
            Number::Name(index) => names[*index],
            Number::Constant(number) => *number,
            Number::Binary(a, operator, b) => match (a.of(names), *operator, b.of(names)) {
                (a, "+", b) => a + b,
                (a, "-", b) => a - b,
                (a, "*", b) => a * b,
                (a, "/", b) => a / b,
                (a, "%", b) => a % b,
                (a, "&", b) => a & b,
                (a, "|", b) => a | b,
                (a, "^", b) => a ^ b,
                (a, "<", b) => (a < b).into(),
                (a, ">=", b) => (a >= b).into(),
                (a, "==", b) => (a == b).into(),
                (a, _, b) => (a != b).into(),
            },
        }
    }
}

impl Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Number::Name(index) => f.write_str(NAMES[*index]),
            Number::Constant(number) => write!(f, "{number}"),
            Number::Binary(a, operator, b) => write!(f, "({a} {operator} {b})"),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Deed {
    Read,
    /// Of this value, or else of one that is the work-item's own.
    Write(Option<i64>),
    Increment,
}

enum Statement {
    Access { deed: Deed, local: bool, index: Number, condition: Number, rounds: Number },
    Barrier { local: bool, global: bool },
}

fn statement(random: &mut Rng) -> Statement {
    use Number::{Constant, Name};
    if random.u8(..4) == 0 {
        return Statement::Barrier { local: random.u8(..4) > 0, global: random.bool() };
    }
    let local = random.bool();
    let (column, row, width) = if local { (2, 3, LOCAL[0]) } else { (0, 1, GLOBAL[0]) };
    let mut index = Name(row).with("*", Constant(width)).with("+", Name(column));
    let rounds = random.choice([Constant(1), Constant(1), Constant(2), Name(6)]).unwrap();
    index = match random.u8(..20) {
        0 => index.with("^", Constant(random.i64(1..4))),
        1 => index.with(random.choice(["/", "%", "&"]).unwrap(), Constant(random.choice([2, 7, 24, 127]).unwrap())),
        2 => index.with(random.choice(["+", "-"]).unwrap(), Constant(random.choice([1, 12, 24, 96]).unwrap())),
        3 => index.with("*", Name(6)).with("+", Name(5)),
        4 => index.with("+", Name(5).with("*", Constant(random.choice([23, 24, 95, 96]).unwrap()))),
        5 => Name(column).with("*", Name(6)).with("+", Name(row)),
        6 => Name(1).with("*", Constant(2)).with("+", Name(random.choice([4, 2, 3]).unwrap())),
        7 => Constant(23).with("-", index),
        8 | 9 => {
            let (radix, step) = (random.choice([Constant(4), Constant(6), Name(6)]).unwrap(), random.i64(3..26));
            let id = random.choice([index, Name(column)]).unwrap();
            id.clone().with("%", radix.clone()).with("*", Constant(step)).with("+", id.with("/", radix))
        }
        10 => index.with(random.choice(["^", "|", "&"]).unwrap(), Constant(random.choice([1, 4, 6, 8]).unwrap())),
        11 => Name(column)
            .with("^", Name(6))
            .with("+", Name(row).with("*", Constant(random.choice([width, 32]).unwrap()))),
        _ => index,
    };
    let (id, comparison) = (Name(random.usize(..5)), random.choice(["<", ">=", "==", "!="]).unwrap());
    let limit = if random.bool() { Constant(random.choice([0, 1, 6, 11]).unwrap()) } else { Name(6) };
    let condition = if random.bool() { Constant(1) } else { id.with(comparison, limit) };
    let write = Deed::Write(random.choice([None, Some(1), Some(1), Some(2)]).unwrap());
    let deed = random.choice([Deed::Read, Deed::Read, write, write, write, Deed::Increment]).unwrap();
    Statement::Access { deed, local, index: index.with("+", Constant(MIDDLE)), condition, rounds }
}

/// What a work-item reads ends up in its own element of `sums`.
fn source(statements: &[Statement]) -> String {
    let line = |statement: &Statement| match statement {
        Statement::Barrier { local, global } => {
            format!("barrier({} * CLK_LOCAL_MEM_FENCE | {} * CLK_GLOBAL_MEM_FENCE);\n", *local as u8, *global as u8)
        }
        Statement::Access { deed, local, index, condition, rounds } => {
            let element = format!("{}[{index}]", if *local { "tile" } else { "shared" });
            let access = match deed {
                Deed::Read => format!("sum += {element}"),
                Deed::Write(None) => format!("{element} = me << 16"),
                Deed::Write(Some(value)) => format!("{element} = {value}"),
                Deed::Increment => format!("atomic_inc(&{element})"),
            };
            format!("for (int i = 0; i < {rounds}; i++) if ({condition}) {access};\n")
        }
    };
    format!(
        "kernel void run(global int *shared, global int *sums, int n) {{
            local int tile[{ELEMENTS}];
            int x = get_global_id(0), y = get_global_id(1), lx = get_local_id(0), ly = get_local_id(1);
            int gx = get_group_id(0), me = y * get_global_size(0) + x, sum = 0;
            {}
            sums[me] = sum;
        }}",
        statements.iter().map(line).collect::<String>()
    )
}

/// The first `written` elements of the buffer start with a value.
fn faults(statements: &[Statement], n: i64, written: i64) -> BTreeSet<Rule> {
    let mut faults = BTreeSet::new();
    // For each element, of a group's tile or of the buffer: deed, work-item, group and the barriers before.
    let mut history = HashMap::<(Option<i64>, i64), Vec<(Deed, i64, i64, u32)>>::new();
    let mut has_value: HashSet<_> = (0..written).map(|index| (None, index)).collect();
    let mut barriers = [0; 2];
    for statement in statements {
        let (deed, local, index, condition, rounds) = match statement {
            Statement::Access { deed, local, index, condition, rounds } => (*deed, *local, index, condition, rounds),
            Statement::Barrier { local, global } => {
                barriers = [barriers[0] + u32::from(*global), barriers[1] + u32::from(*local)];
                continue;
            }
        };
        for me in 0..GLOBAL[0] * GLOBAL[1] {
            let (x, y, time) = (me % GLOBAL[0], me / GLOBAL[0], barriers[usize::from(local)]);
            let (group, names) =
                (y / LOCAL[1] * 2 + x / LOCAL[0], |i| [x, y, x % LOCAL[0], y % LOCAL[1], x / LOCAL[0], i, n]);
            for names in (0..rounds.of(&names(0))).map(names).filter(|names| condition.of(names) != 0) {
                let element = (local.then_some(group), index.of(&names));
                let earlier = history.entry(element).or_default();
                if earlier.iter().any(|&(their_deed, them, their_group, then)| {
                    them != me
                        && (their_group != group || then == time)
                        && (deed == Deed::Write(None) || deed != their_deed)
                }) {
                    faults.insert(Rule::DataRace);
                }
                earlier.push((deed, me, group, time));
                if matches!(deed, Deed::Write(_)) {
                    has_value.insert(element);
                } else if !has_value.contains(&element) && (deed == Deed::Read || !local) {
                    faults.insert(Rule::UninitializedRead);
                }
            }
        }
    }
    faults
}

#[test]
fn findings_agree_with_the_model() {
    let mut verdicts = HashSet::new();
    for seed in seeds(0..36) {
        let mut random = Rng::with_seed(seed);
        let statements: Vec<_> = (0..random.usize(1..7)).map(|_| statement(&mut random)).collect();
        let kernel = Kernel::new(&source(&statements));
        for n in [4, 1, 3] {
            let written = if seed % 2 == 0 { ELEMENTS } else { MIDDLE + 48 };
            let args =
                [partly_written(&vec![-1; written as usize], ELEMENTS as usize), zeros::<i32>(96), value(n as i32)];
            let found = kernel.rules(&GLOBAL.map(|size| size as u64), &LOCAL.map(|size| size as u64), &args);
            let mut expected = faults(&statements, n, written);
            for mut found in found {
                // What a racing read gets depends on luck.
                if expected.contains(&Rule::DataRace) {
                    expected.remove(&Rule::UninitializedRead);
                    found.remove(&Rule::UninitializedRead);
                }
                assert_eq!(found, expected, "seed {seed}, n = {n}:\n{}", source(&statements));
            }
            verdicts.insert(expected);
        }
    }
    assert_eq!(verdicts.len(), 3, "the seeds must give races, unwritten values and right kernels");
}
