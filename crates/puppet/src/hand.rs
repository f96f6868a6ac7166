//! A right hand with its palm to the camera, in palm lengths from the wrist, with y down.

use nalgebra::Rotation2;

use crate::Point;

/// How far each finger is bent, thumb first, from 0 to 1.
pub type Curls = [f32; 5];

/// The corners of the palm.
pub const PALM: [[f32; 2]; 7] =
    [[-0.2, -0.05], [0.2, -0.05], [0.34, -0.35], [0.32, -0.9], [0.08, -0.95], [-0.15, -0.9], [-0.34, -0.76]];

/// Each finger's knuckle, its lean when straight, and its length.
const FINGERS: [([f32; 2], f32, f32); 4] = [
    ([0.33, -0.95], 0.2, 0.85),
    ([0.09, -1.0], 0.0, 0.95),
    ([-0.14, -0.94], -0.16, 0.88),
    ([-0.36, -0.82], -0.36, 0.7),
];
/// Each bone's share of its finger, and its angle from the palm's plane when fully bent.
const BONES: [(f32, f32); 3] = [(0.45, 1.2), (0.3, 2.9), (0.25, 3.5)];
const OPEN_THUMB: [[f32; 2]; 4] = [[0.22, -0.16], [0.5, -0.36], [0.72, -0.56], [0.9, -0.72]];
const BENT_THUMB: [[f32; 2]; 4] = [[0.22, -0.16], [0.42, -0.4], [0.27, -0.62], [0.0, -0.68]];

/// The four joints of each finger as the camera sees them, thumb first.
pub fn joints(curls: Curls) -> [[Point; 4]; 5] {
    let thumb =
        std::array::from_fn(|i| Point::from(OPEN_THUMB[i]).lerp(&Point::from(BENT_THUMB[i]), curls[0]));
    let finger = |index: usize| {
        let ((knuckle, lean, length), curl) = (FINGERS[index], curls[index + 1]);
        let along = Rotation2::new(lean * (1.0 - 0.6 * curl)) * Point::new(0.0, -length);
        let mut joints = [Point::from(knuckle); 4];
        for (bone, (share, bend)) in BONES.into_iter().enumerate() {
            joints[bone + 1] = joints[bone] + along * share * (bend * curl).cos();
        }
        joints
    };
    [thumb, finger(0), finger(1), finger(2), finger(3)]
}
