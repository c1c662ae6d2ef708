//! Writes random kernels that are also C, with no undefined behaviour and no race.
//!
//! Every function declares the same variables, so any statement suits any place. Indices are masked, each loop has a
//! counter of its own, and each `goto` spends fuel.

use fastrand::Rng;

/// The words of the output that belong to each work-item.
pub const WORDS: usize = 4;
/// No multiple of any width, so that a gang is partly idle.
pub const GROUP_SIZE: usize = 21;
pub const GROUPS: usize = 2;
/// What the kernel is given for `n`.
pub const ARGUMENT: u32 = 3;

const HELPERS: usize = 3;
/// Of loops. None is above [`WORDS`].
const BOUNDS: [&str; 7] = ["1", "2", "4", "n", "(u & 3)", "(x0 & 3)", "(x2 >> 30)"];

/// C spells the operations on vectors in other ways, and so brings macros of its own.
const TYPES: &str = "\
#ifndef VECTOR
#define VECTOR(x, y, z, w) (uint4)(x, y, z, w)
#define ROTATED(q) (q).yzwx
#define PART(q, index) (q).s##index
#define SMALLER(a, b) ((a) < (b) ? (a) : (b))
#endif
typedef union { uint4 q; uint w[4]; uchar b[16]; ushort h[8]; ulong l[2]; } view;
typedef struct { uint m[2]; uchar c; short s; } record;
constant uint table[8] = {5, 0, 0x80000000u, 3, 0xffffffffu, 1, 77, 6};
";

const VARIABLES: &str = "\
uint x2 = x0 * 0x9e3779b9u, x3 = 7, u = n * 3, fuel = 5, a[8] = {x0, 1, x1, n};
view v = {.w = {x0, x1, n, 0x01020304}};
uint4 q = VECTOR(x1, 2u, x0, n);
record r = {{x1, 2}, 3, -4}, s = r;
";

const DIGEST: &str = "(x0 + 3 * x1 + 5 * x2 + 7 * x3 + 9 * u + (a[0] ^ a[3]) + 11 * (a[5] + a[6]) + (v.w[0] ^ v.w[3]) \
                      + r.m[1] + r.c + s.m[0] + s.s + PART(q, 0) + 3 * PART(q, 1) + (PART(q, 2) ^ PART(q, 3)))";

/// The kernel is `run(global uint *out, uint n)`.
pub fn program(seed: u64) -> String {
    let mut writer = Writer { rng: Rng::with_seed(seed), ..Writer::default() };
    let helpers: String = (0..HELPERS).map(|_| writer.helper()).collect();
    format!("{TYPES}{helpers}{}", writer.kernel())
}

#[derive(Default)]
struct Writer {
    rng: Rng,
    /// Those written so far, which the present function may call.
    helpers: usize,
    counters: usize,
    /// The counters of the loops around this place.
    loops: Vec<usize>,
    /// Those of the present region, and how many of them have been placed.
    labels: std::ops::Range<usize>,
    placed: usize,
    /// The statement that ends the function here, if one may.
    leave: Option<&'static str>,
    /// Whether the function has indices that only a run can tell, which keep its arrays in memory.
    indexes_freely: bool,
}

impl Writer {
    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.rng.usize(..choices.len())]
    }

    fn function_body(&mut self, write: impl FnOnce(&mut Self) -> String) -> String {
        self.indexes_freely = self.rng.bool();
        let code = write(self);
        let counters: String =
            (0..std::mem::take(&mut self.counters)).map(|each| format!("uint i{each} = 0;\n")).collect();
        format!("{VARIABLES}{counters}{code}")
    }

    fn helper(&mut self) -> String {
        self.leave = Some("return x1 ^ u;");
        let body = self.function_body(|writer| writer.region(2));
        let attribute = self.pick(&["", "__attribute__((noinline)) "]);
        let name = self.helpers;
        self.helpers += 1;
        format!(
            "{attribute}static uint helper{name}(uint x0, uint x1, uint n, uint *p, global uint *mine) {{\n{body}return {DIGEST};\n}}\n"
        )
    }

    fn kernel(&mut self) -> String {
        let body = self.function_body(|writer| {
            writer.leave = None;
            let phases: String = (0..writer.rng.usize(..3)).map(|_| writer.phase()).collect();
            writer.leave = Some("return;");
            let rest = writer.region(3);
            [writer.walk(), phases, rest, writer.walk()].concat()
        });
        format!(
            "kernel void run(global uint *out, uint n) {{\nlocal uint shared[{GROUP_SIZE}];\n\
             uint x0 = get_global_id(0), x1 = get_local_id(0), kept[2] = {{n, x0}}, *p = kept;\n\
             global uint *mine = out + {WORDS} * x0;\n{body}mine[0] += {DIGEST} + kept[0] + 3 * kept[1];\n}}\n"
        )
    }

    /// Code that ends with an exchange between work-items, perhaps in a loop that they all repeat alike.
    fn phase(&mut self) -> String {
        let repeat = self.pick(&[
            "",
            "for (uint pass = 0; pass < 2; pass++)",
            "for (uint pass = get_group_id(0); pass < n; pass += 2)",
        ]);
        let (code, sent, from) = (self.region(2), self.expression(1), self.expression(1));
        format!(
            "{repeat} {{\n{code}shared[get_local_id(0)] = {sent};\nbarrier(CLK_LOCAL_MEM_FENCE);\n\
             x2 += shared[{from} % {GROUP_SIZE}];\nbarrier(CLK_LOCAL_MEM_FENCE);\n}}\n"
        )
    }

    /// Statements that hold the targets of their own jumps.
    fn region(&mut self, depth: u32) -> String {
        self.labels = self.labels.end..self.labels.end + self.rng.usize(..3);
        let code = self.statements(depth) + &self.statements(depth);
        let rest: String = (self.placed..self.labels.end).map(|label| format!("l{label}:;\n")).collect();
        self.placed = self.labels.end;
        code + &rest
    }

    fn statements(&mut self, depth: u32) -> String {
        (0..self.rng.usize(1..4)).map(|_| self.statement(depth) + "\n").collect()
    }

    fn statement(&mut self, depth: u32) -> String {
        match self.rng.u32(if depth == 0 { 7..22 } else { 0..22 }) {
            0 | 1 => format!("if ({}) {{\n{}}}", self.condition(2), self.statements(depth - 1)),
            2 => format!(
                "if ({}) {{\n{}}} else {{\n{}}}",
                self.condition(2),
                self.statements(depth - 1),
                self.statements(depth - 1)
            ),
            3..=5 => self.repetition(depth - 1),
            6 => {
                let [first, second, third] = [(); 3].map(|()| self.statements(depth - 1));
                format!(
                    "switch ({} & 3) {{\ncase 0:\n{first}case 2:\n{second}break;\ndefault:\n{third}}}",
                    self.expression(1)
                )
            }
            7 | 8 => format!("if ({}) {}", self.condition(1), self.jump()),
            9 if self.placed < self.labels.end => {
                self.placed += 1;
                format!("l{}: x3 += 1;", self.placed - 1)
            }
            10 if self.helpers > 0 => {
                let (helper, a, b) = (self.rng.usize(..self.helpers), self.expression(1), self.expression(1));
                let (count, pointer) =
                    (self.pick(&["n", "2", "u & 3"]), self.pick(&["p", "a", "a + 5", "r.m", "x0 & 1 ? a : p"]));
                format!("x1 = helper{helper}({a}, {b}, {count}, {pointer}, mine);")
            }
            11 => self.pick(&["s = r;", "r = s;", "u = u * 5 + n;", "v.l[1] += v.l[0] >> 9;", "u ^= u >> 1;"]).into(),
            12 | 13 => format!("{} {} {};", self.vector_place(), self.pick(&["=", "+=", "^="]), self.vector(2)),
            _ => format!("{} {} {};", self.place(), self.pick(&["=", "+=", "^="]), self.expression(2)),
        }
    }

    /// A loop that carries a pointer. It holds no label, so no jump skips the pointer's declaration.
    fn walk(&mut self) -> String {
        let start = self.pick(&["global uint *w = mine", "global uint *w = mine", "uint *w = a"]);
        let (bound, stride) = (self.pick(&BOUNDS), self.pick(&["1", "n & 1", "x0 & 1", "x3 & 1"]));
        let (access, value) = (self.pick(&["x3 += *w +", "x2 ^= *w *", "*w +=", "*w ="]), self.expression(1));
        format!("{{ {start}; for (uint step = 0; step < {bound}; step++, w += {stride}) {access} {value}; }}\n")
    }

    fn repetition(&mut self, depth: u32) -> String {
        let counter = self.counters;
        self.counters += 1;
        let bound = self.pick(&BOUNDS);
        self.loops.push(counter);
        let (body, extra) = (self.statements(depth), self.condition(1));
        self.loops.pop();
        match self.rng.u32(..5) {
            0 => format!("i{counter} = 0;\ndo {{\n{body}}} while (++i{counter} < {bound});\nx3 += i{counter};"),
            1 => format!(
                "for (i{counter} = 0; i{counter} < {bound} && {extra}; i{counter}++) {{\n{body}}}\nx3 += i{counter};"
            ),
            _ => format!("for (i{counter} = 0; i{counter} < {bound}; i{counter}++) {{\n{body}}}"),
        }
    }

    fn jump(&mut self) -> String {
        match (self.rng.u32(..6), self.leave) {
            (0, Some(leave)) => leave.into(),
            (1..=3, _) if !self.loops.is_empty() => self.pick(&["break;", "continue;"]).into(),
            _ if !self.labels.is_empty() => {
                format!("{{ if (fuel) {{ fuel--; goto l{}; }} }}", self.rng.usize(self.labels.clone()))
            }
            _ => "x3 = ~x3;".into(),
        }
    }

    fn counter(&mut self) -> String {
        self.rng.choice(&self.loops).map_or("n".into(), |counter| format!("i{counter}"))
    }

    fn index(&mut self, length: usize) -> String {
        match self.rng.u32(..4) {
            0 if self.indexes_freely => format!("{} & {}", self.pick(&["x0", "x2 >> 7", "u"]), length - 1),
            1 | 2 if !self.loops.is_empty() => format!("{} & {}", self.counter(), length - 1),
            _ => self.rng.usize(..length).to_string(),
        }
    }

    fn place(&mut self) -> String {
        let arrays = [("a", 8), ("a", 8), ("v.w", 4), ("v.b", 16), ("v.h", 8), ("r.m", 2), ("p", 2), ("mine", WORDS)];
        match arrays.get(self.rng.usize(..2 * arrays.len())) {
            Some(&(array, length)) => format!("{array}[{}]", self.index(length)),
            None => self.pick(&["x0", "x1", "x2", "x3", "x2", "x3", "r.c", "s.s", "PART(q, 0)", "PART(q, 3)"]).into(),
        }
    }

    fn vector_place(&mut self) -> String {
        self.pick(&["q", "q", "v.q", "(*(global uint4 *)mine)"]).into()
    }

    /// Of type `uint4`.
    fn vector(&mut self, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.vector_place() };
        let (a, b) = (self.vector(depth), self.vector(depth));
        match self.rng.u32(..8) {
            0 => format!("VECTOR({})", [(); 4].map(|()| self.expression(depth)).join(", ")),
            1 => format!("ROTATED({a})"),
            2 => format!("SMALLER({a}, {b})"),
            3 => format!("({a} >> ({b} & 31u))"),
            4 => format!("({a} * {})", self.expression(0)),
            _ => format!("({a} {} {b})", self.pick(&["+", "-", "*", "&", "|", "^"])),
        }
    }

    fn condition(&mut self, depth: u32) -> String {
        match self.rng.u32(if depth == 0 { 3..8 } else { 0..8 }) {
            0 | 1 => format!(
                "({} {} {})",
                self.condition(depth - 1),
                self.pick(&["&&", "||", "&", "|"]),
                self.condition(depth - 1)
            ),
            2 => format!("!{}", self.condition(depth - 1)),
            3 => format!("(({} + u) % 3 == 1)", self.counter()),
            4 | 5 => format!("(({} & {}) != 0)", self.expression(1), self.pick(&["1", "2", "6", "0x100"])),
            _ => {
                let sign = self.pick(&["", "(int)"]);
                format!(
                    "({sign}{} {} {sign}{})",
                    self.expression(1),
                    self.pick(&["<", "<=", ">", ">=", "==", "!="]),
                    self.expression(0)
                )
            }
        }
    }

    /// Of type `uint`.
    fn expression(&mut self, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            return match self.rng.u32(..8) {
                0 | 1 => self.pick(&["0u", "1u", "2u", "8u", "13u", "255u", "0x80000000u", "0xffffffffu", "u"]).into(),
                2 => self.counter(),
                3 => format!("table[{}]", self.index(8)),
                _ => format!("(uint){}", self.place()),
            };
        };
        let (a, b) = (self.expression(depth), self.expression(depth));
        match self.rng.u32(..14) {
            0 => format!("({} ? {a} : {b})", self.condition(0)),
            1 => format!("(uint)({}{a} >> ({b} & 31))", self.pick(&["", "(int)"])),
            2 => format!("({a} << ({b} & 31))"),
            3 => format!("({b} ? {a} {} {b} : 9)", self.pick(&["/", "%"])),
            4 => format!("(uint)({}){a}", self.pick(&["uchar", "short", "ushort"])),
            5 => format!("(uint)(((ulong){a} << 32 | {b}) >> {})", self.pick(&["0", "8", "32"])),
            6 | 7 => a,
            _ => format!("({a} {} {b})", self.pick(&["+", "-", "*", "&", "|", "^"])),
        }
    }
}
