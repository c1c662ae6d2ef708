//! The loops around the regions: over a run of work-groups, and in each over its gangs, one region at a time.

use std::ops::Range;

use clarify_ir::ordering::ALL_FENCES;
use clarify_ir::{Loc, Type};
use clarify_report::Checks;

use super::alias::Alias;
use super::emitter::{Emitter, Operand, Ty, list};
use super::{ENTRY_SYMBOL, Plan, Shared, Site, SiteKind};
use crate::gang::FINISHED;
use crate::layout::memory_map::{Field, Header, Passed};
use crate::layout::partition::Order;

fn long(number: impl std::fmt::Display) -> Operand {
    Operand::number(Type::I64, number)
}

struct Group {
    id: [Operand; 3],
    size: [Operand; 3],
}

pub fn run_groups(plan: Plan, shared: &mut Shared) -> String {
    let mut emitter = Emitter::new(plan, shared, &plan.code.regions[0]);
    emitter.declare_common_cells();
    emitter.repeat(&long("%first"), &long("%end"), 1, Vec::new(), |emitter, x, _| {
        let id = [x.clone(), long("%y"), long("%z")];
        let size = [0, 1, 2].map(|dimension| emitter.group_size(&id[usize::from(dimension)], dimension));
        emitter.run_group(&Group { id, size });
        Vec::new()
    });
    emitter.finish_streaming();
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
            return Operand::count(size[usize::from(dimension)]);
        } else if self.plan.arrangement.is_flat && dimension > 0 {
            return Operand::count(1);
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
        self.blank_local_shadows();
        let mut sources = vec![format!("[{}, %{}]", self.run_regions(group, 0..1).name, self.label)];
        if regions == 1 {
            return;
        }
        effect!(self, "br label %dispatch");
        // The gangs that have yielded take turns, wherever each has.
        let first_barrier = 1 + self.plan.code.yields;
        let passes = std::iter::once(1..first_barrier).chain((first_barrier..regions).map(|index| index..index + 1));
        let mut cases = String::new();
        for pass in passes.filter(|pass| !pass.is_empty()) {
            cases.extend(pass.clone().map(|index| format!("i32 {index}, label %resume{} ", pass.start)));
            self.begin(format!("resume{}", pass.start));
            sources.push(format!("[{}, %{}]", self.run_regions(group, pass).name, self.label));
            effect!(self, "br label %dispatch");
        }
        self.begin("dispatch".to_owned());
        let next = value!(self, "phi i32 {}", list(sources));
        effect!(self, "switch i32 {next}, label %finished [ {cases}]");
        self.begin("finished".to_owned());
    }

    fn blank_local_shadows(&mut self) {
        if self.plan.checks.contains(Checks::UNINIT) {
            let start = self.launch_word(Type::Ptr, Field::LocalShadows.offset(0));
            let size = self.launch_word(Type::I64, Field::LocalShadows.offset(1));
            let (ones, volatile) = (Operand::number(Type::I8, -1), Operand::number(Type::Bool, false));
            let call = self.call_of("memset.p0.i64", "void", &[&start, &ones, &size, &volatile]);
            self.line(&call);
        }
    }

    fn checks_barriers(&self) -> bool {
        self.plan.checks.contains(Checks::RACES) && self.plan.code.regions.len() > 1
    }

    /// Gives the first region at which a gang is now waiting.
    fn run_regions(&mut self, group: &Group, regions: Range<usize>) -> Operand {
        let [mut x, mut y, mut z] = group.size.clone();
        if self.plan.arrangement.order == Order::Linear {
            let plane = self.binary("mul", &x, &y);
            [x, y, z] = [self.binary("mul", &plane, &z), Operand::count(1), Operand::count(1)];
        }
        let frames = self.launch_word(Type::Ptr, Field::Frames.offset(0));
        let mut carried = vec![frames, Operand::number(Type::I32, FINISHED as i32)];
        if self.checks_barriers() && !self.plan.code.converges {
            carried.extend([Operand::count(0), long(-1)]);
        }
        let zero = Operand::count(0);
        let mut carried = self.repeat(&zero, &z, 1, carried, |emitter, z, carried| {
            emitter.repeat(&zero, &y, 1, carried, |emitter, y, carried| {
                emitter.repeat(&zero, &x, emitter.width, carried, |emitter, x, carried| {
                    emitter.run_gang(group, regions, [x, y, z], carried)
                })
            })
        });
        if self.plan.code.converges {
            let signature = self.advance_common_cells();
            if self.checks_barriers() {
                let finished = self.compare_const("icmp eq", &carried[1], FINISHED.into());
                let signature = self.select(&finished, &Operand::zero(signature.ty), &signature);
                let flags = self.convert("zext", &signature, Type::I64);
                self.note_barrier(&carried[1], &flags);
            }
        } else if let [_, next, in_any, in_all] = &carried[..] {
            let yields = self.plan.code.yields as u64;
            let all_wait = (yields > 0).then(|| self.compare_const("icmp ugt", next, yields));
            let meet = |emitter: &mut Self| {
                emitter.meet(group, next, in_any, in_all);
                Vec::new()
            };
            self.usually(all_wait, meet, |_| Vec::new());
        }
        carried.remove(1)
    }

    /// Where a gang waits, as a word on which all must agree. Its top bit is set if a work-item is absent.
    fn arrival(&mut self, frame: &Operand, region: &Operand) -> Operand {
        let [signature, absent] = [(Header::Signature, Type::I32), (Header::Absent, Type::I64)].map(|(field, ty)| {
            let address = self.moved_by(frame, field as i64);
            self.load(Ty::scalar(ty), &address, None, Alias::Frame)
        });
        let incomplete = self.compare_const("icmp ne", &absent, 0);
        let [signature, region, incomplete] =
            [&signature, region, &incomplete].map(|part| self.convert("zext", part, Type::I64));
        let (region, incomplete) = (self.binary_const("shl", &region, 32), self.binary_const("shl", &incomplete, 63));
        let place = self.binary("or", &region, &signature);
        self.binary("or", &place, &incomplete)
    }

    /// Judges the arrivals, given as the bits that any and that all of them have, and notes the barrier's flags.
    fn meet(&mut self, group: &Group, next: &Operand, in_any: &Operand, in_all: &Operand) {
        let complete = self.binary_const("and", in_all, u64::MAX >> 1);
        let agree = self.compare("icmp eq", in_any, &complete);
        let finished = self.compare_const("icmp eq", next, FINISHED.into());
        let fine = self.binary("or", &agree, &finished);
        let report = |emitter: &mut Self| {
            let site = emitter.shared.sites.len();
            emitter.shared.sites.push(Site { kind: SiteKind::Divergence, rows: Vec::new(), loc: Loc::NONE });
            value!(emitter, "call i64 @host(ptr %launch, i32 {site}, i64 1, {}, i64 0, i64 0, i64 0)", group.id[0]);
            Vec::new()
        };
        self.usually(Some(fine), |_| Vec::new(), report);
        self.note_barrier(next, in_any);
    }

    /// For the race detector, if it is told of anything. `next` is the region after the barrier.
    fn note_barrier(&mut self, next: &Operand, flags: &Operand) {
        if !self.shared.sites.iter().any(Site::is_watched) {
            return;
        }
        let (flags, next) = (self.binary_const("and", flags, ALL_FENCES.into()), self.convert("zext", next, Type::I64));
        let counters = [Passed::Last, Passed::LastFencing, Passed::Flags].map(|counter| self.counter(counter as u64));
        let [fencing, before] =
            [1, 2].map(|index| self.load(Ty::scalar(Type::I64), &counters[index], None, Alias::Frame));
        let fences = self.compare_const("icmp ne", &flags, 0);
        let (fencing, after) = (self.select(&fences, &next, &fencing), self.binary("or", &before, &flags));
        for (value, counter) in [next, fencing, after].iter().zip(&counters) {
            self.store(value, counter, None, Alias::Frame);
        }
    }

    /// `carried` is the gang's frame, and the first region that an earlier gang waits at. If barriers are checked,
    /// then come the bits that any and that all of their arrivals have.
    fn run_gang(
        &mut self,
        group: &Group,
        regions: Range<usize>,
        first: [&Operand; 3],
        carried: Vec<Operand>,
    ) -> Vec<Operand> {
        let frame = &carried[0];
        let position = list(group.id.iter().chain(&group.size).chain(first));
        let run = |emitter: &mut Self, index: usize| {
            let tuple = value!(emitter, "call {{i32}} @region{index}(ptr %common, ptr %launch, {frame}, {position})");
            Operand::number(Type::I32, value!(emitter, "extractvalue {{i32}} {tuple}, 0"))
        };
        if self.plan.code.regions.len() == 1 {
            run(self, 0);
            return carried;
        } else if self.plan.code.converges {
            let next = run(self, regions.start);
            return vec![self.moved_by(frame, self.plan.frame.bytes as i64), next];
        }
        let mut next =
            if regions.start == 0 { Vec::new() } else { vec![self.load(carried[1].ty, frame, None, Alias::Frame)] };
        for index in regions {
            let is_here = next.first().map(|region| self.compare_const("icmp eq", region, index as u64));
            let advance = |emitter: &mut Self| {
                let next = run(emitter, index);
                emitter.store(&next, frame, None, Alias::Frame);
                vec![next]
            };
            next = self.usually(is_here, advance, |_| next);
        }
        let mut onward =
            vec![self.moved_by(frame, self.plan.frame.bytes as i64), self.intrinsic("umin", &[&carried[1], &next[0]])];
        if let [in_any, in_all] = &carried[2..] {
            let arrival = self.arrival(frame, &next[0]);
            onward.extend([self.binary("or", in_any, &arrival), self.binary("and", in_all, &arrival)]);
        }
        onward
    }
}
