//! How to mend a data race that no barrier's flags can. The advice must not lead to another fault.

use clarify_ir::{Loc, Type};
use clarify_launch::TargetKind;
use clarify_shadow::{Between, Doubt, Kind, MemoryScope};

use super::Race;
use super::setting::{self, Setting};
use crate::run::report::groups::{is_barrier, meeting_function};

pub struct Remedy {
    /// Ends the sentence that tells of the two accesses.
    pub but: String,
    pub help: String,
    /// A place that the rest speaks of.
    pub place: Option<(Loc, String)>,
    pub notes: Vec<String>,
}

impl Remedy {
    fn new(help: impl Into<String>) -> Remedy {
        Remedy { but: "with nothing to order them".to_owned(), help: help.into(), place: None, notes: Vec::new() }
    }

    fn because(self, but: impl Into<String>) -> Remedy {
        Remedy { but: but.into(), ..self }
    }

    fn noting(mut self, note: impl Into<String>) -> Remedy {
        self.notes.push(note.into());
        self
    }
}

pub fn of(race: &Race) -> Remedy {
    let (variant, [own, other]) = (race.launch.variant, race.kinds());
    if own.is_atomic() {
        return of_scopes(race);
    } else if race.pair.doubt == Some(Doubt::UnequalScopes) {
        return Remedy::new("give the release and the acquire the same scope, the wider of the two")
            .because("ordered only by a release and an acquire of different scopes")
            .noting(EQUAL_SCOPES);
    }
    let barrier = match race.pair.between {
        Between::Nothing(Some(region)) => Some(variant.barrier_before(region)),
        _ => None,
    };
    let setting = setting::of(&variant.linked, race.locs(), barrier);
    // A barrier between a read and the atomic that uses it would hide the race, and still lose updates.
    let may_feed_atomic = other.is_atomic() && !own.writes() && !setting.wraps && setting.first != Some(1);
    let is_retried = setting.repeated.as_ref().is_some_and(|repeated| repeated.is_divergent);
    let mut remedy = match race.target() {
        TargetKind::Image(_) if !race.is_in_one_group() || race.is_collision => {
            Remedy::new("give each work-item pixels of its own, write to a second image, or make two launches")
        }
        _ if other.is_atomic() && (may_feed_atomic || is_retried || !race.is_in_one_group()) => against_atomic(own),
        _ if race.is_collision => of_collision(race),
        _ if race.is_in_one_group() => with_barrier(race, &setting),
        _ => Remedy::new(
            match (own.writes() && other.writes(), setting.first.map(|first| [own, other][first].writes())) {
                (true, _) => "give each work-item elements of its own, or let only one of them write",
                (_, Some(true)) => "no barrier orders different work-groups: move the read to a second launch",
                _ => {
                    "no barrier orders different work-groups: write to a second buffer, and swap the two between launches"
                }
            },
        ),
    };
    if race.pair.doubt == Some(Doubt::VolatileRead) {
        remedy = remedy.noting("`volatile` does not make a read atomic, though known drivers treat it so");
    }
    if variant.scopes.is_some_and(|scopes| scopes.synchronise) && !other.is_atomic() {
        remedy = remedy.noting(format!(
            "for an atomic to order them it must be in {} too, and be released after the first access and acquired \
             before the second, by its own order or by fences with `{}`, in scopes that hold both work-items",
            race.fence().1,
            race.fence().0
        ));
    }
    if let Between::Barrier(region) = race.pair.between {
        let loc = variant.barrier_before(region);
        let name = meeting_function(race.launch, loc).filter(|it| !is_barrier(it)).map(|it| &it.name);
        let label = name.map(|name| format!("`{name}` is no barrier, and does not order them"));
        remedy.place = label.map(|label| (loc, label)).or(remedy.place);
    }
    remedy
}

const EQUAL_SCOPES: &str =
    "before OpenCL 3.1 the two scopes must be equal, though known drivers take any that hold both";

fn of_scopes(race: &Race) -> Remedy {
    let scope = if race.is_in_one_group() { "work_group" } else { "device" };
    let narrowest = match race.pair.own.class.reach.max(race.pair.other.class.reach) {
        MemoryScope::WorkItem => "`memory_scope_work_item` holds no other work-item",
        MemoryScope::SubGroup => "`memory_scope_sub_group` holds no other sub-group",
        _ => "`memory_scope_work_group` holds no other work-group",
    };
    match race.pair.doubt {
        Some(_) => Remedy::new("give both atomics the same scope, the wider of the two")
            .because("with a different scope")
            .noting(EQUAL_SCOPES),
        None => Remedy::new(format!("give both atomics `memory_scope_{scope}`")).because(format!("but {narrowest}")),
    }
}

fn against_atomic(plain: Kind) -> Remedy {
    Remedy::new(match plain {
        _ if plain.is_copy() => "move the copy to a launch of its own",
        Kind::Write => "make this access atomic too, or move it to a launch of its own",
        _ => {
            "read it in a later launch, or with an atomic, such as `atomic_or(p, 0)` on its bits; to compute a new \
             value from it, retry `atomic_cmpxchg` until it succeeds"
        }
    })
}

fn of_collision(race: &Race) -> Remedy {
    let otherwise = match race.launch.variant.sites[race.pair.own.site as usize].rows[1..] {
        _ if race.kinds()[1].writes() => "let only one of them write",
        [Type::I32, _] => "update it with an atomic, such as `atomic_add`",
        [Type::I64, _] => "update it with an atomic, such as `atom_add` of `cl_khr_int64_base_atomics`",
        [Type::F32, _] => "update its bits in a loop that retries `atomic_cmpxchg`",
        _ => "let only one of them update it",
    };
    Remedy::new(format!("give each work-item an element of its own, or {otherwise}"))
}

fn with_barrier(race: &Race, setting: &Setting) -> Remedy {
    let (linked, pair, flag) = (&race.launch.variant.linked, race.pair, race.fence().0);
    let is_image = flag == "CLK_IMAGE_MEM_FENCE";
    let barrier = format!("`{}({flag})`", if is_image { "work_group_barrier" } else { "barrier" });
    let labelled = |label: &str| setting.repeated.as_ref().map(|it| (it.condition, label.to_owned()));
    let between = match race.kinds() {
        kinds if kinds.iter().any(|kind| kind.is_copy()) => format!("put {barrier} before the copy"),
        [_, other] if race.lines[0] == race.lines[1] && !other.writes() && setting.first == Some(1) => {
            format!("read into a private variable, call {barrier}, and then write")
        }
        _ => format!("put {barrier} between the two accesses"),
    };
    let mut remedy = match (&setting.repeated, setting.first.filter(|_| setting.wraps)) {
        (repeated, Some(first)) => {
            let again = race.agent([pair.own, pair.other][first]);
            let (step, end) =
                repeated.as_ref().map_or(("call of the function", "function, after the other access"), |_| {
                    ("round of the loop", "loop's body")
                });
            let remedy = Remedy::new(format!("put {barrier} at the end of the {end}, outside any branch"))
                .because(format!("with no barrier between: {again} is already in the next {step}"));
            Remedy { place: labelled("nothing makes a work-item wait before its next round of this loop"), ..remedy }
        }
        (Some(repeated), _) if repeated.is_divergent => {
            let help = format!(
                "give each work-item elements of its own, or let the whole work-group run every round of the loop, \
                 with idle work-items skipping the work, and only then {between}"
            );
            Remedy {
                place: labelled("work-items may not all run the same rounds, so no barrier can go in this loop"),
                ..Remedy::new(help)
            }
        }
        (Some(repeated), _) if !repeated.has_barrier => {
            let help = format!(
                "put {barrier} at the end of the loop's body, outside any branch; if the accesses meet within one round, \
                 they need one between them too"
            );
            Remedy {
                place: labelled("this loop has no barrier, so work-items may be in different rounds"),
                ..Remedy::new(help)
            }
        }
        _ if setting.is_divergent => Remedy::new(format!(
            "{between}; the whole work-group must reach the barrier, so take it out of the branch, and let idle \
             work-items skip the work instead of returning"
        )),
        _ if setting.has_divergent_access => {
            Remedy::new(format!("{between}, at a place that the whole work-group reaches"))
        }
        _ => Remedy::new(between),
    };
    if linked.sees_sub_groups && pair.own.item / linked.sub_group_size == pair.other.item / linked.sub_group_size {
        remedy = remedy.noting(format!(
            "a sub-group need not run in step; if only its own members share the data, `sub_group_barrier({flag})` will do"
        ));
    }
    remedy
}
