use clarify_launch::{Contents, Range};
use clarify_report::Checks;
use clarify_solver::{Bindings, Geometry, Memory};

use super::{Draft, Specialisation, link};
use crate::Settings;
use crate::layout::partition::Partition;
use crate::layout::statics::Statics;

#[test]
fn each_pass_gives_what_its_file_has() {
    filetests::run(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/passes"), &["compile", "gang"], |module| {
        let (kernel, statics) = (&module.kernels[0], Statics::new(&module, &Statics::default()).unwrap());
        let linked = link(&module, kernel, &statics, 4, Checks::RACES).unwrap().into();
        let range = Range { dimensions: 1, offset: [0; 3], global: [16, 1, 1], local: Some([8, 1, 1]) };
        let Partition { arrangement, size, .. } = Partition::in_sub_groups(&range, 4);
        let (modes, aliases) = Default::default();
        let fixed = Specialisation {
            arrangement,
            modes,
            pointer_align: 128,
            has_small_buffers: true,
            aliases,
            footprint: false,
        };
        let bindings =
            Bindings { geometry: Geometry::new(range, size), argument: &|_, _| 0, memory: &|_| Memory::of_size(128) };
        let settings = Settings { width: Some(4), proofs: true, ..Settings::new(Checks::RACES) };
        let contents = vec![Contents::Written; kernel.params.len()];
        Draft::new(&linked, &fixed, (&contents, &|_, _| false), (bindings, &Default::default()), settings);
    });
}
