//! Which checks a launch is proved not to need. That the others still find their faults is tested in `cpu`.

use clarify_front::{NoIncludes, Options, Profile, compile};
use clarify_guard::{Facts, Need, Needs, Objects, Subject, Wanted, add_entry, instrument};
use clarify_ir::Type;
use clarify_ir::analysis::CallGraph;
use clarify_launch::Range;
use clarify_opt::Stage;
use clarify_report::Checks;
use clarify_solver::{Bindings, Geometry, Memory};

/// The launch has 4 groups of 16, `out` and `in` have 64 elements, and `n` is 4.
fn provided(body: &str, aliases: Vec<(u32, u32)>) -> Needs {
    let source = format!(
        "kernel void k(global int *restrict out, global const int *in, int n) {{
            local int tile[32], other[32];
            int g = get_global_id(0), l = get_local_id(0);
            #define SYNC barrier(CLK_LOCAL_MEM_FENCE)
            {body}
        }}"
    );
    let unit = compile("k.cl", source.as_bytes(), &Options::parse("").unwrap(), &Profile::builtin(), &mut NoIncludes);
    assert!(!unit.has_errors(), "{:?}", unit.diagnostics);
    let mut module = clarify_lower::lower(&unit, Checks::BOUNDS);
    let kernel = module.kernels[0].clone();
    clarify_library::link(&mut module, kernel.function).unwrap();
    let (root, facts) = add_entry(&mut module, &kernel, &[0, 8, 16], 128, |builder, _| builder.constant(Type::I32, 0));
    clarify_opt::optimise(&mut module, root, Stage::Faithful);
    let (functions, facts) = (CallGraph::new(&module, root).order, Facts { local_size: [16, 1, 1], aliases, ..facts });
    let objects = Objects::used_by(&module, &functions, &facts);
    let geometry = Geometry::new(Range { dimensions: 1, offset: [0; 3], global: [64, 1, 1], local: None }, [16, 1, 1]);
    let argument = |offset, _| if offset == 16 { 4 } else { 0 };
    let (launch, also) =
        (Bindings { geometry, argument: &argument, memory: &|_| Memory::of_size(256) }, &Default::default());
    let wanted = Wanted {
        checks: Checks::all(),
        proofs: true,
        equal_scopes: true,
        footprint: false,
        launch,
        are_written: &|_, _| false,
        is_general: false,
        also,
    };
    let subject = Subject { functions: &functions, objects: &objects, facts: &facts };
    instrument(&mut module, subject, wanted).provision.unwrap().provided
}

/// How many accesses are watched, how many are tested for bounds, and how many objects have a shadow.
fn needs(body: &str) -> [usize; 3] {
    let mut counts = [0; 3];
    for need in provided(body, Vec::new()) {
        match need {
            Need::Watch(_) => counts[0] += 1,
            Need::Bounds(_) => counts[1] += 1,
            Need::Shadow(_) => counts[2] += 1,
            Need::Operands(_) | Need::Aliased(_) => {}
        }
    }
    counts
}

#[test]
fn digits_and_bits_of_an_id_tell_work_items_apart() {
    for proved in [
        "out[g % n * 16 + g / n] = 1;",
        "out[(g / n / 2 * n + g % n) * 2 + g / n % 2] = in[g];",
        "int partner = g ^ n; if (partner > g) out[g] = out[partner], out[partner] = 1;",
        "if (g < 32) { int low = (g << 1) - (g & (n - 1)); out[low] += 1, out[low + n] += 1; }",
        "out[(g & 7) << 3 | g >> 3] = in[g & ~3];",
    ] {
        assert_eq!(needs(proved), [0; 3], "{proved}");
    }
    assert_eq!(needs("out[g % n * 15 + g / n] = 1;"), [1, 0, 0]);
}

#[test]
fn a_remainder_that_permutes_an_id_tells_work_items_apart() {
    for proved in [
        "out[(g + n) % 64] = in[g];",
        "out[g * 0x9e3779b1u % get_global_size(0)] += 1;",
        "out[g * 7 + n & 63] = 1;",
        "if (g < 61) out[g * 10u % 61] = 1;",
        "out[(g / n + 15) % 16 * n + (g % n + 1) % n] = 1;",
        "out[get_group_id(0) * 16 + (l + n) % 16] = 1;",
    ] {
        assert_eq!(needs(proved), [0; 3], "{proved}");
    }
    for (racy, watched) in [
        ("out[(g + n) % 63] = g;", 1),
        ("out[g * 6 % 64] = g;", 1),
        ("out[(l + n) % 16] = g;", 1),
        ("if (g < 61) out[g * 0x9e3779b1u % 61] = g;", 1),
        ("out[(g + 1) % 64] = out[g];", 2),
        ("int at = (g * 3 + 1) % 32; if (g < 32) out[at] = g; else out[at] -= g;", 3),
    ] {
        assert_eq!(needs(racy), [watched, 0, 0], "{racy}");
    }
}

#[test]
fn arguments_in_one_buffer_are_watched_for_restrict_only_if_their_parts_meet() {
    let is_watched = |body| provided(body, vec![(1, 0)]).contains(&Need::Aliased(0));
    assert!(!is_watched("if (g < 32) out[g] = in[g + 32];"));
    assert!(!is_watched("tile[l] = out[g] + in[g];"));
    assert!(is_watched("if (g < 32) out[g] = in[g + 31];"));
    assert!(is_watched("if (g < 32) out[g] = in[in[g + 32]];"));
}

#[test]
fn a_loop_that_ends_at_a_minimum_keeps_to_its_own_share() {
    let watched = |share, end| {
        let first = format!("int first = get_group_id(0) * 32, last = first + {share}, count = 15 * n;");
        needs(&format!("{first} for (int i = first + l; i < ({end}); i += 16) out[i] = g;"))[0]
    };
    for end in ["min(last, count)", "last < count ? last : count", "last > count ? count : last"] {
        assert_eq!([watched(32, end), watched(33, end)], [0, 1], "{end}");
    }
    assert_eq!([watched(32, "max(last, count)"), watched(32, "last > count ? last : count")], [1, 1]);
}

#[test]
fn an_index_that_is_chosen_by_branches_keeps_their_bounds() {
    assert_eq!(needs("int i = g - n; out[g] = in[i < 0 ? -i : i];"), [0; 3]);
    assert_eq!(needs("out[g] = in[in[g]];"), [0, 1, 0]);
}

#[test]
fn a_rehearsal_clears_what_no_formula_describes() {
    for proved in [
        "local int *from = tile, *to = other; from[l] = from[l + 16] = in[g];
        for (int span = 4 * n; span; span /= 2) {
            SYNC;
            int low = l / span * span * 2 + l % span;
            to[low] = from[low ^ span], to[low ^ span] = from[low];
            local int *swap = from; from = to; to = swap;
        }",
        "if (in[g]) tile[l] = 1; else tile[l] = 2; SYNC; out[g] = tile[l * 7 % 16];",
        "for (int i = 0; i < in[0]; i++) { tile[l * 5 % 16] = i; SYNC; out[g] += tile[15 - l]; SYNC; }",
        "int table[300]; for (int i = 0; i < 300; i++) table[i] = i * n; out[g] = table[in[g] & 255];",
    ] {
        assert_eq!(needs(proved), [0; 3], "{proved}");
    }
    assert_eq!(needs("tile[in[g] & 15] = 1; SYNC; out[g] = tile[l];"), [1, 0, 1]);
}
