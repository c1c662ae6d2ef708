//! Generates the kernels for one cavity from a template: nine directions (D2Q9), one relaxation time.

use clap::ValueEnum;
use minijinja::{Environment, Error, Value, context};

/// Cells a step. Well below the lattice's speed of sound, so that the flow is nearly incompressible.
const LID_SPEED: f64 = 0.1;

pub const DIRECTIONS: [(i32, i32); 9] = [(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)];

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Bug {
    /// Read each neighbour before asking whether it is a wall. The stray values are discarded, so the flow is right
    EagerRead,
    /// Take snapshots on a second queue, while later steps overwrite the lattice. The reads usually win
    UnorderedRead,
    /// Stream within one lattice, to save memory. A cell then reads neighbours that may have had their step or not
    InPlace,
    /// Write only the rows of the material map that hold the obstacle. New memory is usually zero, which means fluid
    PartialMap,
    /// With --view, leave the particles out of the objects to acquire. A driver that shares one copy moves them anyway
    UnlistedParticles,
}

pub fn source(size: usize, reynolds: u32, bug: Option<Bug>) -> Result<String, Error> {
    let viscosity = LID_SPEED * size as f64 / f64::from(reynolds);
    let omega = 1.0 / (3.0 * viscosity + 0.5);
    let directions: Vec<Value> = DIRECTIONS.into_iter().enumerate().map(direction).collect();
    let bug = bug.and_then(|bug| bug.to_possible_value()).map(|bug| bug.get_name().to_owned());
    Environment::empty()
        .render_str(include_str!("lattice.cl.j2"), context! { size, lid => LID_SPEED, omega, directions, bug })
}

fn direction((plane, (x, y)): (usize, (i32, i32))) -> Value {
    let weight = 4.0 / 9.0 / 4f64.powi(x.abs() + y.abs());
    let opposite = DIRECTIONS.iter().position(|&other| other == (-x, -y));
    context! { plane, x, y, weight, opposite }
}
