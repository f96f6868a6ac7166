//! A view of YUV pixels in any of the layouts that cameras and files use.

use anyhow::{Result, ensure};
use fewsign_core::Point;

/// The longest side of a picture.
pub const MAX_SIDE: usize = 4096;
/// The shortest. Nobody could be tracked in less.
const MIN_SIDE: usize = 16;

/// How a picture's bytes are arranged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    /// Y0 U Y1 V for each pair of pixels.
    Yuyv,
    /// A plane of Y, then one of U V pairs at half the size both ways.
    Nv12,
    /// Y U V for each pixel.
    Yuv,
    /// A plane of Y alone.
    Grey,
    /// Three planes. U and V are halved so many times across and down.
    Planar([u32; 2]),
}

/// The size and arrangement of every picture from a source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    pub width: usize,
    pub height: usize,
    /// Bytes from one row to the next, padding included.
    pub stride: usize,
    pub packing: Packing,
    /// Whether Y goes from 0 to 255, rather than from 16 to 235.
    pub full_range: bool,
}

/// One of Y, U and V.
#[derive(Clone, Copy)]
pub struct Component<'a> {
    pub bytes: &'a [u8],
    /// Bytes from one sample to the next, across and down.
    pub steps: [usize; 2],
    /// 1 where it is halved, across and down, and otherwise 0.
    pub halvings: [u32; 2],
}

impl Component<'_> {
    pub fn offset(&self, x: usize, y: usize) -> usize {
        (x >> self.halvings[0]) * self.steps[0] + (y >> self.halvings[1]) * self.steps[1]
    }

    /// The same for many pixels, in numbers narrow enough for the compiler to vectorise.
    #[inline(always)]
    pub fn offsets<const N: usize>(&self, [xs, ys]: &[[u16; N]; 2]) -> [u32; N] {
        let ([across, down], mut offsets) = (self.steps, [0; N]);
        for i in 0..N {
            let (x, y) = (xs[i] >> (self.halvings[0] & 1), ys[i] >> (self.halvings[1] & 1));
            offsets[i] = u32::from(x * across as u16) + u32::from(y) * u32::from(down as u16);
        }
        offsets
    }
}

/// Every pixel within its size can be read from each component. U and V have the same layout.
#[derive(Clone, Copy)]
pub struct Image<'a> {
    geometry: Geometry,
    components: [Component<'a>; 3],
    /// How many quarter turns clockwise bring it upright.
    turns: u8,
}

pub fn check_size(width: usize, height: usize) -> Result<()> {
    ensure!(
        [width, height].iter().all(|side| (MIN_SIDE..=MAX_SIDE).contains(side)),
        "its picture is {width}x{height}, and each side must be from {MIN_SIDE} to {MAX_SIDE}: scale it"
    );
    Ok(())
}

impl Geometry {
    /// Views a picture whose planes follow each other. `None` if it has too few bytes.
    pub fn view(self, bytes: &[u8]) -> Option<Image<'_>> {
        let luma_len = self.stride * self.height;
        let starts = match self.packing {
            Packing::Yuyv => [0, 1, 3],
            Packing::Yuv => [0, 1, 2],
            Packing::Grey => [0; 3],
            Packing::Nv12 => [0, luma_len, luma_len + 1],
            Packing::Planar([across, down]) => {
                [0, luma_len, luma_len + self.stride.div_ceil(1 << across) * self.height.div_ceil(1 << down)]
            }
        };
        self.view_planes(starts.map(|start| bytes.get(start..).unwrap_or_default()))
    }

    /// Views a picture by where its Y, U and V start. `None` if one has too few bytes.
    pub fn view_planes(self, [y, u, v]: [&[u8]; 3]) -> Option<Image<'_>> {
        let stride = self.stride;
        let (luma_step, steps, halvings) = match self.packing {
            Packing::Yuyv => (2, [4, stride], [1, 0]),
            Packing::Yuv => (3, [3, stride], [0, 0]),
            Packing::Grey => (1, [0, 0], [0, 0]),
            Packing::Nv12 => (1, [2, stride], [1, 1]),
            Packing::Planar(halvings) => (1, [1, stride.div_ceil(1 << halvings[0])], halvings),
        };
        let chroma = |bytes| Component {
            bytes: if self.packing == Packing::Grey { &[128] } else { bytes },
            steps,
            halvings,
        };
        let components =
            [Component { bytes: y, steps: [luma_step, stride], halvings: [0, 0] }, chroma(u), chroma(v)];
        check_size(self.width, self.height).ok()?;
        let whole =
            components.iter().all(|c| c.offset(self.width - 1, self.height - 1) < c.bytes.len().min(1 << 31));
        (whole && stride <= usize::from(u16::MAX)).then_some(Image { geometry: self, components, turns: 0 })
    }
}

impl<'a> Image<'a> {
    /// The same pixels, read as if they were turned clockwise. Nothing is copied.
    pub fn turned(self, turns: u8) -> Self {
        Self { turns, ..self }
    }

    /// Its width and height, upright.
    pub fn sides(&self) -> [usize; 2] {
        let Geometry { width, height, .. } = self.geometry;
        if self.turns.is_multiple_of(2) { [width, height] } else { [height, width] }
    }

    pub fn size(&self) -> Point {
        self.sides().map(|side| side as f32).into()
    }

    /// Where an upright point lies among the pixels as they are stored.
    pub fn as_stored(&self, point: Point) -> Point {
        let last = self.size().add_scalar(-1.0);
        match self.turns {
            0 => point,
            1 => Point::new(point.y, last.x - point.x),
            2 => last - point,
            _ => Point::new(last.y - point.y, point.x),
        }
    }

    /// As it is stored.
    pub fn geometry(&self) -> Geometry {
        self.geometry
    }

    /// Y, U and V.
    pub fn components(&self) -> &[Component<'a>; 3] {
        &self.components
    }

    /// At an upright pixel.
    #[inline]
    pub fn luma(&self, mut x: usize, mut y: usize) -> u8 {
        if self.turns > 0 {
            let stored = self.as_stored(Point::new(x as f32, y as f32));
            (x, y) = (stored.x as usize, stored.y as usize);
        }
        self.components[0].bytes[self.components[0].offset(x, y)]
    }
}
