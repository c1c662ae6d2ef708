//! The end of the human report: what each file needs, and where it builds.

use std::io::{self, Write};

use clarify_lint::{Needs, Verdict};
use clarify_report::text::printable;

use super::results::{Checked, Results};
use crate::output::write_table;

pub fn write(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    let name = |checked: &Checked| printable(&checked.file.name);
    let needs = results.files.iter().map(|checked| vec![name(checked), describe(&checked.needs)]);
    write_table([vec!["file".into(), "needs".into()]].into_iter().chain(needs), out)?;
    writeln!(out)?;

    let profiles = results.profiles();
    let heading = ["file"].iter().chain(&profiles).map(|text| printable(text)).collect();
    let rows = results.files.iter().map(|checked| {
        [name(checked)].into_iter().chain(profiles.iter().map(|profile| verdict(checked, profile).into())).collect()
    });
    write_table([heading].into_iter().chain(rows), out)
}

fn describe(needs: &Needs) -> String {
    if let Some(names) = &needs.of_module {
        return names.join(", ");
    }
    let features = needs.features.iter().map(|feature| feature.name());
    let names = features.chain(needs.extensions.iter().map(|extension| extension.name()));
    names.fold(format!("OpenCL C {}", needs.version), |text, name| format!("{text}, {name}"))
}

fn verdict(checked: &Checked, profile: &str) -> &'static str {
    let index = checked.file.setup.profiles.iter().position(|own| own.name == profile);
    match index.map(|index| checked.verdicts[index]) {
        Some(Verdict::Builds) => "builds",
        Some(Verdict::MayFail) => "may fail",
        Some(Verdict::Fails) => "FAILS",
        None => "-",
    }
}
