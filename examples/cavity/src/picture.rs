//! Draws the flow: colour for speed, and streamlines as contours of the stream function.

use std::fs::File;
use std::io::BufWriter;
use std::path::Path;

use anyhow::Result;

use crate::field::Field;

pub const PIXELS: usize = 512;

/// From still fluid to the lid's speed.
const PALETTE: [[f32; 3]; 4] = [[12.0, 20.0, 60.0], [30.0, 110.0, 170.0], [240.0, 170.0, 60.0], [200.0, 40.0, 40.0]];

pub fn draw(field: &Field, path: &Path) -> Result<()> {
    let position = |pixel: usize| (pixel as f32 + 0.5) / PIXELS as f32;
    let mut rows = Vec::new();
    // The stream function is the flow to the right, summed from the floor up.
    let mut stream = [0.0; PIXELS];
    for y in 0..PIXELS {
        let below = stream.map(contour);
        let mut row = Vec::new();
        for x in 0..PIXELS {
            let [u, v] = field.at(position(x), position(y));
            stream[x] += u / PIXELS as f32;
            let level = contour(stream[x]);
            let on_streamline = level != below[x] || level != contour(stream[x.saturating_sub(1)]);
            row.extend(if on_streamline { [235; 3] } else { colour(u.hypot(v)) });
        }
        rows.push(row);
    }
    save(rows, path)
}

/// The rows are RGB, from the bottom.
pub fn save(mut rows: Vec<Vec<u8>>, path: &Path) -> Result<()> {
    rows.reverse();
    let mut encoder = png::Encoder::new(BufWriter::new(File::create(path)?), PIXELS as u32, PIXELS as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&rows.concat())?;
    Ok(writer.finish()?)
}

/// The root spaces the lines so that the slow fluid near the walls has some too.
fn contour(stream: f32) -> i32 {
    (stream.abs().sqrt() * 45.0) as i32
}

fn colour(speed: f32) -> [u8; 3] {
    let place = speed.sqrt().min(1.0) * (PALETTE.len() - 1) as f32;
    let (low, high) = (PALETTE[place.floor() as usize], PALETTE[place.ceil() as usize]);
    [0, 1, 2].map(|channel| (low[channel] + (high[channel] - low[channel]) * place.fract()) as u8)
}
