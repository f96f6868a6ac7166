//! Follows a hand by optical flow, which costs a thirtieth of what the hand network does.
//!
//! A [`Template`] keeps the brightness around each joint as the network last saw it. To find the hand in a later
//! picture, block matching gives a rough shift, and Lucas-Kanade steps refine it: first for the hand as one piece,
//! which may move, turn and grow, and then for each joint. What is left unexplained shows whether the hand has
//! changed its shape. It is always compared with the template, so errors do not add up.

use fewsign_capture::Image;
use fewsign_core::landmarks::HAND_POINTS;
use fewsign_core::{Hand, Point};
use nalgebra::{Matrix2, Matrix2x4, Matrix4, Vector4};

use crate::crop::{Crop, FRACTION_BITS};

/// Cells along each side of a [`Patch`].
const SIDE: usize = 64;
/// A patch is this many times as wide as the hand's crop, which makes a finger about four cells thick.
const MARGIN: f32 = 1.3;
/// Cells along each side of the window around a joint.
const WINDOW: usize = 8;
/// Block matching tries every other shift up to this many cells.
const LONGEST_SHIFT: i8 = 8;
/// The Lucas-Kanade steps for the whole hand, and then for each joint.
const STEPS: [usize; 2] = [4, 2];
/// How strongly a joint is held to the motion of the whole hand, as a share of the joints' mean contrast.
const STIFFNESS: f32 = 0.2;

type Window<T> = [[T; WINDOW]; WINDOW];

/// The brightness of a grid of cells over a crop. Each cell is the mean of four pixels.
#[derive(Clone, Copy)]
struct Patch([[u8; SIDE]; SIDE]);

impl Patch {
    fn of(image: &Image, area: Crop) -> Self {
        let [corner, right, below] = [Point::zeros(), Point::x(), Point::y()]
            .map(|unit| image.as_stored(area.to_picture((unit / 2.0).add_scalar(0.25) / SIDE as f32)));
        let (luma, geometry) = (image.components()[0], image.geometry());
        let fixed = |point: Point| {
            [point.x, point.y].map(|value| i64::from((value * (1 << FRACTION_BITS) as f32) as i32))
        };
        let (across, last) =
            (fixed(right - corner), [geometry.width, geometry.height].map(|side| side as i64 - 1));
        let mut sums = [[2u16; SIDE]; SIDE];
        for row in 0..2 * SIDE {
            let start = fixed((corner + (below - corner) * row as f32).add_scalar(0.5));
            for column in 0..2 * SIDE {
                let [x, y] = [0, 1].map(|axis| {
                    ((start[axis] + across[axis] * column as i64) >> FRACTION_BITS).clamp(0, last[axis])
                        as usize
                });
                sums[row / 2][column / 2] += u16::from(luma.bytes[x * luma.steps[0] + y * luma.steps[1]]);
            }
        }
        Self(sums.map(|row| row.map(|sum| (sum / 4) as u8)))
    }

    /// The window whose first cell is at `corner`, or the nearest one that has a cell to spare on each side.
    fn cells(&self, corner: Point) -> Window<u8> {
        let [left, top] = [corner.x, corner.y].map(|at| (at as usize).clamp(1, SIDE - WINDOW - 1));
        std::array::from_fn(|y| std::array::from_fn(|x| self.0[top + y][left + x]))
    }

    /// The same between cells, by bilinear interpolation.
    fn window(&self, corner: Point) -> Window<f32> {
        let corner = corner.map(|at| at.clamp(0.0, (SIDE - WINDOW - 1) as f32));
        let (left, top) = (corner.x as usize, corner.y as usize);
        let (across, down) = (corner.x - left as f32, corner.y - top as f32);
        let mix = |a: f32, b: f32, share: f32| a + (b - a) * share;
        let rows: [[f32; WINDOW]; WINDOW + 1] = std::array::from_fn(|y| {
            let row = &self.0[top + y][left..=left + WINDOW];
            std::array::from_fn(|x| mix(row[x].into(), row[x + 1].into(), across))
        });
        std::array::from_fn(|y| std::array::from_fn(|x| mix(rows[y][x], rows[y + 1][x], down)))
    }
}

/// What one joint looked like.
struct Joint {
    /// The first cell of its window.
    corner: Point,
    cells: Window<u8>,
    /// The slope of the brightness, across and down.
    gradients: [Window<f32>; 2],
    /// The sum of the gradients' outer products, which says how well the window fixes each direction.
    structure: Matrix2<f32>,
}

impl Joint {
    fn new(patch: &Patch, place: Point) -> Self {
        let corner =
            place.map(|at| ((at - WINDOW as f32 / 2.0 + 0.5) as usize).clamp(1, SIDE - WINDOW - 1) as f32);
        let gradients @ [across, down] = [Point::x(), Point::y()].map(|step| {
            let [after, before] = [corner + step, corner - step].map(|corner| patch.window(corner));
            std::array::from_fn(|y| std::array::from_fn(|x| (after[y][x] - before[y][x]) / 2.0))
        });
        let mixed = dot(&across, &down);
        let structure = Matrix2::new(dot(&across, &across), mixed, mixed, dot(&down, &down));
        Self { corner, cells: patch.cells(corner), gradients, structure }
    }

    /// The sum of absolute differences from the window that is `shift` whole cells away.
    fn mismatch(&self, patch: &Patch, shift: Point) -> u32 {
        let cells = patch.cells(self.corner + shift);
        cells
            .as_flattened()
            .iter()
            .zip(self.cells.as_flattened())
            .map(|(a, b)| u32::from(a.abs_diff(*b)))
            .sum()
    }

    /// Its cells, less those of the window that is `shift` away.
    fn errors(&self, patch: &Patch, shift: Point) -> Window<f32> {
        let window = patch.window(self.corner + shift);
        std::array::from_fn(|y| std::array::from_fn(|x| f32::from(self.cells[y][x]) - window[y][x]))
    }

    /// The right-hand side of the Lucas-Kanade equations, `structure * step = pull`.
    fn pull(&self, patch: &Patch, shift: Point) -> Point {
        let errors = self.errors(patch, shift);
        Point::new(dot(&self.gradients[0], &errors), dot(&self.gradients[1], &errors))
    }

    /// How it moves when the hand shifts across, shifts down, grows and turns.
    fn jacobian(&self) -> Matrix2x4<f32> {
        let arm = self.corner.add_scalar((WINDOW as f32 - SIDE as f32) / 2.0);
        Matrix2x4::new(1.0, 0.0, arm.x, -arm.y, 0.0, 1.0, arm.y, arm.x)
    }
}

/// Each column has a sum of its own, so that the compiler can vectorise without reordering.
fn dot(a: &Window<f32>, b: &Window<f32>) -> f32 {
    let mut sums = [0.0; WINDOW];
    for (a, b) in a.iter().zip(b) {
        (0..WINDOW).for_each(|x| sums[x] += a[x] * b[x]);
    }
    sums.iter().sum()
}

/// A hand as the network saw it.
#[derive(Clone, Copy)]
pub struct Template {
    points: Hand,
    area: Crop,
    patch: Patch,
}

/// Where the flow puts a hand.
pub struct Flow {
    pub points: Hand,
    /// How far the joints' pixels are from matching, as the shift in cells that would make as much difference.
    pub error: f32,
}

impl Template {
    pub fn new(image: &Image, points: Hand, crop: Crop) -> Self {
        let area = crop.framed(0.0, MARGIN);
        Self { points, area, patch: Patch::of(image, area) }
    }

    /// Looks for the hand around `centre`, where the middle of its crop is expected.
    pub fn follow(&self, image: &Image, centre: Point) -> Option<Flow> {
        let area = Crop { centre, ..self.area };
        let patch = Patch::of(image, area);
        let joints = self.points.map(|point| Joint::new(&self.patch, self.area.locate(point) * SIDE as f32));
        let rough = match_blocks(&joints, &patch);
        let mut motion = Vector4::new(rough.x, rough.y, 0.0, 0.0);
        let normal: Matrix4<f32> =
            joints.iter().map(|joint| joint.jacobian().tr_mul(&joint.structure) * joint.jacobian()).sum();
        let contrast = joints.iter().map(|joint| joint.structure.trace()).sum::<f32>() / HAND_POINTS as f32;
        // A little damping keeps the hand where it is in any direction that its pixels do not fix.
        let inverse = (normal + Matrix4::identity() * contrast * 0.01).try_inverse()?;
        for _ in 0..STEPS[0] {
            let pull =
                |joint: &Joint| joint.jacobian().tr_mul(&joint.pull(&patch, joint.jacobian() * motion));
            motion += inverse * joints.iter().map(pull).sum::<Vector4<f32>>();
        }
        let stiffness = contrast * STIFFNESS;
        let mut flow = Flow { points: self.points, error: 0.0 };
        for (joint, point) in joints.iter().zip(&mut flow.points) {
            let (rigid, mut bend) = (joint.jacobian() * motion, Point::zeros());
            let inverse = (joint.structure + Matrix2::identity() * stiffness).try_inverse()?;
            for _ in 0..STEPS[1] {
                bend += inverse * (joint.pull(&patch, rigid + bend) - bend * stiffness);
            }
            let errors = joint.errors(&patch, rigid + bend);
            let error = dot(&errors, &errors) / (joint.structure.trace() + contrast) * 2.0;
            flow.error += error / HAND_POINTS as f32;
            *point = area.to_picture(self.area.locate(*point) + (rigid + bend) / SIDE as f32);
        }
        Some(Flow { error: flow.error.sqrt(), ..flow })
    }
}

/// The shift in whole cells at which every other joint matches best.
fn match_blocks(joints: &[Joint], patch: &Patch) -> Point {
    let lengths = || (-LONGEST_SHIFT..=LONGEST_SHIFT).step_by(2).map(f32::from);
    let shifts = lengths().flat_map(|y| lengths().map(move |x| Point::new(x, y)));
    let mismatch =
        |shift: &Point| -> u32 { joints.iter().step_by(2).map(|joint| joint.mismatch(patch, *shift)).sum() };
    // Along a plain edge many shifts match equally well, and the shortest is the likeliest.
    shifts.min_by_key(|shift| (mismatch(shift), shift.norm_squared() as u32)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use fewsign_capture::{Geometry, Packing};

    use super::*;

    /// The flow from one picture to another, each with a bright spot at every joint.
    fn flow(before: Hand, after: Hand) -> Option<Flow> {
        let pictures = [before, after].map(|hand| {
            let level = |i: usize| {
                let pixel = Point::new((i % 200) as f32, (i / 200) as f32);
                hand.iter()
                    .map(|joint| 150.0 * libm::expf(-(joint - pixel).norm_squared() / 20.0))
                    .sum::<f32>()
            };
            (0..200 * 200).map(|i| (40.0 + level(i)) as u8).collect::<Vec<_>>()
        });
        let [first, second] =
            pictures.each_ref().map(|bytes| Geometry::new(200, 200, Packing::Grey).view(bytes).unwrap());
        let crop = Crop { centre: Point::repeat(100.0), up: Point::new(30.0, -95.0) };
        Template::new(&first, before, crop).follow(&second, crop.centre)
    }

    fn hand(seed: u64) -> Hand {
        let mut rng = fastrand::Rng::with_seed(seed);
        std::array::from_fn(|_| (Point::new(rng.f32(), rng.f32()) * 60.0).add_scalar(70.0))
    }

    #[test]
    fn a_hand_that_shifts_and_turns_is_followed_and_one_that_changes_shape_is_not() {
        let moved = hand(0)
            .map(|point| point + Point::new(9.3, -6.1) + Point::new(100.0 - point.y, point.x - 100.0) * 0.08);
        let found = flow(hand(0), moved).unwrap();
        assert!(found.error < 0.3, "{}", found.error);
        assert!(found.points.iter().zip(moved).all(|(point, truth)| (point - truth).norm() < 1.0));
        assert!(flow(hand(0), hand(1)).unwrap().error > 1.0);
    }

    #[test]
    fn a_blank_picture_gives_no_flow() {
        assert!(flow([Point::repeat(-500.0); HAND_POINTS], hand(0)).is_none());
    }
}
