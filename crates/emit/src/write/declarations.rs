//! All that surrounds the twin's instructions: its parameters, objects and variables.

use clarify_guard::Object;
use clarify_ir::analysis::Cfg;
use clarify_ir::{GlobalData, Param, ParamKind, Space, Type, Value};
use itertools::Itertools;

use super::{Writer, c_type, component, vector_of};
use crate::KERNEL_NAME;
use crate::plan::split_offset;

/// The proofs of alignment count on this much for any variable.
const LEAST_ALIGN: u32 = 4;

impl Writer<'_> {
    pub fn whole_text(&mut self) -> String {
        let kernel = &self.plan.kernel;
        let mut params: Vec<_> =
            kernel.params.iter().enumerate().map(|(index, it)| self.parameter(index, it)).collect();
        params.push("global uint *faults".to_owned());
        params.extend(self.rooms.iter().map(|index| format!("ulong4 r{index}")));
        params.extend((0..self.hazards.indirect).map(|index| format!("ulong4 x{index}")));
        let attributes = self.attributes();
        let contraction = if self.plan.freedoms.contraction { "" } else { "#pragma OPENCL FP_CONTRACT OFF\n" };
        let (prelude, ahead, params) = (include_str!("prelude.cl"), self.ahead.values().join("\n"), params.join(", "));
        format!("{prelude}{contraction}{ahead}\nkernel {attributes}void {KERNEL_NAME}({params}) {{\n{}}}\n", self.body)
    }

    /// The vectoriser of Intel's CPU runtime can take a value for uniform after a divergent `if` whose sides both have
    /// branches in them, as every check is. A hint that the kernel is made of vectors turns it off. Only sub-group
    /// functions need it: without it they give other results where work-items have diverged.
    fn attributes(&self) -> String {
        let spell = |attribute: &str| format!("__attribute__(({attribute})) ");
        let (hints, others): (Vec<_>, Vec<_>) =
            self.plan.kernel.attributes.split_whitespace().partition(|it| it.starts_with("vec_type_hint"));
        let [hints, others] = [hints, others].map(|attributes| attributes.into_iter().map(spell).join(""));
        if self.plan.shares_in_sub_groups {
            return others + &hints;
        }
        format!("{others}\n#ifdef cl_intel_vec_len_hint\n{}\n#else\n{hints}\n#endif\n", spell("vec_type_hint(uint4)"))
    }

    fn parameter(&mut self, index: usize, param: &Param) -> String {
        match param.kind {
            ParamKind::Numbers { ty, count, .. } => format!("{} a{index}", vector_of(c_type(ty), count.into())),
            ParamKind::Aggregate { size, align } => {
                let word = align.min(4);
                let words = format!("{} words[{}]", aligned_type(word), size.div_ceil(word));
                let name = format!("struct{index}");
                self.ahead.insert(
                    name,
                    format!("typedef struct __attribute__((aligned({align}))) {{ {words}; }} struct{index};"),
                );
                format!("struct{index} a{index}")
            }
            ParamKind::Pointer { space, .. } => {
                let restrict = if param.is_restrict { "restrict " } else { "" };
                format!("{space} {} *{restrict}a{index}", aligned_type(self.alignment_asked_of(index)))
            }
            ParamKind::Image(kind, access) => format!("{access} {kind} a{index}"),
            ParamKind::Sampler => format!("sampler_t a{index}"),
        }
    }

    /// A driver aligns local memory as the parameter's type asks.
    fn alignment_asked_of(&self, argument: usize) -> u32 {
        let number = self.plan.objects.number(Object::Argument(argument as u32));
        let reaches = self.plan.reaches.all.iter().filter(|reach| reach.objects.contains(&number));
        let is_local = self.plan.space_of(Object::Argument(argument as u32)) == Some(Space::Local);
        reaches.map(|reach| reach.access.align).max().filter(|_| is_local).unwrap_or(1)
    }

    pub fn declare_objects(&mut self) {
        let array = |name: &dyn std::fmt::Display, size: u64, align: u32| {
            format!("uchar {name}[{}] __attribute__((aligned({})))", size.max(1), align.max(LEAST_ALIGN))
        };
        for &object in self.plan.objects.all() {
            match object {
                Object::Slot(_, slot) => {
                    put!(self, "{};", array(&slot, self.function.slots[slot].size, self.function.slots[slot].align))
                }
                Object::Global(id) => {
                    let global = &self.plan.module.globals[id];
                    let array = array(&id, global.size, global.align);
                    if global.space == Space::Local {
                        put!(self, "local {array};");
                    } else {
                        let bytes = self.initial_bytes(global).iter().join(",");
                        self.ahead.insert(id.to_string(), format!("constant {array} = {{{bytes}}};"));
                    }
                }
                Object::Null | Object::Unknown | Object::Argument(_) => {}
            }
        }
    }

    fn initial_bytes(&self, global: &GlobalData) -> Vec<u8> {
        let mut bytes = global.bytes.to_vec();
        bytes.resize(global.size.max(1) as usize, 0);
        for pointer in &global.relocations {
            let address = self.made_up_address(Object::Global(pointer.target)).wrapping_add_signed(pointer.addend);
            bytes[pointer.offset as usize..][..8].copy_from_slice(&address.to_le_bytes());
        }
        bytes
    }

    pub fn declare_values(&mut self, cfg: &Cfg) {
        let function = self.function;
        // The text has paths to a block that set no parameter. None is ever taken, but a compiler need not see that.
        for &param in cfg.order.iter().flat_map(|&block| &function.blocks[block].params) {
            put!(self, "{} {param} = 0;", c_type(function.ty(param)));
        }
        for &value in cfg.insts(function).flat_map(|inst| &function.insts[inst].results) {
            put!(self, "{} {value};", c_type(function.ty(value)));
        }
    }

    pub fn fetch_argument(&mut self, result: Value, offset: u32) {
        let ((index, at), ty) = (split_offset(offset), self.function.ty(result));
        let (name, part) = (format!("a{index}"), at / ty.bytes() as usize);
        let value = match self.plan.kernel.params[index].kind {
            ParamKind::Numbers { count, .. } => component(&name, part, count.into()),
            ParamKind::Aggregate { .. } => format!("{name}.words[{part}]"),
            ParamKind::Pointer { .. } => self.address_of(Object::Argument(index as u32)),
            // Calls name these themselves.
            ParamKind::Image(..) | ParamKind::Sampler => "0".to_owned(),
        };
        put!(self, "{result} = {value};");
    }

    /// For an argument, that of the pointer that the kernel is given.
    pub fn address_of(&self, object: Object) -> String {
        match (object, self.plan.space_of(object)) {
            (_, None) => "0".to_owned(),
            (Object::Argument(index), Some(Space::Global)) => format!("(ulong)a{index}"),
            (Object::Argument(index), Some(Space::Constant)) => {
                format!("(a{index} ? {:#x}ul : 0)", self.made_up_address(object))
            }
            _ => format!("{:#x}ul", self.made_up_address(object)),
        }
    }
}

fn aligned_type(align: u32) -> String {
    Type::int_with_bytes(align)
        .map_or_else(|| vector_of("ulong", (align as usize / 8).min(16)), |ty| c_type(ty).to_owned())
}
