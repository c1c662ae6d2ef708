//! Drives the `clarify` executable as a user does. `scripts/test` installs what these tests need.
//!
//! `UPDATE_EXPECT=1 cargo test -p clarify-cl` rewrites the snapshots and `docs/rules.md`.

mod adopting;
mod allowing;
mod built_sources;
mod call_sites;
mod captures;
mod cavity;
mod check;
mod command;
mod deaths;
mod debugging;
mod explain;
mod faults;
mod fix;
mod graphs;
mod host;
mod icd;
mod impersonation;
mod kernels;
mod limits;
mod loaders;
mod lsp;
mod manual;
mod objects;
mod odd_text;
mod opengl;
mod order;
mod outputs;
mod piglit;
mod processes;
mod profiles;
mod python;
mod random;
mod replay;
mod reports;
mod sarif;
mod signals;
mod spirv;
mod stats;
mod stored;
mod stress;
mod support;
mod system;
mod trace;
mod twins;
