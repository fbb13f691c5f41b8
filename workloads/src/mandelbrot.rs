//! The Mandelbrot set. Each operation is correctly rounded, so the host's picture is the same.

use crate::compare::compare;
use anyhow::Result;
use cl_client::{Device, Kernel};

/// The count of a point that does not escape.
pub const LIMIT: u8 = 100;
const LEFT: f32 = -2.2;
const SPAN: f32 = 3.2;

/// The number of iterations that each pixel takes, row by row, checked against the host's.
pub fn draw(device: &Device, kernel: &Kernel, width: usize, height: usize) -> Result<Vec<u8>> {
    let step = SPAN / width as f32;
    let corner = [LEFT, -step * height as f32 / 2.0];
    let counts = device.buffer(&vec![u8::MAX; width * height])?;
    kernel.run(&[&counts, &corner, &step, &u32::from(LIMIT)], &[width, height], &[])?;

    let count = |at: usize| {
        let real = corner[0] + step * (at % width) as f32;
        let imaginary = corner[1] + step * (at / width) as f32;
        iterations(real, imaginary)
    };
    let counts = counts.read()?;
    compare(&counts, &(0..width * height).map(count).collect::<Vec<_>>())?;
    Ok(counts)
}

fn iterations(real: f32, imaginary: f32) -> u8 {
    let next = |&(x, y): &(f32, f32)| Some((x * x - y * y + real, 2.0 * x * y + imaginary));
    let orbit = std::iter::successors(Some((0.0, 0.0)), next).take(LIMIT.into());
    orbit.take_while(|(x, y)| x * x + y * y <= 4.0).count() as u8
}
