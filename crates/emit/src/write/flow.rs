//! Loops, branches and the edges between blocks.

use clarify_ir::{Block, Edge, Unroll};
use cranelift_entity::EntitySet;
use itertools::Itertools;

use super::{Writer, c_type};
use crate::Refusal;
use crate::structure::{Statement, Structure, Test};

impl Writer<'_> {
    pub fn control_flow(&mut self, structure: &Structure) -> Result<(), Refusal> {
        put!(self, "uint target = 0;");
        self.statements(&structure.body, &structure.told_apart)
    }

    fn statements(&mut self, statements: &[Statement], told_apart: &EntitySet<Block>) -> Result<(), Refusal> {
        for statement in statements {
            match statement {
                &Statement::Run(block) => {
                    self.function.blocks[block].insts.iter().try_for_each(|&inst| self.instruction(inst))?;
                }
                Statement::Take(edge) => self.take(edge, told_apart.contains(edge.target)),
                Statement::If(test, then, otherwise) => {
                    put!(self, "if ({}) {{", self.test(*test));
                    self.indented(then, told_apart)?;
                    if !otherwise.is_empty() {
                        put!(self, "}} else {{");
                        self.indented(otherwise, told_apart)?;
                    }
                    put!(self, "}}");
                }
                Statement::Loop(header, body) => {
                    match self.function.blocks[*header].unroll {
                        Some(Unroll::Fully) => put!(self, "#pragma unroll"),
                        Some(Unroll::By(factor)) => put!(self, "#pragma unroll {factor}"),
                        Some(Unroll::Never) => put!(self, "#pragma unroll 1"),
                        None => {}
                    }
                    put!(self, "for (;;) {{");
                    self.indented(body, told_apart)?;
                    put!(self, "}}");
                }
                Statement::Break => put!(self, "break;"),
                Statement::Continue => put!(self, "continue;"),
                Statement::Return => put!(self, "return;"),
            }
        }
        Ok(())
    }

    fn indented(&mut self, statements: &[Statement], told_apart: &EntitySet<Block>) -> Result<(), Refusal> {
        self.depth += 1;
        self.statements(statements, told_apart)?;
        self.depth -= 1;
        Ok(())
    }

    fn test(&self, test: Test) -> String {
        match test {
            Test::Is(condition, holds) => format!("{}{}", if holds { "" } else { "!" }, self.value(condition)),
            Test::HeadsFor(block) => format!("target == {}", block.as_u32()),
        }
    }

    /// The parameters all change at once, since one may be another's argument.
    fn take(&mut self, edge: &Edge, is_told_apart: bool) {
        let pairs = || self.function.blocks[edge.target].params.iter().zip(&edge.args);
        if !edge.args.is_empty() {
            let read =
                |(param, &arg)| format!("{} next_{param} = {}; ", c_type(self.function.ty(arg)), self.value(arg));
            let written = pairs().map(|(param, _)| format!("{param} = next_{param}; ")).join("");
            put!(self, "{{ {}{written}}}", pairs().map(read).join(""));
        }
        if is_told_apart {
            put!(self, "target = {};", edge.target.as_u32());
        }
    }
}
