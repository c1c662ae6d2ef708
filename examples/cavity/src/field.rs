//! The velocity of the fluid, in units of the lid's speed, over the unit square.

pub struct Field {
    pub size: usize,
    /// At the centre of each cell, row by row from the bottom.
    pub velocities: Vec<[f32; 2]>,
}

impl Field {
    pub fn is_finite(&self) -> bool {
        self.velocities.as_flattened().iter().all(|component| component.is_finite())
    }

    /// Interpolates between the four nearest cells.
    pub fn at(&self, x: f32, y: f32) -> [f32; 2] {
        let nearest = |position: f32| {
            let cell = (position * self.size as f32 - 0.5).clamp(0.0, (self.size - 1) as f32);
            [(cell.floor() as usize, 1.0 - cell.fract()), (cell.ceil() as usize, cell.fract())]
        };
        let mut velocity = [0.0; 2];
        for (row, row_share) in nearest(y) {
            for (column, column_share) in nearest(x) {
                let [u, v] = self.velocities[row * self.size + column].map(|part| part * row_share * column_share);
                velocity = [velocity[0] + u, velocity[1] + v];
            }
        }
        velocity
    }

    /// `u` up the vertical centre line and `v` along the horizontal one, at the 129 points of the usual benchmark.
    pub fn centre_lines(&self) -> String {
        let rows = (0..=128u8).map(|point| {
            let position = f32::from(point) / 128.0;
            format!("{position:.4},{:.5},{:.5}\n", self.at(0.5, position)[0], self.at(position, 0.5)[1])
        });
        format!("position,u,v\n{}", rows.collect::<String>())
    }
}
