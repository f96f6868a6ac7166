//! Tells where the picture has changed, for far less than a network costs.

use fewsign_core::Point;

use crate::capture::image::Image;

const COLUMNS: usize = 64;
const ROWS: usize = 48;
/// A cell has changed when the sum of its four samples moves by this much. A sensor's noise
/// moves it less.
const LEAST_STEP: u16 = 4 * 12;
/// Something has moved when this many cells have changed.
const LEAST_CELLS: usize = 2;

/// The brightness of a coarse grid of cells.
#[derive(Clone)]
pub struct Thumbnail {
    cells: [u16; COLUMNS * ROWS],
    cell_size: Point,
}

impl Thumbnail {
    pub fn of(image: &Image) -> Self {
        let (width, height) = (image.geometry().width, image.geometry().height);
        // Each cell is sampled at its quarters.
        let columns: [usize; 2 * COLUMNS] = std::array::from_fn(|i| (2 * i + 1) * width / (4 * COLUMNS));
        let mut cells = [0; COLUMNS * ROWS];
        for row in 0..2 * ROWS {
            let y = (2 * row + 1) * height / (4 * ROWS);
            for (cell, &[left, right]) in cells[row / 2 * COLUMNS..].iter_mut().zip(columns.as_chunks().0) {
                *cell += u16::from(image.luma(left, y)) + u16::from(image.luma(right, y));
            }
        }
        Self { cells, cell_size: Point::new(width as f32 / COLUMNS as f32, height as f32 / ROWS as f32) }
    }

    /// The middle of what has moved since `earlier`, among the points that `watched` accepts.
    pub fn movement(&self, earlier: &Self, watched: impl Fn(Point) -> bool) -> Option<Point> {
        let changed =
            (0..self.cells.len()).filter(|&cell| self.cells[cell].abs_diff(earlier.cells[cell]) > LEAST_STEP);
        let centre = |cell: usize| {
            Point::new((cell % COLUMNS) as f32, (cell / COLUMNS) as f32)
                .add_scalar(0.5)
                .component_mul(&self.cell_size)
        };
        let (sum, count) = changed
            .map(centre)
            .filter(|&point| watched(point))
            .fold((Point::zeros(), 0), |(sum, count), point| (sum + point, count + 1));
        (count >= LEAST_CELLS).then(|| sum / count as f32)
    }
}
