//! Drives the `clarify` executable as a user does. `scripts/test` installs what these tests need.
//!
//! `UPDATE_EXPECT=1 cargo test -p clarify-cl` rewrites the snapshots and `docs/rules.md`.

mod built_sources;
mod cavity;
mod check;
mod command;
mod explain;
mod faults;
mod fix;
mod impersonation;
mod kernels;
mod loaders;
mod lsp;
mod order;
mod profiles;
mod reports;
mod sarif;
mod signals;
mod support;
