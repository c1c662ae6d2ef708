//! `clarify check --fix`.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::check::BAD;
use crate::support::Folder;

#[test]
fn only_the_fault_changes_and_only_once() {
    let folder = Folder::of(&[]);
    let (file, link) = (folder.path("real"), folder.path("link.cl"));
    let source = |qualifier: &[u8]| {
        [b"\xEF\xBB\xBF// caf\xE9\r\nkernel void k(", qualifier, b"global int *p) { *p = gone; }\t"].concat()
    };
    fs::write(&file, source(b"__read_only ")).unwrap();
    fs::set_permissions(&file, Permissions::from_mode(0o750)).unwrap();
    symlink("real", &link).unwrap();
    for changes in [true, false] {
        let checked = folder.check(&["--fix", "."]);
        assert_eq!(checked.verdict(), (1, vec!["invalid-source"]));
        assert_eq!(checked.done.stderr.contains("fixed link.cl"), changes);
        assert_eq!(fs::read(&file).unwrap(), source(b""));
    }
    assert!(link.is_symlink());
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o750);
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 2);
}

#[test]
fn a_shared_header_gets_the_fixes_of_every_file() {
    let header = format!("#ifdef A\n{BAD}#else\n{BAD}#endif\n");
    let folder = Folder::of(&[("h.h", &header), ("a.cl", "#define A\n#include \"h.h\""), ("b.cl", "#include \"h.h\"")]);
    assert_eq!(folder.check(&["--fix", "."]).verdict(), (0, vec![]));
    assert_eq!(fs::read_to_string(folder.path("h.h")).unwrap(), header.replace("read_only ", ""));
}

#[test]
fn a_read_only_file_is_named_and_left_alone() {
    let folder = Folder::of(&[("a.cl", BAD)]);
    fs::set_permissions(folder.path("a.cl"), Permissions::from_mode(0o444)).unwrap();
    let checked = folder.check(&["--fix", "a.cl"]);
    assert_eq!(checked.verdict(), (2, vec!["access-qualifier-on-non-image"]));
    assert!(checked.done.stderr.contains("cannot fix a.cl: it is read-only"), "{checked:#?}");
}
