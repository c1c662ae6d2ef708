//! Guesses what a misspelt name was meant to be.

/// The candidate nearest to `name`, unless all are far from it.
pub fn nearest<T: AsRef<str>>(name: &str, candidates: impl IntoIterator<Item = T>) -> Option<T> {
    const ALIKE: f64 = 0.75;
    let name = name.to_lowercase();
    let scored = candidates.into_iter().map(|known| (strsim::jaro_winkler(&name, known.as_ref()), known));
    scored.filter(|(score, _)| *score >= ALIKE).min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, known)| known)
}

/// The end of a message about an unknown name: "; did you mean `…`?", or nothing.
pub fn did_you_mean<T: AsRef<str>>(name: &str, candidates: impl IntoIterator<Item = T>) -> String {
    nearest(name, candidates).map(|known| format!("; did you mean `{}`?", known.as_ref())).unwrap_or_default()
}
