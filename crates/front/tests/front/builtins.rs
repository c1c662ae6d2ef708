use std::collections::HashSet;

use clarify_front::builtins::{names, overloads};
use clarify_front::types::Types;
use clarify_front::{Extension, Feature, Need, Version};

use crate::language;

/// The forms that a profile has, as text.
fn forms(name: &str, profile: &str) -> Vec<String> {
    let (language, mut types) = (language(profile, ""), Types::new(8));
    let present =
        overloads(name, &mut types).into_iter().filter(|form| form.needs.iter().all(|&need| language.has(need)));
    present.map(|form| format!("{}({})", types.spell(form.result), types.spell_list(&form.params))).collect()
}

#[test]
fn every_row_expands_and_no_form_is_there_twice() {
    let mut types = Types::new(8);
    for name in names() {
        let forms = overloads(&name, &mut types);
        let distinct: HashSet<_> = forms.iter().map(|form| &form.params).collect();
        assert!(!forms.is_empty() && distinct.len() == forms.len(), "{name}");
    }
}

#[test]
fn near_misses_are_not_built_in() {
    for name in ["", "F", "é", "sinf", "vload", "vload5", "vloadN", "convert_float_sat", "convert_int1", "ndrange_4D"]
    {
        assert_eq!(overloads(name, &mut Types::new(8)), [], "{name}");
    }
}

#[test]
fn forms_depend_on_the_device() {
    assert_eq!(forms("cross", "cl1.0-min"), ["float4(float4, float4)"]);
    assert_eq!(forms("cross", "cl1.2-max").len(), 6);
    assert_eq!(forms("popcount", "cl1.1-max"), [""; 0]);
    assert_eq!(forms("vstorea_half3_rtz", "cl1.2-min")[1], "void(float3, ulong, global half *)");
    assert_eq!(forms("convert_uchar16_sat_rte", "cl1.2-min")[8], "uchar16(float16)");
    assert_eq!(forms("get_image_depth", "cl1.2-min"), [""; 0]);
    assert!(forms("isnan", "cl1.2-max").iter().any(|form| form == "long2(double2)"));
}

#[test]
fn a_call_is_not_blamed_for_its_arguments() {
    let own = |name| {
        overloads(name, &mut Types::new(8)).iter().flat_map(|form| form.own_needs().to_vec()).collect::<HashSet<Need>>()
    };
    assert_eq!(own("sqrt"), [].into());
    assert_eq!(own("convert_double"), [Feature::Fp64.into()].into());
    assert_eq!(own("atomic_inc"), [Version::V1_1.into()].into());
    assert!(own("atom_max").contains(&Extension::Int64ExtendedAtomics.into()));
}
