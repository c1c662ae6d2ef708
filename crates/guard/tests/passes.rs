//! What each pass makes of a small kernel. What the checks then find is tested in `cpu`.

use clarify_guard::{Facts, Objects, Subject, Wanted, add_entry, instrument};
use clarify_ir::Type;
use clarify_ir::analysis::CallGraph;
use clarify_launch::Range;
use clarify_report::Checks;
use clarify_solver::{Bindings, Geometry, Memory};

#[test]
fn each_pass_gives_what_its_file_has() {
    filetests::run(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/passes"), &["library", "guard"], |mut module| {
        let kernel = module.kernels[0].clone();
        clarify_library::link(&mut module, kernel.function).unwrap();
        let (root, facts) = add_entry(&mut module, &kernel, &[0, 8], 128, |builder, _| builder.constant(Type::I32, 0));
        clarify_guard::optimise(&mut module, root, Checks::all());
        let aliases = Vec::from_iter(kernel.params[0].is_restrict.then_some((1, 0)));
        let (functions, facts) =
            (CallGraph::new(&module, root).order, Facts { local_size: [8, 1, 1], aliases, ..facts });
        let objects = Objects::used_by(&module, &functions, &facts);
        let geometry =
            Geometry::new(Range { dimensions: 1, offset: [0; 3], global: [16, 1, 1], local: None }, [8, 1, 1]);
        let launch = Bindings { geometry, argument: &|_, _| 0, memory: &|_| Memory::default() };
        let also = &Default::default();
        for checks in [Checks::all(), Checks::empty()] {
            let wanted = Wanted {
                checks,
                proofs: true,
                equal_scopes: true,
                footprint: checks.is_all(),
                launch,
                are_written: &|_, _| false,
                is_general: false,
                also,
            };
            instrument(
                &mut module.clone(),
                Subject { functions: &functions, objects: &objects, facts: &facts },
                wanted,
            );
        }
    });
}
