//! Passes that add run-time checks to the IR and prove them away.
