//! Sources go in as text; findings, fixes and needs come out.

mod cases;
mod fixes;
mod reports;

use std::io;
use std::path::Path;

use clarify_front::{Options, Profile, Resolver};
use clarify_lint::{Judgement, Request, judge};

const NAME: &str = "kernel.cl";

/// Runs `action` on a request for the profiles named, with `header` as `header.h`.
fn with_request<R>(
    [profiles, options, header]: [&str; 3],
    source: &[u8],
    action: impl FnOnce(&Request, &mut dyn Resolver) -> R,
) -> R {
    let profiles: Vec<_> = profiles.split(' ').map(|name| Profile::named(name).unwrap()).collect();
    let options = Options::parse(options).unwrap();
    let mut resolver =
        |path: &Path| if path == "header.h" { Ok(header.into()) } else { Err(io::ErrorKind::NotFound.into()) };
    action(
        &Request { name: NAME, source, options: &options, profiles: &profiles, allowed: &[], pedantic: true },
        &mut resolver,
    )
}

fn judged(profiles: &str, options: &str, source: &str) -> Judgement {
    with_request([profiles, options, ""], source.as_bytes(), judge)
}
