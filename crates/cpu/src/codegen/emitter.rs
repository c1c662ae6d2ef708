//! The state of one function's text, and the pieces of LLVM's syntax that every part needs.

use std::fmt::{self, Display, Write};

use clarify_ir::{Function, Type, Value};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::alias::Alias;
use super::debug::Scopes;
use super::{LIKELY, Plan, Shared};
use crate::gang::{GangFunction, GangPosition, Shapes};

/// A scalar or vector type of LLVM.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Ty {
    pub element: Type,
    pub lanes: Option<u32>,
}

impl Ty {
    pub fn scalar(element: Type) -> Ty {
        Ty { element, lanes: None }
    }

    pub fn vector(element: Type, lanes: u32) -> Ty {
        Ty { element, lanes: Some(lanes) }
    }

    pub fn with(self, element: Type) -> Ty {
        Ty { element, ..self }
    }

    /// As the names of intrinsics spell it.
    pub fn suffix(self) -> String {
        let element = match self.element {
            Type::Ptr => "p0".to_owned(),
            float if float.is_float() => format!("f{}", float.bits()),
            int => format!("i{}", int.bits()),
        };
        self.lanes.map_or_else(|| element.clone(), |lanes| format!("v{lanes}{element}"))
    }
}

impl Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.lanes, self.element) {
            (Some(lanes), element) => write!(f, "<{lanes} x {}>", Ty::scalar(element)),
            (None, Type::F16) => f.write_str("half"),
            (None, Type::F32) => f.write_str("float"),
            (None, Type::F64) => f.write_str("double"),
            (None, Type::Ptr) => f.write_str("ptr"),
            (None, int) => write!(f, "i{}", int.bits()),
        }
    }
}

/// A register or a constant, with its type.
#[derive(Clone)]
pub struct Operand {
    pub ty: Ty,
    pub name: String,
    /// Its value, if it is a constant count or pointer.
    pub known: Option<u64>,
}

impl Operand {
    pub fn new(ty: Ty, name: impl Display) -> Operand {
        Operand { ty, name: name.to_string(), known: None }
    }

    /// A constant `i64`, which may bound a loop.
    pub fn count(count: u64) -> Operand {
        Operand { known: Some(count), ..Operand::number(Type::I64, count) }
    }

    pub fn number(ty: Type, number: impl Display) -> Operand {
        Operand::new(Ty::scalar(ty), number)
    }

    pub fn zero(ty: Ty) -> Operand {
        Operand::new(ty, "zeroinitializer")
    }

    pub fn numbers(element: Type, numbers: impl Iterator<Item = i64>) -> Operand {
        let items: Vec<_> = numbers.map(|number| Operand::number(element, element.signed(number as u64))).collect();
        Operand::new(Ty::vector(element, items.len() as u32), format_args!("<{}>", list(&items)))
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.name)
    }
}

pub fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// What every function of the kernel is passed first.
pub fn common_operands() -> Vec<Operand> {
    let pointers = ["%launch", "%frame"].map(|name| Operand::new(Ty::scalar(Type::Ptr), name));
    pointers.into_iter().chain((0..GangPosition::COUNT).map(position)).collect()
}

pub fn position(index: u32) -> Operand {
    Operand::number(Type::I64, format_args!("%position{index}"))
}

/// A value whose lanes step by the stride of its shape, provided that `test` holds.
#[derive(Clone)]
pub struct Regular {
    pub first: Operand,
    pub test: Option<Operand>,
    /// The test may fail often, and not only when an index wraps.
    pub guessed: bool,
}

/// Forms of values that were made on demand, and that the code being written may use again.
#[derive(Clone, Default)]
pub struct AtHand {
    pub vectors: FxHashMap<Value, Operand>,
    pub regular: FxHashMap<Value, Regular>,
    /// By the names of the dividend and the divisor, and whether they are signed.
    pub quotients: FxHashMap<(String, String, bool), (Operand, Operand)>,
}

pub struct Emitter<'a> {
    pub plan: Plan<'a>,
    pub shared: &'a mut Shared,
    pub function: &'a Function,
    pub shapes: &'a Shapes,
    pub width: u32,
    /// A scalar or a vector, as the value's shape says. Absent for what is made on demand.
    pub defined: SecondaryMap<Value, Option<Operand>>,
    /// How many operations making the value on demand takes, one after another.
    pub depth: SecondaryMap<Value, u8>,
    pub at_hand: AtHand,
    /// Instructions for the start of the function, which are written once.
    pub prologue: String,
    in_prologue: FxHashMap<String, String>,
    pub text: String,
    pub label: String,
    pub is_in_loop: bool,
    pub scopes: Scopes,
    names: u32,
}

impl<'a> Emitter<'a> {
    pub fn new(plan: Plan<'a>, shared: &'a mut Shared, code: &'a GangFunction) -> Self {
        Emitter {
            plan,
            shared,
            function: &code.function,
            shapes: &code.shapes,
            width: plan.arrangement.width,
            defined: SecondaryMap::new(),
            depth: SecondaryMap::new(),
            at_hand: AtHand::default(),
            prologue: String::new(),
            in_prologue: FxHashMap::default(),
            text: String::new(),
            label: "start".to_owned(),
            is_in_loop: false,
            scopes: Scopes::default(),
            names: 0,
        }
    }

    pub fn wide(&self, element: Type) -> Ty {
        Ty::vector(element, self.width)
    }

    pub fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn line(&mut self, instruction: &str) {
        _ = writeln!(self.text, "  {instruction}{}", self.scopes.suffix);
    }

    pub fn define(&mut self, instruction: &str) -> String {
        let name = self.fresh("%t");
        _ = writeln!(self.text, "  {name} = {instruction}{}", self.scopes.suffix);
        name
    }

    pub fn define_once(&mut self, instruction: String) -> String {
        if let Some(name) = self.in_prologue.get(&instruction) {
            return name.clone();
        }
        let name = self.fresh("%c");
        _ = writeln!(self.prologue, "  {name} = {instruction}");
        self.in_prologue.insert(instruction, name.clone());
        name
    }

    pub fn begin(&mut self, label: String) {
        _ = writeln!(self.text, "{label}:");
        self.label = label;
    }

    pub fn launch_word(&mut self, ty: Type, offset: u32) -> Operand {
        let ty = Ty::scalar(ty);
        let address = self.define_once(format!("getelementptr i8, ptr %launch, i64 {offset}"));
        Operand::new(ty, self.define_once(format!("load {ty}, ptr {address}, align 1{}", Alias::Invariant)))
    }

    pub fn binary(&mut self, opcode: &str, a: &Operand, b: &Operand) -> Operand {
        Operand::new(a.ty, value!(self, "{opcode} {a}, {}", b.name))
    }

    pub fn binary_const(&mut self, opcode: &str, a: &Operand, bits: u64) -> Operand {
        let b = self.constant(a.ty, bits);
        self.binary(opcode, a, &b)
    }

    /// `predicate` begins with `icmp` or `fcmp`.
    pub fn compare(&mut self, predicate: &str, a: &Operand, b: &Operand) -> Operand {
        Operand::new(a.ty.with(Type::Bool), value!(self, "{predicate} {a}, {}", b.name))
    }

    pub fn compare_const(&mut self, predicate: &str, a: &Operand, bits: u64) -> Operand {
        let b = self.constant(a.ty, bits);
        self.compare(predicate, a, &b)
    }

    pub fn convert(&mut self, opcode: &str, a: &Operand, to: Type) -> Operand {
        let ty = a.ty.with(to);
        if ty == a.ty { a.clone() } else { Operand::new(ty, value!(self, "{opcode} {a} to {ty}")) }
    }

    pub fn select(&mut self, condition: &Operand, a: &Operand, b: &Operand) -> Operand {
        Operand::new(a.ty, value!(self, "select {condition}, {a}, {b}"))
    }

    /// Either operand may be a vector.
    pub fn moved(&mut self, pointer: &Operand, index: &Operand, scale: u32) -> Operand {
        let ty = Ty { element: Type::Ptr, lanes: pointer.ty.lanes.or(index.ty.lanes) };
        // LLVM hides a large scalar constant that it hoists, and its x86 combiner may then never end on a vector of them.
        if let Some(address) = pointer.known.filter(|_| index.ty.lanes.is_some() && index.ty.element == Type::I64) {
            let [address, scale] = [address, scale.into()].map(|number| self.constant(index.ty, number));
            let distance = self.binary("mul", index, &scale);
            let sum = self.binary("add", &distance, &address);
            return self.convert("inttoptr", &sum, Type::Ptr);
        }
        Operand::new(ty, value!(self, "getelementptr [{scale} x i8], {pointer}, {index}"))
    }

    pub fn moved_by(&mut self, pointer: &Operand, bytes: i64) -> Operand {
        if bytes == 0 { pointer.clone() } else { self.moved(pointer, &Operand::number(Type::I64, bytes), 1) }
    }

    pub fn shuffle(&mut self, a: &Operand, b: &Operand, picks: impl Iterator<Item = u32>) -> Operand {
        let picks = Operand::numbers(Type::I32, picks.map(i64::from));
        Operand::new(picks.ty.with(a.ty.element), value!(self, "shufflevector {a}, {b}, {picks}"))
    }

    pub fn lane(&mut self, vector: &Operand, lane: u32) -> Operand {
        Operand::number(vector.ty.element, value!(self, "extractelement {vector}, i32 {lane}"))
    }

    /// Declares the intrinsic, and gives the text of a call.
    pub fn call_of(&mut self, name: &str, result: impl Display, args: &[&Operand]) -> String {
        self.shared.declarations.insert(format!("{result} @llvm.{name}({})", list(args.iter().map(|arg| arg.ty))));
        format!("call {result} @llvm.{name}({})", list(args))
    }

    /// Calls an intrinsic whose result has the type of its first operand.
    pub fn intrinsic(&mut self, name: &str, args: &[&Operand]) -> Operand {
        let ty = args[0].ty;
        let call = self.call_of(&format!("{name}.{}", ty.suffix()), ty, args);
        Operand::new(ty, self.define(&call))
    }

    /// One bit for each lane, in an `i64`.
    pub fn bits_of(&mut self, mask: &Operand) -> Operand {
        let width = mask.ty.lanes.expect("it is a vector");
        let bits = value!(self, "bitcast {mask} to i{width}");
        Operand::number(Type::I64, if width == 64 { bits } else { value!(self, "zext i{width} {bits} to i64") })
    }

    pub fn any(&mut self, mask: &Operand) -> Operand {
        if mask.ty.lanes.is_none() {
            return mask.clone();
        }
        let bits = self.bits_of(mask);
        self.compare_const("icmp ne", &bits, 0)
    }

    pub fn all(&mut self, mask: &Operand) -> Operand {
        let call = self.call_of(&format!("vector.reduce.and.{}", mask.ty.suffix()), "i1", &[mask]);
        Operand::number(Type::Bool, self.define(&call))
    }

    pub fn both(&mut self, a: Option<Operand>, b: Option<Operand>) -> Option<Operand> {
        match (a, b) {
            (Some(a), Some(b)) => Some(self.binary("and", &a, &b)),
            (a, b) => a.or(b),
        }
    }

    /// Writes a branch with two arms that give values of the same types. With no test there is only the usual arm.
    pub fn usually(
        &mut self,
        test: Option<Operand>,
        usual: impl FnOnce(&mut Self) -> Vec<Operand>,
        rare: impl FnOnce(&mut Self) -> Vec<Operand>,
    ) -> Vec<Operand> {
        let Some(test) = test else { return usual(self) };
        let [usual_label, rare_label, join] = ["usual", "rare", "join"].map(|name| self.fresh(name));
        effect!(self, "br {test}, label %{usual_label}, label %{rare_label}{LIKELY}");
        let (usual_values, usual_end) = self.arm(usual_label, &join, usual);
        let (rare_values, rare_end) = self.arm(rare_label, &join, rare);
        self.begin(join);
        let merge = |(a, b): (Operand, Operand)| {
            Operand::new(a.ty, value!(self, "phi {} [{}, %{usual_end}], [{}, %{rare_end}]", a.ty, a.name, b.name))
        };
        usual_values.into_iter().zip(rare_values).map(merge).collect()
    }

    fn arm(
        &mut self,
        label: String,
        join: &str,
        write: impl FnOnce(&mut Self) -> Vec<Operand>,
    ) -> (Vec<Operand>, String) {
        let outside = std::mem::take(&mut self.at_hand);
        self.begin(label);
        let values = write(self);
        effect!(self, "br label %{join}");
        self.at_hand = outside;
        (values, self.label.clone())
    }
}
