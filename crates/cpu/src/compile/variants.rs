//! The machine code that has been made for one kernel and specialisation, and the attempts that failed.

use crate::LaunchError;

/// `R` is what a launch asks of a variant `V`.
pub struct Variants<R, V> {
    made: Vec<V>,
    /// Kept so as not to be repeated.
    failed: Vec<(R, LaunchError)>,
}

impl<R, V> Default for Variants<R, V> {
    fn default() -> Self {
        Variants { made: Vec::new(), failed: Vec::new() }
    }
}

impl<R: PartialEq, V: Clone> Variants<R, V> {
    pub fn find(&self, suits: impl Fn(&V) -> bool) -> Option<V> {
        self.made.iter().find(|variant| suits(variant)).cloned()
    }

    pub fn all(&self) -> &[V] {
        &self.made
    }

    pub fn make(&mut self, request: R, compile: impl FnOnce(&R) -> Result<V, LaunchError>) -> Result<V, LaunchError> {
        if let Some((_, error)) = self.failed.iter().find(|(failed, _)| *failed == request) {
            return Err(error.clone());
        }
        let variant = compile(&request);
        match &variant {
            Ok(variant) => self.made.push(variant.clone()),
            Err(error) => self.failed.push((request, error.clone())),
        }
        variant
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_is_kept_for_its_own_request_alone() {
        let mut variants = Variants::default();
        assert_eq!(variants.make("small", |_| Ok(1)).unwrap(), 1);
        assert!(variants.make("large", |_| Err(LaunchError::OutOfResources("no room".to_owned()))).is_err());
        assert_eq!(variants.make("large", |_| Ok(2)).unwrap_err().to_string(), "no room");
        assert_eq!(variants.find(|&variant| variant == 1), Some(1));
        assert_eq!(variants.make("other", |_| Ok(3)).unwrap(), 3);
    }
}
