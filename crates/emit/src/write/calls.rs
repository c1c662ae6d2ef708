//! Calls of the vendor's built-ins.

use clarify_guard::Object;
use clarify_ir::{AtomicForm, AtomicFunction, Builtin, Inst, Op, Overload, SourceType, Space, Value};
use itertools::Itertools;

use super::access::name_of;
use super::{Writer, component, vector_of};
use crate::Refusal;

/// By our value of each. A vendor's may differ.
const ORDERS: [&str; 6] = ["relaxed", "relaxed", "acquire", "release", "acq_rel", "seq_cst"];
const SCOPES: [&str; 5] = ["work_item", "work_group", "device", "all_svm_devices", "sub_group"];
const ADDRESSING: [&str; 5] = ["NONE", "CLAMP_TO_EDGE", "CLAMP", "REPEAT", "MIRRORED_REPEAT"];

/// The values of each parameter.
pub fn grouped<'a>(overload: &Overload, mut args: &'a [Value]) -> Vec<&'a [Value]> {
    overload.params.iter().map(|param| args.split_off(..param.flatten().len()).expect("the call has them")).collect()
}

/// The enumeration that a parameter has, with its constants.
fn enumeration(overload: &Overload, index: usize) -> Option<(&'static str, &'static [&'static str])> {
    let (first_order, orders) = match overload.builtin {
        Builtin::Atomic(function, AtomicForm::Explicit) => match function {
            AtomicFunction::Load | AtomicFunction::FlagTestAndSet | AtomicFunction::FlagClear => (1, 1),
            AtomicFunction::CompareExchange => (3, 2),
            _ => (2, 1),
        },
        Builtin::AtomicWorkItemFence => (1, 1),
        Builtin::WorkGroupBarrier | Builtin::SubGroupBarrier => (1, 0),
        _ => return None,
    };
    Some(if index.checked_sub(first_order)? < orders { ("memory_order", &ORDERS) } else { ("memory_scope", &SCOPES) })
}

impl Writer<'_> {
    /// One statement. An atomic works on the pointer `at`, which is in `space`.
    pub fn call(&mut self, inst: Inst, overload: &Overload, space: Option<Space>) -> Result<String, Refusal> {
        let data = &self.function.insts[inst];
        let mut args = Vec::new();
        for (index, values) in grouped(overload, &data.args).into_iter().enumerate() {
            let argument = match space.filter(|_| index == 0) {
                Some(space) => Some(format!("(volatile {space} {} *)at", atomic_type(overload))),
                None => self.argument(overload, index, values),
            };
            args.push(argument.ok_or_else(|| {
                format!("chooses an argument of `{}` in a way that Clarify cannot follow", overload.name)
            })?);
        }
        let call = format!("{}({})", overload.name, args.join(", "));
        let SourceType::Numbers(number, count) = overload.result else { return Ok(format!("{call};")) };
        let taken = data
            .results
            .iter()
            .enumerate()
            .map(|(at, result)| format!("{result} = {};", component("got", at, count.into())));
        Ok(format!("{{ {} got = {call}; {} }}", vector_of(number, count.into()), taken.format(" ")))
    }

    fn argument(&mut self, overload: &Overload, index: usize, values: &[Value]) -> Option<String> {
        let constant = self.function.as_const(*values.first()?);
        if let Some((kind, names)) = enumeration(overload, index) {
            let named = constant.and_then(|value| names.get(value as usize)).map(|name| format!("{kind}_{name}"));
            return Some(named.unwrap_or_else(|| format!("({kind}){}", self.value(values[0]))));
        }
        Some(match overload.params[index] {
            SourceType::Numbers(number, count) => {
                let components = values.iter().map(|&value| format!("({number}){}", self.value(value)));
                format!("({})({})", vector_of(number, count.into()), components.format(", "))
            }
            SourceType::Sampler if constant.is_some() => self.sampler(constant?)?,
            SourceType::Image(..) | SourceType::Sampler => format!("a{}", self.plan.argument_of(values[0])?),
            SourceType::Pointer(Space::Constant, _)
                if overload.builtin == Builtin::Printf && self.literal(values[0]).is_some() =>
            {
                self.literal(values[0])?
            }
            SourceType::Pointer(..) if overload.builtin == Builtin::Printf => {
                (index > 0).then(|| format!("(global void *){}", self.value(values[0])))?
            }
            SourceType::Pointer(_, ref pointee) => {
                let ((number, count), temporary) = (pointee.numbers()?, self.root_of(values[0]).0?);
                format!("({} *){}", vector_of(number, count.into()), name_of(temporary))
            }
            SourceType::Void | SourceType::Event => None?,
        })
    }

    fn sampler(&mut self, flags: u64) -> Option<String> {
        let coordinates = if flags & 1 == 0 { "FALSE" } else { "TRUE" };
        let (addressing, filter) =
            (ADDRESSING.get(flags as usize >> 1 & 7)?, if flags & 0x20 == 0 { "NEAREST" } else { "LINEAR" });
        let (name, value) = (
            format!("sampler{flags}"),
            format!("CLK_NORMALIZED_COORDS_{coordinates} | CLK_ADDRESS_{addressing} | CLK_FILTER_{filter}"),
        );
        self.ahead.insert(name.clone(), format!("constant sampler_t {name} = {value};"));
        Some(name)
    }

    /// A string, or a choice between strings, with every byte escaped.
    fn literal(&self, pointer: Value) -> Option<String> {
        if let Some(choice) = self.function.defining_inst(pointer).filter(|inst| inst.op == Op::Select) {
            let [a, b] = [1, 2].map(|arm| self.literal(choice.args[arm]));
            return Some(format!("({} ? {} : {})", self.value(choice.args[0]), a?, b?));
        }
        let (Some(Object::Global(global)), _, terms) = self.root_of(pointer) else { return None };
        let bytes = self.plan.module.globals[global].bytes.iter().take_while(|&&byte| byte != 0);
        terms.is_empty().then(|| format!("\"{}\"", bytes.map(|byte| format!("\\{byte:03o}")).join("")))
    }
}

fn atomic_type(overload: &Overload) -> String {
    let number = overload.params[0].numbers().expect("an atomic holds a number").0;
    match overload.builtin {
        Builtin::Atomic(AtomicFunction::FlagTestAndSet | AtomicFunction::FlagClear, _) => "atomic_flag".to_owned(),
        Builtin::Atomic(_, AtomicForm::Legacy) => number.to_string(),
        _ => format!("atomic_{number}"),
    }
}
