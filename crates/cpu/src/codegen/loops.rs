//! Loops that the code generator makes itself.

use clarify_ir::Type;

use super::emitter::{Emitter, Operand};

impl Emitter<'_> {
    /// A loop that runs at least once, and hands values on from round to round.
    pub fn repeat(
        &mut self,
        start: &Operand,
        end: &Operand,
        step: u32,
        carried: Vec<Operand>,
        write: impl FnOnce(&mut Self, &Operand, Vec<Operand>) -> Vec<Operand>,
    ) -> Vec<Operand> {
        if start.known == Some(0) && end.known.is_some_and(|end| end <= step.into()) {
            return write(self, start, carried);
        }
        let [header, latch, done] = ["loop", "latch", "done"].map(|name| self.fresh(name));
        let before = self.label.clone();
        effect!(self, "br label %{header}");
        self.begin(header.clone());
        let mut phi = |first: &Operand| {
            let later = self.fresh("%t");
            (
                Operand::new(
                    first.ty,
                    value!(self, "phi {} [{}, %{before}], [{later}, %{latch}]", first.ty, first.name),
                ),
                later,
            )
        };
        let (counter, next) = phi(start);
        let (current, later): (Vec<_>, Vec<_>) = carried.iter().map(&mut phi).unzip();
        let results = write(self, &counter, current);
        effect!(self, "br label %{latch}");
        self.begin(latch);
        for (name, result) in later.iter().zip(&results) {
            effect!(self, "{name} = bitcast {result} to {}", result.ty);
        }
        effect!(self, "{next} = add nuw nsw {counter}, {step}");
        let more = self.compare("icmp ult", &Operand::number(Type::I64, next), end);
        effect!(self, "br {more}, label %{header}, label %{done}");
        self.begin(done);
        results
    }

    /// `write` must not branch.
    pub fn for_each_lane(&mut self, lanes: &Operand, write: impl FnOnce(&mut Self, &Operand)) {
        let all = self.bits_of(lanes);
        let [test, body, done] = ["lanes", "lane", "done"].map(|name| self.fresh(name));
        let (before, fewer) = (self.label.clone(), self.fresh("%t"));
        effect!(self, "br label %{test}");
        self.begin(test.clone());
        let left = Operand::number(Type::I64, value!(self, "phi i64 [{}, %{before}], [{fewer}, %{body}]", all.name));
        let any = self.compare_const("icmp ne", &left, 0);
        effect!(self, "br {any}, label %{body}, label %{done}");
        self.begin(body);
        let lane = self.intrinsic("cttz", &[&left, &Operand::number(Type::Bool, true)]);
        write(self, &lane);
        let below = self.binary_const("sub", &left, 1);
        effect!(self, "{fewer} = and {left}, {}", below.name);
        effect!(self, "br label %{test}");
        self.begin(done);
    }
}
