//! Why a module is refused.

use std::fmt;

use clarify_ir::VerifyError;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub problem: String,
    /// The instruction, and what else is known of its place.
    pub place: Option<String>,
}

impl Error {
    pub(crate) fn new(problem: impl Into<String>) -> Error {
        Error { problem: problem.into(), place: None }
    }

    /// The innermost place counts.
    pub(crate) fn at(self, place: impl fmt::Display) -> Error {
        Error { place: self.place.or_else(|| Some(place.to_string())), ..self }
    }

    pub(crate) fn within(self, function: &str) -> Error {
        let place = self.place.map_or_else(|| format!("`{function}`"), |place| format!("{place}, in `{function}`"));
        Error { place: Some(place), ..self }
    }
}

impl From<VerifyError> for Error {
    fn from(error: VerifyError) -> Error {
        Error::new(format!("the module is malformed: {}", error.message)).at(format_args!("`{}`", error.symbol))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.problem)?;
        self.place.iter().try_for_each(|place| write!(f, ", in {place}"))
    }
}

impl std::error::Error for Error {}

macro_rules! problem {
    ($($message:tt)+) => { crate::error::Error::new(format!($($message)+)) };
}

macro_rules! refuse {
    ($($message:tt)+) => { return Err(problem!($($message)+)) };
}

macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            refuse!($($message)+);
        }
    };
}
