//! Frame differencing, which tells where the picture has changed for far less than a network costs.

use fewsign_core::Point;

use crate::exposure::{Exposure, UNITY, black_level};
use fewsign_capture::Image;

const COLUMNS: usize = 64;
const ROWS: usize = 48;
/// A cell has changed when the sum of its four samples moves by this much. A sensor's noise
/// moves it less.
const MIN_STEP: u16 = 4 * 12;
/// Something has moved when this many cells have changed.
const MIN_CELLS: usize = 2;

/// In a dim picture the thresholds shrink, but by no more than this, or noise would pass them.
const MAX_SENSITIVITY: i16 = 3 * UNITY;

/// Scales a threshold of brightness for a picture that needs this exposure.
fn scaled(threshold: u16, exposure: Exposure) -> u16 {
    threshold * UNITY as u16 / exposure.gain.min(MAX_SENSITIVITY) as u16
}

/// The brightness of a coarse grid of cells.
#[derive(Clone, PartialEq)]
pub struct Thumbnail {
    cells: [u16; COLUMNS * ROWS],
    cell_size: Point,
    /// [`MIN_STEP`], for this picture's contrast.
    min_step: u16,
    /// The level of the picture's brightest parts, as a share of white.
    pub highlights: f32,
}

impl Thumbnail {
    pub fn of(image: &Image) -> Self {
        let [width, height] = image.sides();
        // Each cell is sampled at its quarters.
        let columns: [usize; 2 * COLUMNS] = std::array::from_fn(|i| (2 * i + 1) * width / (4 * COLUMNS));
        let mut cells = [0; COLUMNS * ROWS];
        for row in 0..2 * ROWS {
            let y = (2 * row + 1) * height / (4 * ROWS);
            for (cell, &[left, right]) in cells[row / 2 * COLUMNS..].iter_mut().zip(columns.as_chunks().0) {
                *cell += u16::from(image.luma(left, y)) + u16::from(image.luma(right, y));
            }
        }
        // Every fifth cell is enough to rank, and covers each row and column alike.
        let mut levels: [u8; COLUMNS * ROWS / 5] = std::array::from_fn(|i| (cells[i * 5] / 4) as u8);
        let ranks = [levels.len() / 32, levels.len() * 31 / 32];
        let [shadows, highlights] = ranks.map(|rank| *levels.select_nth_unstable(rank).1);
        let black = black_level(image);
        Self {
            cells,
            cell_size: Point::new(width as f32 / COLUMNS as f32, height as f32 / ROWS as f32),
            min_step: scaled(MIN_STEP, Exposure::of_levels(image, shadows, highlights)),
            highlights: f32::from(i16::from(highlights) - black) / f32::from(255 - 2 * black),
        }
    }

    /// The mean brightness and its standard deviation, from 0 to 1.
    pub fn light(&self) -> [f32; 2] {
        let [sum, squares] = self
            .cells
            .iter()
            .map(|&cell| u64::from(cell))
            .fold([0, 0], |[sum, squares], cell| [sum + cell, squares + cell * cell]);
        let count = self.cells.len() as u64;
        [sum as f32, ((squares * count - sum * sum) as f32).sqrt()]
            .map(|total| total / (count * 4 * 255) as f32)
    }

    /// Whether something as thick as a hand has moved since `earlier`, at a point that `watched`
    /// accepts. A body that sways changes only thin edges.
    pub fn has_large_motion(&self, earlier: &Self, watched: impl Fn(Point) -> bool) -> bool {
        let square = |cell: usize| {
            cell % COLUMNS + 1 < COLUMNS
                && [0, 1, COLUMNS, COLUMNS + 1].iter().all(|next| self.changed(earlier, cell + next))
        };
        (0..self.cells.len() - COLUMNS)
            .any(|cell| square(cell) && watched(self.centre(cell) + self.cell_size / 2.0))
    }

    /// Whether over a third of the picture has changed since `earlier`, which is more than signing changes.
    pub fn is_another_scene(&self, earlier: &Self) -> bool {
        (0..self.cells.len()).filter(|&cell| self.changed(earlier, cell)).count() * 3 > self.cells.len()
    }

    fn changed(&self, earlier: &Self, cell: usize) -> bool {
        self.cells[cell].abs_diff(earlier.cells[cell]) > self.min_step
    }

    fn centre(&self, cell: usize) -> Point {
        Point::new((cell % COLUMNS) as f32, (cell / COLUMNS) as f32)
            .add_scalar(0.5)
            .component_mul(&self.cell_size)
    }

    /// The middle of what has moved since `earlier`, among the points that `watched` accepts.
    pub fn movement(&self, earlier: &Self, watched: impl Fn(Point) -> bool) -> Option<Point> {
        let changed = (0..self.cells.len()).filter(|&cell| self.changed(earlier, cell));
        let (sum, count) = changed
            .map(|cell| self.centre(cell))
            .filter(|&point| watched(point))
            .fold((Point::zeros(), 0), |(sum, count), point| (sum + point, count + 1));
        (count >= MIN_CELLS).then(|| sum / count as f32)
    }
}
