use clarify_launch::{Contents, Range};
use clarify_report::Checks;
use clarify_solver::{Bindings, Geometry};

use super::{Specialisation, link, specialise};
use crate::Settings;
use crate::gang::Tuning;
use crate::layout::partition::Partition;
use crate::layout::statics::Statics;

#[test]
fn each_pass_gives_what_its_file_has() {
    filetests::run(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/passes"), &["compile", "gang"], |module| {
        let (kernel, statics) = (&module.kernels[0], Statics::new(&module, &Statics::default()).unwrap());
        let linked = link(&module, kernel, &statics, 4).unwrap().into();
        let range = Range { dimensions: 1, offset: [0; 3], global: [16, 1, 1], local: Some([8, 1, 1]) };
        let Partition { arrangement, size, .. } = Partition::in_sub_groups(&range, 4);
        let (modes, aliases) = Default::default();
        let fixed = Specialisation { arrangement, modes, pointer_align: 128, aliases, footprint: false };
        let bindings = Bindings { geometry: Geometry::new(range, size), argument: &|_, _| 0 };
        let settings = Settings { checks: Checks::RACES, width: 4, proofs: true, equal_scopes: true };
        let contents = vec![Contents::Written; kernel.params.len()];
        specialise(&linked, &fixed, &contents, bindings, Tuning::empty(), settings).unwrap();
    });
}
