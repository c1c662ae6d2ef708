//! The loops around the regions: over a run of work-groups, and in each over its gangs, one region at a time.

use clarify_ir::Type;

use super::emitter::{Emitter, Operand, list};
use super::{ENTRY_SYMBOL, IN_FRAME, Plan, Shared};
use crate::gang::FINISHED;
use crate::memory_map::Field;
use crate::partition::Order;

fn long(number: impl std::fmt::Display) -> Operand {
    Operand::number(Type::I64, number)
}

struct Group {
    id: [Operand; 3],
    size: [Operand; 3],
}

pub fn run_groups(plan: Plan, shared: &mut Shared) -> String {
    let mut emitter = Emitter::new(plan, shared, &plan.code.regions[0]);
    emitter.repeat(&long("%first"), &long("%end"), 1, Vec::new(), |emitter, x, _| {
        let id = [x.clone(), long("%y"), long("%z")];
        let size = [0, 1, 2].map(|dimension| emitter.group_size(&id[usize::from(dimension)], dimension));
        emitter.run_group(&Group { id, size });
        Vec::new()
    });
    format!(
        "define void @{}(ptr noalias dereferenceable({}) %launch, i64 %first, i64 %end, i64 %y, i64 %z) #0 {{
start:\n{}{}  ret void\n}}\n",
        ENTRY_SYMBOL.to_string_lossy(),
        plan.launch_block_bytes(),
        emitter.prologue,
        emitter.text
    )
}

impl Emitter<'_> {
    fn group_size(&mut self, id: &Operand, dimension: u8) -> Operand {
        if let Some(size) = self.plan.arrangement.size {
            return long(size[usize::from(dimension)]);
        }
        let [usual, all] =
            [Field::LocalSize, Field::GlobalSize].map(|f| self.launch_word(Type::I64, f.offset(dimension)));
        let before = self.binary("mul", id, &usual);
        let left = self.binary("sub", &all, &before);
        self.intrinsic("umin", &[&usual, &left])
    }

    /// In a valid kernel all gangs reach the same barrier. In another, each still runs to its own end.
    fn run_group(&mut self, group: &Group) {
        let regions = self.plan.code.regions.len();
        let mut sources = vec![format!("[{}, %{}]", self.run_region(group, 0).name, self.label)];
        if regions == 1 {
            return;
        }
        effect!(self, "br label %dispatch");
        for index in 1..regions {
            self.begin(format!("resume{index}"));
            sources.push(format!("[{}, %{}]", self.run_region(group, index).name, self.label));
            effect!(self, "br label %dispatch");
        }
        self.begin("dispatch".to_owned());
        let next = value!(self, "phi i32 {}", list(sources));
        let cases: String = (1..regions).map(|index| format!("i32 {index}, label %resume{index} ")).collect();
        effect!(self, "switch i32 {next}, label %finished [ {cases}]");
        self.begin("finished".to_owned());
    }

    /// Gives the first region at which a gang is now waiting.
    fn run_region(&mut self, group: &Group, index: usize) -> Operand {
        let [mut x, mut y, mut z] = group.size.clone();
        if self.plan.arrangement.order == Order::Linear {
            let plane = self.binary("mul", &x, &y);
            [x, y, z] = [self.binary("mul", &plane, &z), long(1), long(1)];
        }
        let frames = self.launch_word(Type::Ptr, Field::Frames.offset(0));
        let carried = vec![frames, Operand::number(Type::I32, FINISHED as i32)];
        let zero = long(0);
        let mut carried = self.repeat(&zero, &z, 1, carried, |emitter, z, carried| {
            emitter.repeat(&zero, &y, 1, carried, |emitter, y, carried| {
                emitter.repeat(&zero, &x, emitter.width, carried, |emitter, x, carried| {
                    emitter.run_gang(group, index, [x, y, z], carried)
                })
            })
        });
        carried.remove(1)
    }

    /// `carried` is the gang's frame, and the first region that an earlier gang waits at.
    fn run_gang(&mut self, group: &Group, index: usize, first: [&Operand; 3], carried: Vec<Operand>) -> Vec<Operand> {
        let frame = &carried[0];
        let position = list(group.id.iter().chain(&group.size).chain(first));
        let run = |emitter: &mut Self| {
            let tuple = value!(emitter, "call {{i32}} @region{index}(ptr %launch, {frame}, {position})");
            Operand::number(Type::I32, value!(emitter, "extractvalue {{i32}} {tuple}, 0"))
        };
        if self.plan.code.regions.len() == 1 {
            run(self);
            return carried;
        }
        let waits_at = (index > 0).then(|| self.load(carried[1].ty, frame, None, IN_FRAME));
        let is_here = waits_at.as_ref().map(|region| self.compare_const("icmp eq", region, index as u64));
        let advance = |emitter: &mut Self| {
            let next = run(emitter);
            emitter.store(&next, frame, None, IN_FRAME);
            vec![next]
        };
        let next = self.usually(is_here, advance, |_| waits_at.into_iter().collect());
        vec![self.moved_by(frame, self.plan.frame.bytes as i64), self.intrinsic("umin", &[&carried[1], &next[0]])]
    }

    /// A loop that runs at least once, and hands values on from round to round.
    fn repeat(
        &mut self,
        start: &Operand,
        end: &Operand,
        step: u32,
        carried: Vec<Operand>,
        write: impl FnOnce(&mut Self, &Operand, Vec<Operand>) -> Vec<Operand>,
    ) -> Vec<Operand> {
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
        let more = self.compare("icmp ult", &long(next), end);
        effect!(self, "br {more}, label %{header}, label %{done}");
        self.begin(done);
        results
    }
}
