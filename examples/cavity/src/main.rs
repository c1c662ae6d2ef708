//! A lid-driven cavity: a square box of fluid whose top slides to the right, solved by the lattice-Boltzmann method.
//!
//! This is an ordinary OpenCL program that knows nothing of Clarify. It opens `libOpenCL` at run time and takes the
//! first device.

mod field;
mod kernels;
mod material;
mod picture;
mod scene;
mod screen;
mod solver;
mod view;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Parser;

use kernels::Bug;
use scene::Scene;
use screen::Screen;
use solver::Solver;
use view::View;

const STEPS_A_FRAME: u32 = 100;

/// Solves the lid-driven cavity with OpenCL, and draws the flow.
#[derive(Parser)]
struct Options {
    /// Cells along each side
    #[arg(long, default_value_t = 128, value_parser = clap::value_parser!(u16).range(8..=15_000))]
    size: u16,

    /// The Reynolds number
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..))]
    reynolds: u32,

    /// Time steps
    #[arg(long, default_value_t = 20_000)]
    steps: u32,

    /// Put a solid square in the middle
    #[arg(long)]
    obstacle: bool,

    /// Plant a typical bug
    #[arg(long, value_name = "NAME")]
    bug: Option<Bug>,

    /// Where to draw the flow
    #[arg(long, value_name = "FILE", default_value = "cavity.png")]
    picture: PathBuf,

    /// Draw the flow with OpenGL as it develops: in a window, or to frames if there is no display
    #[arg(long)]
    view: bool,

    /// Draw the view to PNG frames in DIR, also if there is a display [default with no display: frames]
    #[arg(long, value_name = "DIR")]
    frames: Option<PathBuf>,

    /// Write the velocities across the two centre lines to FILE, as CSV
    #[arg(long, value_name = "FILE")]
    centre_lines: Option<PathBuf>,
}

fn main() -> Result<()> {
    let Options { size, reynolds, steps, obstacle, bug, picture, view, frames, centre_lines } = Options::parse();
    let size = usize::from(size);
    let has_view = view || frames.is_some() || bug == Some(Bug::UnlistedParticles);
    let frames = frames.or_else(|| std::env::var_os("DISPLAY").is_none().then(|| "frames".into()));
    let scene = has_view.then(|| Scene::new(Screen::new(frames.is_none())?, size)).transpose()?;
    let source = kernels::source(size, reynolds, bug)? + if has_view { include_str!("view.cl") } else { "" };
    let sharing: Vec<_> = scene.iter().flat_map(|scene| scene.screen.sharing()).collect();
    let mut solver = Solver::new(size, &source, &sharing)?;
    let mut view = scene.map(|scene| View::new(&solver, scene, frames)).transpose()?;
    view.iter_mut().for_each(|view| view.forgets_particles = bug == Some(Bug::UnlistedParticles));
    let written = if bug == Some(Bug::PartialMap) { material::obstacle_rows(size) } else { 0..size * size };
    solver.write_material(written.start, &material::map(size, obstacle)[written])?;
    solver.streams_in_place = bug == Some(Bug::InPlace);
    if bug == Some(Bug::UnorderedRead) {
        solver.take_snapshots()?;
    }
    println!("{size} x {size} cells at Re = {reynolds} on {}", solver.device_name);

    // Drivers compile a kernel at its first launch, which is no part of the speed.
    solver.advance(1)?;
    let start = Instant::now();
    let steps = match &mut view {
        Some(view) => advance_in_view(&mut solver, view, steps)?,
        None => solver.advance(steps).map(|()| steps)?,
    };
    let rate = (size * size) as f64 * f64::from(steps) / start.elapsed().as_secs_f64();
    println!("{steps} steps at {:.1} million lattice updates a second", rate / 1e6);

    if let Some(density) = solver.snapshot_density()? {
        println!("the mean density in the last snapshot is {density:.4}");
    }

    let field = solver.field()?;
    ensure!(field.is_finite(), "the flow blew up: raise --size or lower --reynolds");
    picture::draw(&field, &picture).with_context(|| format!("cannot write {}", picture.display()))?;
    println!("drew the flow to {}", picture.display());
    if let Some(path) = centre_lines {
        std::fs::write(&path, field.centre_lines()).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

/// Gives how many steps were made before the user closed the window.
fn advance_in_view(solver: &mut Solver, view: &mut View, steps: u32) -> Result<u32> {
    for made in (0..steps).step_by(STEPS_A_FRAME as usize) {
        let more = STEPS_A_FRAME.min(steps - made);
        solver.advance(more)?;
        if !view.show(solver, more)? {
            return Ok(made + more);
        }
    }
    Ok(steps)
}
