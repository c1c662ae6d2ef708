//! The material map: for each cell, row by row from the bottom, whether it is fluid (0) or solid (1).

use std::ops::Range;

/// The rows, and also the columns, that the obstacle takes.
fn obstacle_span(size: usize) -> Range<usize> {
    size * 3 / 8..size * 5 / 8
}

/// The cells of the rows that hold the obstacle.
pub fn obstacle_rows(size: usize) -> Range<usize> {
    obstacle_span(size).start * size..obstacle_span(size).end * size
}

pub fn map(size: usize, has_obstacle: bool) -> Vec<u8> {
    let is_solid = |cell: usize| [cell / size, cell % size].iter().all(|place| obstacle_span(size).contains(place));
    (0..size * size).map(|cell| u8::from(has_obstacle && is_solid(cell))).collect()
}
