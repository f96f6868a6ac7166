//! Paints the signer, in shoulder widths.

use tiny_skia::{
    Color, FillRule, LineCap, LineJoin, Paint, Path, PathBuilder, Pixmap, Rect, Stroke, Transform,
};

use crate::signs::Arm;
use crate::{HEIGHT, Point, WIDTH, hand};

const BACKGROUND: u32 = 0xDCE8EC;
const SKIN: u32 = 0xE0A582;
const SHADED_SKIN: u32 = 0xCF9170;
const OUTLINE: u32 = 0x8F563D;
const SHIRT: u32 = 0x2B4C6F;
const SLEEVE: u32 = 0x35597F;
const HAIR: u32 = 0x3B2A22;
const LIPS: u32 = 0xA8504A;
const WHITE: u32 = 0xFFFFFF;

const PALM_LENGTH: f32 = 0.33;
/// In palm lengths, as is the outline.
const FINGER_WIDTH: f32 = 0.2;
const OUTLINE_WIDTH: f32 = 0.04;

struct Canvas<'a> {
    pixmap: &'a mut Pixmap,
    transform: Transform,
}

fn colour(rgb: u32) -> Color {
    let [_, red, green, blue] = rgb.to_be_bytes();
    Color::from_rgba8(red, green, blue, 255)
}

fn paint(rgb: u32) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color(colour(rgb));
    paint
}

fn through(points: &[Point]) -> Option<Path> {
    let mut path = PathBuilder::new();
    path.move_to(points[0].x, points[0].y);
    points[1..].iter().for_each(|point| path.line_to(point.x, point.y));
    path.finish()
}

impl Canvas<'_> {
    fn line(&mut self, points: &[Point], width: f32, rgb: u32) {
        let stroke =
            Stroke { width, line_cap: LineCap::Round, line_join: LineJoin::Round, ..Stroke::default() };
        if let Some(path) = through(points) {
            self.pixmap.stroke_path(&path, &paint(rgb), &stroke, self.transform, None);
        }
    }

    fn fill(&mut self, path: Option<Path>, rgb: u32) {
        if let Some(path) = path {
            self.pixmap.fill_path(&path, &paint(rgb), FillRule::Winding, self.transform, None);
        }
    }

    fn oval(&mut self, [x, y]: [f32; 2], [width, height]: [f32; 2], rgb: u32) {
        self.fill(
            Rect::from_xywh(x - width / 2.0, y - height / 2.0, width, height)
                .and_then(PathBuilder::from_oval),
            rgb,
        );
    }

    /// A polygon with corners of the given radius.
    fn slab(&mut self, corners: &[[f32; 2]], radius: f32, rgb: u32) {
        let points: Vec<Point> = corners.iter().chain(&corners[..1]).map(|&corner| corner.into()).collect();
        self.fill(through(&points), rgb);
        self.line(&points, radius * 2.0, rgb);
    }

    fn body(&mut self) {
        self.slab(&[[-0.45, 0.0], [0.0, -0.08], [0.45, 0.0], [0.38, 2.4], [-0.38, 2.4]], 0.1, SHIRT);
        self.line(&[Point::new(0.0, -0.4), Point::new(0.0, -0.18)], 0.25, SHADED_SKIN);
        self.oval([0.0, -0.76], [0.66, 0.7], HAIR);
        for x in [-0.29, 0.29] {
            self.oval([x, -0.64], [0.09, 0.15], SHADED_SKIN);
        }
        self.oval([0.0, -0.65], [0.58, 0.74], SKIN);
        self.oval([0.0, -0.96], [0.5, 0.22], HAIR);
        for x in [-0.12, 0.12] {
            self.oval([x, -0.69], [0.12, 0.06], WHITE);
            self.oval([x, -0.69], [0.055, 0.055], HAIR);
            self.line(&[Point::new(x * 0.5, -0.765), Point::new(x * 1.5, -0.76)], 0.02, HAIR);
        }
        self.line(&[[0.0, -0.66], [-0.035, -0.56], [0.03, -0.555]].map(Point::from), 0.015, OUTLINE);
        self.line(&[[-0.085, -0.465], [0.0, -0.445], [0.085, -0.465]].map(Point::from), 0.032, LIPS);
    }

    fn arm(&mut self, arm: &Arm) {
        let shoulder = Point::new(-0.5, 0.05);
        let elbow = Point::new(-0.68 + (arm.wrist.x + 0.6) * 0.25, 0.92 + arm.wrist.y.min(1.0) * 0.15);
        let cuff = arm.wrist + (elbow - arm.wrist).cap_magnitude(0.16);
        self.line(&[shoulder, elbow], 0.27, SLEEVE);
        self.line(&[elbow, cuff], 0.2, SLEEVE);
        self.line(&[cuff, arm.wrist], 0.16, SKIN);
        let at_wrist = self.transform.pre_translate(arm.wrist.x, arm.wrist.y);
        let transform = at_wrist.pre_rotate(arm.turn.to_degrees()).pre_scale(PALM_LENGTH, PALM_LENGTH);
        Canvas { pixmap: self.pixmap, transform }.hand(arm);
    }

    /// Far parts first. A finger bends towards the camera, so its bones from the first that turns
    /// back are in front.
    fn hand(&mut self, arm: &Arm) {
        let [thumb, fingers @ ..] = hand::joints(arm.curls);
        let outlined = |canvas: &mut Self, joints: &[Point], width: f32| {
            canvas.line(joints, width + OUTLINE_WIDTH, OUTLINE);
            canvas.line(joints, width, SKIN);
        };
        self.slab(&hand::PALM, 0.1 + OUTLINE_WIDTH / 2.0, OUTLINE);
        fingers.iter().for_each(|joints| outlined(self, joints, FINGER_WIDTH));
        self.slab(&hand::PALM, 0.1, SKIN);
        self.line(&[[0.3, -0.68], [0.05, -0.5], [0.0, -0.15]].map(Point::from), 0.02, SHADED_SKIN);
        self.line(&[[0.15, -0.78], [-0.36, -0.62]].map(Point::from), 0.02, SHADED_SKIN);
        for joints in fingers.iter().filter(|joints| joints[3].y > joints[1].y) {
            outlined(self, &joints[1..], FINGER_WIDTH);
        }
        outlined(self, &thumb[1..], FINGER_WIDTH * 1.15);
        self.line(&thumb[..2], FINGER_WIDTH * 1.5, SKIN);
    }
}

/// An empty room.
pub fn room() -> Pixmap {
    let mut pixmap = Pixmap::new(WIDTH as u32, HEIGHT as u32).expect("the size is not zero");
    pixmap.fill(colour(BACKGROUND));
    pixmap
}

/// `arms` are the right and the left. `placement` takes shoulder widths to pixels.
pub fn person(pixmap: &mut Pixmap, arms: [Arm; 2], placement: Transform) {
    Canvas { pixmap, transform: placement }.body();
    for (arm, side) in arms.iter().zip([1.0, -1.0]).rev() {
        Canvas { pixmap, transform: placement.pre_scale(side, 1.0) }.arm(arm);
    }
}
