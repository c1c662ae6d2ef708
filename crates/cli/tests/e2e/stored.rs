//! Files in the forms that version 0.1.0 wrote. The runtime's tests load its program binary.

use crate::support::Folder;

#[test]
fn a_profile_and_a_project_file_of_format_1_keep_their_meaning() {
    let folder = Folder::of(&[
        ("clarify.toml", include_str!("../stored/format-1.clarify.toml")),
        ("devices/customer.toml", include_str!("../stored/format-1.profile.toml")),
        ("include/a.h", "#define FIRST(x, ...) x\n"),
        ("kernels/a.cl", "#include <a.h>\nkernel void k(global double *p) { *p = FIRST(WIDTH, 1); }"),
        ("kernels/inc_part.cl", "not a kernel"),
        ("kernels/pipes/b.cl", "kernel void k(read_only pipe int p) {}"),
        ("third_party/c.cl", "not a kernel"),
    ]);
    let checked = folder.check(&["."]);
    let found: Vec<_> = checked.findings.iter().map(|it| it["profiles"].to_string()).collect();
    assert_eq!(found, [r#"["cl1.2-min"]"#], "only `double` is missing, and only there: {checked:#?}");

    let shown = folder.clarify(&["profile", "show", "devices/customer.toml"]).stdout;
    let lost = |line: &&str| !shown.lines().any(|it| it == *line);
    assert_eq!(include_str!("../stored/format-1.profile.toml").lines().find(lost), None);
}
