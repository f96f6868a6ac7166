//! A square of the picture, turned any way, and its pixels as a network wants them.

use fewsign_core::Point;
use fewsign_infer::with_widest_vectors;

use crate::exposure::{Exposure, HueTurn, UNITY};
use fewsign_capture::{Colours, Image};

/// The longest side of any network's input.
const MAX_SIDE: usize = 256;
/// Positions are counted in fixed point, with this many bits after the point.
pub const FRACTION_BITS: u32 = 16;

/// What lies outside the picture.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Border {
    /// The nearest pixel inside it.
    Repeat,
    /// Black.
    Black,
}

/// A square at any angle, in pixels of the upright picture.
#[derive(Clone, Copy, Debug)]
pub struct Crop {
    /// Its middle.
    pub centre: Point,
    /// The vector from the middle of its bottom edge to the middle of its top edge.
    pub up: Point,
}

impl Crop {
    /// A square whose edges are parallel to the picture's.
    pub fn upright(centre: Point, side: f32) -> Self {
        Self { centre, up: Point::new(0.0, -side) }
    }

    /// The square that holds a whole picture.
    pub fn whole(image: &Image) -> Self {
        Self::upright(image.size() / 2.0, image.size().max())
    }

    /// The length of its edges.
    pub fn side(&self) -> f32 {
        self.up.norm()
    }

    fn right(&self) -> Point {
        Point::new(-self.up.y, self.up.x)
    }

    /// Moves it up by `shift` of its side, and then makes it `scale` times as large.
    pub fn framed(self, shift: f32, scale: f32) -> Self {
        Self { centre: self.centre + self.up * shift, up: self.up * scale }
    }

    /// Where a point that is given in fractions of the crop lies in the picture.
    pub fn to_picture(self, point: Point) -> Point {
        self.centre + self.right() * (point.x - 0.5) - self.up * (point.y - 0.5)
    }

    /// The inverse of [`Self::to_picture`].
    pub(crate) fn locate(self, point: Point) -> Point {
        let offset = (point - self.centre) / self.up.norm_squared();
        Point::new(0.5 + self.right().dot(&offset), 0.5 - self.up.dot(&offset))
    }

    /// The smallest crop with this direction as up that holds the points.
    pub fn around(points: impl Iterator<Item = Point>, up: Point) -> Self {
        let unit = Self { centre: Point::zeros(), up: up.normalize() };
        let (mut low, mut high) = (Point::repeat(f32::INFINITY), Point::repeat(f32::NEG_INFINITY));
        for point in points.map(|point| Point::new(unit.right().dot(&point), unit.up.dot(&point))) {
            (low, high) = (low.inf(&point), high.sup(&point));
        }
        let middle = (low + high) / 2.0;
        Self { centre: unit.right() * middle.x + unit.up * middle.y, up: unit.up * (high - low).max() }
    }

    /// Whether a network would see much the same in both.
    pub fn resembles(&self, other: &Self) -> bool {
        self.is_within(other, [0.2, 0.6])
    }

    /// Whether its middle and its `up` differ from the other's by less than these shares of the other's side.
    pub(crate) fn is_within(&self, other: &Self, [shift, turn]: [f32; 2]) -> bool {
        (self.centre - other.centre).norm() < shift * other.side()
            && (self.up - other.up).norm() < turn * other.side()
    }

    /// Fills `rgb` with `side` by `side` pixels, each value less 128. Brightness is interpolated, and
    /// colour comes from the nearest sample.
    pub fn sample(&self, image: &Image, side: usize, border: Border, exposure: Exposure, rgb: &mut Vec<i8>) {
        let fixed = |point: Point| {
            point.map(|value| (value.clamp(-8000.0, 8000.0) * (1 << FRACTION_BITS) as f32) as i32)
        };
        let centre = image.as_stored(self.centre);
        let [up, right] = [self.up, self.right()].map(|edge| image.as_stored(self.centre + edge) - centre);
        let across = fixed(right.cap_magnitude(16_000.0) / side as f32);
        let mut row = Row::default();
        rgb.resize(side * side * 3, 0);
        for (y, rgb) in rgb.chunks_exact_mut(side * 3).enumerate() {
            let start = fixed(centre - right * 0.5 - up * (y as f32 / side as f32 - 0.5));
            with_widest_vectors(
                #[inline(always)]
                || {
                    row.gather(image, start.into(), across.into(), side, border);
                    row.convert(image.geometry().colours, exposure, rgb);
                },
            );
        }
    }
}

/// One row of a crop. Only the gathering is done a pixel at a time. The arithmetic is on whole
/// arrays of 16-bit numbers, which the compiler vectorises.
struct Row {
    /// The brightness on each side of each point, in the row above it and the row below. The left is the low byte.
    pairs: [[u16; MAX_SIDE]; 2],
    /// How far across and down it lies between them, in 256ths.
    shares: [[u8; MAX_SIDE]; 2],
    chroma: [[u8; MAX_SIDE]; 2],
}

impl Default for Row {
    fn default() -> Self {
        Self { pairs: [[0; MAX_SIDE]; 2], shares: [[0; MAX_SIDE]; 2], chroma: [[0; MAX_SIDE]; 2] }
    }
}

impl Row {
    #[inline(always)]
    fn gather(&mut self, image: &Image, start: [i32; 2], step: [i32; 2], len: usize, border: Border) {
        let ([luma, blue, red], geometry, len) = (*image.components(), image.geometry(), len.min(MAX_SIDE));
        // Just short of the last pixel, so that the next one along always exists.
        let last = [geometry.width, geometry.height].map(|side| ((side as i32 - 1) << FRACTION_BITS) - 1);
        let position = |i: usize, axis: usize| start[axis] + step[axis] * i as i32;
        let mut pixels = [[0u16; MAX_SIDE]; 2];
        for axis in 0..2 {
            for i in 0..MAX_SIDE {
                // Past `len` it may wrap, and is never read.
                let at = start[axis].wrapping_add(step[axis].wrapping_mul(i as i32)).max(0).min(last[axis]);
                (pixels[axis][i], self.shares[axis][i]) =
                    ((at >> FRACTION_BITS) as u16, (at >> (FRACTION_BITS - 8)) as u8);
            }
        }
        let (bright, colour) = (luma.offsets(&pixels), blue.offsets(&pixels));
        let mut fetch = |across: usize| {
            for i in 0..len {
                // SAFETY: the position is within `last`, so all four pixels are in the image.
                unsafe {
                    let (above, colour) = (luma.bytes.as_ptr().add(bright[i] as usize), colour[i] as usize);
                    let below = above.add(luma.steps[1]);
                    self.pairs[0][i] = u16::from_le_bytes([*above, *above.add(across)]);
                    self.pairs[1][i] = u16::from_le_bytes([*below, *below.add(across)]);
                    (self.chroma[0][i], self.chroma[1][i]) =
                        (*blue.bytes.get_unchecked(colour), *red.bytes.get_unchecked(colour));
                }
            }
        };
        // In a plane, a pair is one load.
        if luma.steps[0] == 1 {
            fetch(1)
        } else {
            fetch(luma.steps[0])
        }
        let outside = |&i: &usize| (0..2).any(|axis| !(0..=last[axis]).contains(&position(i, axis)));
        for i in (0..if border == Border::Black { len } else { 0 }).filter(outside) {
            self.pairs.iter_mut().for_each(|pairs| pairs[i] = 0);
            let neutral = if geometry.colours == Colours::Gbr { 0 } else { 128 };
            self.chroma.iter_mut().for_each(|colour| colour[i] = neutral);
        }
    }

    /// Corrects the exposure, and converts to RGB. YUV follows BT.601.
    #[inline(always)]
    fn convert(&self, colours: Colours, exposure: Exposure, rgb: &mut [i8]) {
        // The weights are in 64ths. In RGB, the two colour differences are blue and red less green.
        let [white, weight, red_v, green_u, green_v, blue_u]: [i16; 6] = match colours {
            Colours::LimitedYuv => [239, 75, 102, 25, 52, 129],
            Colours::FullYuv => [255, 64, 90, 22, 46, 113],
            Colours::Gbr => [255, 64, 64, 0, 0, 64],
        };
        let (is_rgb, Exposure { black, gain, hue }) = (colours == Colours::Gbr, exposure);
        let turn = HueTurn([hue.0[0] * gain / UNITY, hue.0[1] * gain / UNITY]);
        let widest = if is_rgb { 255 } else { 128 };
        let mut planes = [[0i8; MAX_SIDE]; 3];
        // Spelt out, because `array::map` is not always inlined, and then nothing here is vectorised.
        for i in 0..MAX_SIDE {
            let (upper, lower, across) = (self.pairs[0][i], self.pairs[1][i], self.shares[0][i]);
            let luma = mix(
                mix(upper & 0xff, upper >> 8, across),
                mix(lower & 0xff, lower >> 8, across),
                self.shares[1][i],
            );
            let y = ((luma.cast_signed() - black) * gain / UNITY).clamp(-16, white) * weight + 32 - 128 * 64;
            let neutral = if is_rgb { (upper & 0xff).cast_signed() } else { 128 };
            let [u, v] =
                turn.apply(i16::from(self.chroma[0][i]) - neutral, i16::from(self.chroma[1][i]) - neutral);
            let (u, v) = (u.clamp(-widest, widest), v.clamp(-widest, widest));
            planes[0][i] = to_byte(y + red_v * v);
            planes[1][i] = to_byte(y - green_u * u - green_v * v);
            planes[2][i] = to_byte(y + blue_u * u);
        }
        let pixels = rgb.as_chunks_mut::<3>().0;
        for i in 0..pixels.len().min(MAX_SIDE) {
            pixels[i] = [planes[0][i], planes[1][i], planes[2][i]];
        }
    }
}

#[inline(always)]
fn mix(a: u16, b: u16, share: u8) -> u16 {
    (a * (256 - u16::from(share)) + b * u16::from(share) + 128) >> 8
}

#[inline(always)]
fn to_byte(value: i16) -> i8 {
    (value >> 6).clamp(-128, 127) as i8
}

#[cfg(test)]
mod tests {
    use super::*;
    use fewsign_capture::{Geometry, Packing};

    const WIDTH: usize = 40;
    const HEIGHT: usize = 30;

    fn yuv(x: usize, y: usize) -> [u8; 3] {
        [30 + 3 * x + 2 * y, 90 + x / 2 * 3, 170 - y / 2 * 5].map(|value| value as u8)
    }

    /// The same picture in any packing, with rubbish at the end of each row.
    fn packed(packing: Packing) -> (Geometry, Vec<u8>) {
        let stride = 3 * WIDTH + 14;
        let plane = |rows: usize, stride: usize, row: &dyn Fn(usize) -> Vec<u8>| -> Vec<u8> {
            (0..rows).flat_map(|y| row(y).into_iter().chain([255; 200]).take(stride)).collect()
        };
        let luma = plane(HEIGHT, stride, &|y| (0..WIDTH).map(|x| yuv(x, y)[0]).collect());
        let halved = |colour: usize| {
            plane(HEIGHT / 2, stride / 2, &|y| (0..WIDTH / 2).map(|x| yuv(2 * x, 2 * y)[colour]).collect())
        };
        let bytes = match packing {
            Packing::Yuv => plane(HEIGHT, stride, &|y| (0..WIDTH).flat_map(|x| yuv(x, y)).collect()),
            Packing::Yuyv => plane(HEIGHT, stride, &|y| {
                (0..WIDTH).flat_map(|x| [yuv(x, y)[0], yuv(x, y)[1 + x % 2]]).collect()
            }),
            Packing::Uyvy => plane(HEIGHT, stride, &|y| {
                (0..WIDTH).flat_map(|x| [yuv(x, y)[1 + x % 2], yuv(x, y)[0]]).collect()
            }),
            Packing::Nv12 => {
                [luma, plane(HEIGHT / 2, stride, &|y| (0..WIDTH).map(|x| yuv(x, 2 * y)[1 + x % 2]).collect())]
                    .concat()
            }
            _ => [luma, halved(1), halved(2)].concat(),
        };
        (Geometry { stride, ..Geometry::new(WIDTH, HEIGHT, packing) }, bytes)
    }

    fn sampled(packing: Packing, crop: Crop, border: Border) -> Vec<i8> {
        let ((geometry, bytes), mut rgb) = (packed(packing), Vec::new());
        assert!(geometry.view(&bytes[..bytes.len() - geometry.stride]).is_err());
        let image = geometry.view(&bytes).unwrap();
        crop.sample(&image, 16, border, Exposure::neutral(&image), &mut rgb);
        rgb
    }

    #[test]
    fn every_packing_gives_the_same_crop() {
        let mut rng = fastrand::Rng::with_seed(0);
        for reach in [40.0, 400.0, 1e9, f32::NAN].repeat(20) {
            let [centre, up] = [(); 2].map(|()| Point::new(rng.f32() - 0.2, rng.f32() - 0.2) * reach);
            let expected = sampled(Packing::Yuv, Crop { centre, up }, Border::Repeat);
            for packing in [Packing::Yuyv, Packing::Uyvy, Packing::Nv12, Packing::I420] {
                assert_eq!(sampled(packing, Crop { centre, up }, Border::Repeat), expected, "{packing:?}");
            }
        }
    }

    #[test]
    fn rgb_in_any_order_keeps_its_colours() {
        let orders: [(_, &[usize]); 4] = [
            (Packing::Rgb, &[0, 1, 2]),
            (Packing::Bgr, &[2, 1, 0]),
            (Packing::Rgba, &[0, 1, 2, 0]),
            (Packing::Bgra, &[2, 1, 0, 0]),
        ];
        for (packing, order) in orders {
            let pixel = |i: usize| order.iter().map(move |&channel| yuv(i % WIDTH, i / WIDTH)[channel]);
            let (bytes, mut rgb): (Vec<u8>, _) = ((0..WIDTH * HEIGHT).flat_map(pixel).collect(), Vec::new());
            let image = Geometry::new(WIDTH, HEIGHT, packing).view(&bytes).unwrap();
            let crop = Crop::upright(Point::new(20.0, 14.0), 16.0);
            crop.sample(&image, 16, Border::Black, Exposure::neutral(&image), &mut rgb);
            assert_eq!(rgb[..3], yuv(12, 6).map(|value| (value ^ 0x80).cast_signed()), "{packing:?}");
        }
    }

    #[test]
    fn a_turned_crop_has_the_right_colours_and_border() {
        // Its top is to the picture's right, so its first pixel is the picture's (28, 6).
        let rgb = sampled(
            Packing::Yuyv,
            Crop { centre: Point::new(20.0, 14.0), up: Point::new(16.0, 0.0) },
            Border::Black,
        );
        let [y, u, v] = yuv(28, 6).map(f32::from);
        let (y, u, v) = (1.164 * (y - 16.0), u - 128.0, v - 128.0);
        let expected = [y + 1.596 * v, y - 0.392 * u - 0.813 * v, y + 2.017 * u];
        assert!(
            rgb.iter().zip(expected).all(|(&value, wanted)| (f32::from(value) + 128.0 - wanted).abs() < 2.0)
        );
        assert_eq!(
            sampled(Packing::Yuyv, Crop::upright(Point::zeros(), 16.0), Border::Black)[..3],
            [-128; 3]
        );
    }
}
