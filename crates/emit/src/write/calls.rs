//! Calls of the vendor's built-ins.

use clarify_guard::Object;
use clarify_ir::{Builtin, Inst, Op, SourceType, Space, Value};
use itertools::Itertools;

use super::access::name_of;
use super::{Writer, component, vector_of};
use crate::Refusal;

/// By our value of each. A vendor's may differ.
const ORDERS: [&str; 6] = ["relaxed", "relaxed", "acquire", "release", "acq_rel", "seq_cst"];
const SCOPES: [&str; 5] = ["work_item", "work_group", "device", "all_svm_devices", "sub_group"];
const ADDRESSING: [&str; 5] = ["NONE", "CLAMP_TO_EDGE", "CLAMP", "REPEAT", "MIRRORED_REPEAT"];

/// The values of each parameter.
pub fn grouped<'a>(builtin: &Builtin, mut args: &'a [Value]) -> Vec<&'a [Value]> {
    builtin.params.iter().map(|param| args.split_off(..param.flatten().len()).expect("the call has them")).collect()
}

/// The enumeration that a parameter has, with its constants.
fn enumeration(builtin: &Builtin, index: usize) -> Option<(&'static str, &'static [&'static str])> {
    let name = builtin.name.as_str();
    let (first_order, orders) = match name.strip_suffix("_explicit") {
        Some("atomic_load" | "atomic_flag_test_and_set" | "atomic_flag_clear") => (1, 1),
        Some(name) if name.contains("compare_exchange") => (3, 2),
        Some(_) => (2, 1),
        None if name == "atomic_work_item_fence" => (1, 1),
        None if name.ends_with("group_barrier") => (1, 0),
        None => return None,
    };
    Some(if index.checked_sub(first_order)? < orders { ("memory_order", &ORDERS) } else { ("memory_scope", &SCOPES) })
}

impl Writer<'_> {
    /// One statement. An atomic works on the pointer `at`, which is in `space`.
    pub fn call(&mut self, inst: Inst, builtin: &Builtin, space: Option<Space>) -> Result<String, Refusal> {
        let data = &self.function.insts[inst];
        let mut args = Vec::new();
        for (index, values) in grouped(builtin, &data.args).into_iter().enumerate() {
            let argument = match space.filter(|_| index == 0) {
                Some(space) => Some(format!("(volatile {space} {} *)at", atomic_type(builtin))),
                None => self.argument(builtin, index, values),
            };
            args.push(argument.ok_or_else(|| {
                format!("chooses an argument of `{}` in a way that Clarify cannot follow", builtin.name)
            })?);
        }
        let call = format!("{}({})", builtin.name, args.join(", "));
        let SourceType::Numbers(number, count) = builtin.result else { return Ok(format!("{call};")) };
        let taken = data
            .results
            .iter()
            .enumerate()
            .map(|(at, result)| format!("{result} = {};", component("got", at, count.into())));
        Ok(format!("{{ {} got = {call}; {} }}", vector_of(number, count.into()), taken.format(" ")))
    }

    fn argument(&mut self, builtin: &Builtin, index: usize, values: &[Value]) -> Option<String> {
        let constant = self.function.as_const(*values.first()?);
        if let Some((kind, names)) = enumeration(builtin, index) {
            let named = constant.and_then(|value| names.get(value as usize)).map(|name| format!("{kind}_{name}"));
            return Some(named.unwrap_or_else(|| format!("({kind}){}", self.value(values[0]))));
        }
        Some(match builtin.params[index] {
            SourceType::Numbers(number, count) => {
                let components = values.iter().map(|&value| format!("({number}){}", self.value(value)));
                format!("({})({})", vector_of(number, count.into()), components.format(", "))
            }
            SourceType::Sampler if constant.is_some() => self.sampler(constant?)?,
            SourceType::Image(..) | SourceType::Sampler => format!("a{}", self.plan.argument_of(values[0])?),
            SourceType::Pointer(Space::Constant, _)
                if builtin.name == "printf" && self.literal(values[0]).is_some() =>
            {
                self.literal(values[0])?
            }
            SourceType::Pointer(..) if builtin.name == "printf" => {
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

fn atomic_type(builtin: &Builtin) -> String {
    let number = builtin.params[0].numbers().expect("an atomic holds a number").0;
    match builtin.name.strip_prefix("atomic_") {
        Some(name) if name.starts_with("flag") => "atomic_flag".to_owned(),
        Some(name)
            if ["init", "load", "store", "exchange", "fetch", "compare"].iter().any(|it| name.starts_with(it)) =>
        {
            format!("atomic_{number}")
        }
        _ => number.to_string(),
    }
}
