//! What a launch may do to each argument, where the driver cannot say what it did.
//!
//! A program is compiled by our own front end when one of its kernels is first asked about, and each kernel keeps its
//! answer. Without a source that we can compile, all that the qualifiers allow is assumed.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use clarify_api::on_large_stack;
use clarify_api::sys::*;
use clarify_emit::Refusal;
pub use clarify_ir::Uses;
use clarify_ir::analysis::{ArgumentUses, VariableUse};
use clarify_ir::{Kernel, Param};
use clarify_report::Checks;
use parking_lot::Mutex;

use crate::Beneath;
use crate::builds::{self, Built};
use crate::calls::clGetKernelArgInfo;
use crate::objects::{Memory, Object, Variable};

pub struct Directions {
    arguments: Vec<Uses>,
    /// Empty if the source could not be analysed.
    pub params: Vec<Param>,
    /// Through pointers that the kernel finds in memory.
    pub indirect: Uses,
    /// Those at its program's scope.
    pub variables: Vec<(Arc<Object>, Uses)>,
    pub basis: Basis,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Basis {
    Analysis,
    /// With why there is no analysis.
    Qualifiers(Refusal),
}

impl Basis {
    pub fn note(&self) -> &'static str {
        match self {
            Self::Analysis => "what the kernel does to an argument comes from its source, and counts for all its bytes",
            Self::Qualifiers(_) => {
                "the kernel's source could not be analysed, so it is taken to do all that its qualifiers and the \
                 memory flags allow"
            }
        }
    }
}

impl Directions {
    pub fn argument(&self, index: usize) -> Uses {
        self.arguments.get(index).copied().unwrap_or(Uses::READ_WRITE)
    }

    /// For an argument that is a memory object, whose flags may rule a direction out.
    pub fn of_memory(&self, index: usize, memory: &Memory) -> Uses {
        match memory.flags {
            flags if flags & CL_MEM_READ_ONLY != 0 => self.argument(index) & Uses::READ,
            flags if flags & CL_MEM_WRITE_ONLY != 0 => self.argument(index) - Uses::READ,
            _ => self.argument(index),
        }
    }
}

/// The first call for a kernel asks the driver, and may compile.
pub fn of<'a>(kernel: &'a Object, beneath: &Beneath) -> &'a Directions {
    let state: &OnceLock<Directions> = kernel.state();
    state.get_or_init(|| analysed(kernel).unwrap_or_else(|why| declared(kernel, beneath, why)))
}

/// Kept with each build, by the kernel's name.
type Kernels = Result<HashMap<String, (ArgumentUses, Vec<Param>)>, Refusal>;

/// The variables of a build that its kernels use, by where they start.
#[derive(Default)]
struct Variables(Mutex<HashMap<u64, Arc<Object>>>);

fn variable(program: &Object, built: &Built, VariableUse { name, bytes, uses }: &VariableUse) -> (Arc<Object>, Uses) {
    let describe = || Variable { name: name.clone(), bytes: bytes.start as usize..bytes.end as usize };
    let mut known = built.states.get::<Variables>().0.lock();
    (Arc::clone(known.entry(bytes.start).or_insert_with(|| Arc::new(Object::variable_of(program, describe())))), *uses)
}

/// What the kernel may do on any device that it was built for.
fn analysed(object: &Object) -> Result<Directions, Refusal> {
    let kernel = object.kernel().ok_or("is no kernel")?;
    let (arguments, (params, indirect, variables)) =
        (vec![Uses::empty(); kernel.lock_arguments().len()], Default::default());
    let mut merged = Directions { arguments, params, indirect, variables, basis: Basis::Analysis };
    let builds = builds::all(&kernel.program)?;
    for built in &builds {
        let kernels = built.states.get::<OnceLock<Kernels>>().get_or_init(|| analyse(built)).as_ref()?;
        let found = kernels.get(&kernel.name).filter(|(found, _)| found.arguments.len() == merged.arguments.len());
        let (found, params) = found.ok_or("is not in the source as we read it")?;
        merged.params.clone_from(params);
        merged.arguments.iter_mut().zip(&found.arguments).for_each(|(all, &uses)| *all |= uses);
        merged.indirect |= found.indirect;
        // Each device has variables of its own, which are not told apart.
        if builds.len() == 1 {
            merged.variables.extend(found.variables.iter().map(|used| variable(&kernel.program, built, used)));
        }
    }
    Ok(merged)
}

fn analyse(built: &Built) -> Kernels {
    let module = built.recipe.lower(Checks::empty())?.module;
    let uses = |kernel: &Kernel| (kernel.name.clone(), (ArgumentUses::new(&module, kernel), kernel.params.clone()));
    on_large_stack(|| module.kernels.iter().map(uses).collect()).map_err(|_| "made Clarify fail".into())
}

fn declared(object: &Object, beneath: &Beneath, why: Refusal) -> Directions {
    let (kernel, count) = (object.handle(), object.kernel().map_or(0, |kernel| kernel.lock_arguments().len()));
    let allowed = |index| {
        let ask =
            |name| beneath.query(|room, answer, size| clGetKernelArgInfo { kernel, index, name, room, answer, size });
        let is = |name, value: cl_uint| ask(name).and_then(|answer| answer.value()).ok() == Some(value);
        let qualifiers = ask(CL_KERNEL_ARG_TYPE_QUALIFIER).and_then(|answer| answer.value::<cl_bitfield>());
        if qualifiers.is_ok_and(|bits| bits & cl_bitfield::from(CL_KERNEL_ARG_TYPE_CONST) != 0)
            || is(CL_KERNEL_ARG_ADDRESS_QUALIFIER, CL_KERNEL_ARG_ADDRESS_CONSTANT)
            || is(CL_KERNEL_ARG_ACCESS_QUALIFIER, CL_KERNEL_ARG_ACCESS_READ_ONLY)
        {
            Uses::READ
        } else if is(CL_KERNEL_ARG_ACCESS_QUALIFIER, CL_KERNEL_ARG_ACCESS_WRITE_ONLY) {
            Uses::WRITE
        } else {
            Uses::READ_WRITE
        }
    };
    let arguments = (0..count as cl_uint).map(allowed).collect();
    Directions {
        arguments,
        params: Vec::new(),
        indirect: Uses::READ_WRITE,
        variables: Vec::new(),
        basis: Basis::Qualifiers(why),
    }
}
