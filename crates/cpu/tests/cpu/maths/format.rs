//! `float` and `double`, with the values of both held as `f64`.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Float,
    Double,
}

impl Format {
    pub fn name(self) -> &'static str {
        match self {
            Self::Float => "float",
            Self::Double => "double",
        }
    }

    pub fn precision(self) -> i32 {
        match self {
            Self::Float => f32::MANTISSA_DIGITS as i32,
            Self::Double => f64::MANTISSA_DIGITS as i32,
        }
    }

    pub fn max_exponent(self) -> i32 {
        match self {
            Self::Float => f32::MAX_EXP,
            Self::Double => f64::MAX_EXP,
        }
    }

    pub fn smallest_normal(self) -> f64 {
        libm::ldexp(1.0, 2 - self.max_exponent())
    }

    pub fn round(self, x: f64) -> f64 {
        match self {
            Self::Float => f64::from(x as f32),
            Self::Double => x,
        }
    }

    /// The neighbour of `x` above it or, for a negative `direction`, below it.
    pub fn step(self, x: f64, direction: i8) -> f64 {
        self.next_after(x, f64::from(direction) * f64::INFINITY)
    }

    pub fn next_after(self, x: f64, towards: f64) -> f64 {
        match self {
            Self::Float => f64::from(libm::nextafterf(x as f32, towards as f32)),
            Self::Double => libm::nextafter(x, towards),
        }
    }

    /// The most that `result` can be from the true value, in ulps, given that value correctly rounded to `f64`.
    pub fn error(self, result: f64, reference: f64) -> f64 {
        let largest = self.step(f64::INFINITY, -1);
        let exponent = libm::ilogb(reference.abs().clamp(self.smallest_normal(), largest));
        let ulp = libm::ldexp(1.0, exponent + 1 - self.precision());
        // An infinity stands one step beyond the largest number.
        let distance = (result.clamp(-largest, largest) - reference.clamp(-largest, largest)).abs() / ulp
            + f64::from(result.is_infinite() != self.round(reference).is_infinite());
        distance + if self == Self::Double { 0.5 } else { 0.0 }
    }
}
