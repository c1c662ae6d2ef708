//! Numbers as reports spell them.

pub fn joined(numbers: &[impl ToString], separator: &str) -> String {
    numbers.iter().map(ToString::to_string).collect::<Vec<_>>().join(separator)
}

pub fn tuple(numbers: &[impl ToString]) -> String {
    if let [only] = numbers { only.to_string() } else { format!("({})", joined(numbers, ", ")) }
}

pub fn bytes(count: impl Into<u64>) -> String {
    match count.into() {
        1 => "1 byte".to_owned(),
        count => format!("{count} bytes"),
    }
}
