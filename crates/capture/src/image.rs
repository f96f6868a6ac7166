//! A view of pixels in any of the layouts that cameras, files and programs use.
//!
//! Every layout is seen as three strided [`Component`]s, so that the code which samples a picture
//! need not know its layout. A new layout needs only a row in [`Packing::layout`].

use fewsign_core::Point;

use crate::{Error, Result};

/// The longest side of a picture.
pub const MAX_SIDE: usize = 4096;
/// The shortest side of a picture. Nobody could be tracked in less.
pub const MIN_SIDE: usize = 16;

fewsign_core::named_enum! {
    /// How a picture's bytes are arranged.
    pub enum Packing {
        /// Y0 U Y1 V for each pair of pixels.
        Yuyv = "yuyv",
        /// U Y0 V Y1 for each pair of pixels.
        Uyvy = "uyvy",
        /// A plane of Y, then one of U V pairs at half the size both ways.
        Nv12 = "nv12",
        /// Planes of Y, U and V. The last two are half the size both ways.
        I420 = "i420",
        /// Planes of Y, U and V. The last two are half as wide.
        I422 = "i422",
        /// Planes of Y, U and V, all of one size.
        I444 = "i444",
        /// Y U V for each pixel.
        Yuv = "yuv",
        /// A plane of Y alone.
        Grey = "grey",
        /// Red, green and blue for each pixel.
        Rgb = "rgb",
        /// Blue, green and red for each pixel, as OpenCV has them.
        Bgr = "bgr",
        /// Red, green, blue and an unused byte for each pixel.
        Rgba = "rgba",
        /// Blue, green, red and an unused byte for each pixel.
        Bgra = "bgra",
    }
}

/// Where a packing keeps its components.
struct Layout {
    /// The offset of each component's first sample.
    starts: [usize; 3],
    /// The bytes from one sample of the first component to the next along a row.
    step: usize,
    /// The other two components' [`Component::steps`].
    chroma_steps: [usize; 2],
    /// The other two components' [`Component::halvings`].
    halvings: [u32; 2],
}

impl Packing {
    fn layout(self, stride: usize, height: usize) -> Layout {
        let plane = stride * height;
        let packed = |starts, step, chroma_step, halved| Layout {
            starts,
            step,
            chroma_steps: [chroma_step, stride],
            halvings: [halved, 0],
        };
        let planar = |halvings: [u32; 2]| {
            let (stride, rows) = (stride.div_ceil(1 << halvings[0]), height.div_ceil(1 << halvings[1]));
            Layout { starts: [0, plane, plane + stride * rows], step: 1, chroma_steps: [1, stride], halvings }
        };
        match self {
            Self::Yuyv => packed([0, 1, 3], 2, 4, 1),
            Self::Uyvy => packed([1, 0, 2], 2, 4, 1),
            Self::Nv12 => {
                Layout { starts: [0, plane, plane + 1], step: 1, chroma_steps: [2, stride], halvings: [1, 1] }
            }
            Self::I420 => planar([1, 1]),
            Self::I422 => planar([1, 0]),
            Self::I444 => planar([0, 0]),
            Self::Yuv => packed([0, 1, 2], 3, 3, 0),
            Self::Grey => Layout { starts: [0; 3], step: 1, chroma_steps: [0, 0], halvings: [0, 0] },
            Self::Rgb => packed([1, 2, 0], 3, 3, 0),
            Self::Bgr => packed([1, 0, 2], 3, 3, 0),
            Self::Rgba => packed([1, 2, 0], 4, 4, 0),
            Self::Bgra => packed([1, 0, 2], 4, 4, 0),
        }
    }
}

/// What a picture's three components mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colours {
    /// Y, U and V, with Y from 16 to 235.
    LimitedYuv,
    /// Y, U and V, each from 0 to 255.
    FullYuv,
    /// Green, blue and red. Green comes first because it is the best stand-in for brightness.
    Gbr,
}

/// The size and arrangement of a picture's bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Geometry {
    /// The number of pixels in a row.
    pub width: usize,
    /// The number of rows.
    pub height: usize,
    /// The bytes from one row to the next, padding included.
    pub stride: usize,
    /// How the bytes are arranged.
    pub packing: Packing,
    /// What the components mean.
    pub colours: Colours,
    /// A pixel's width over its height.
    pub pixel_aspect: f32,
}

/// One of a picture's three components.
#[derive(Clone, Copy)]
pub struct Component<'a> {
    /// The picture's bytes from this component's first sample on.
    pub bytes: &'a [u8],
    /// The bytes from one sample to the next, across and down.
    pub steps: [usize; 2],
    /// 1 where it has half the picture's resolution, across and down, and otherwise 0.
    pub halvings: [u32; 2],
}

impl Component<'_> {
    /// Where the sample of a stored pixel is in [`Self::bytes`].
    #[inline]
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

/// A borrowed picture. Every stored pixel can be read from each component, and the second and third
/// components have the same layout. The sampling code relies on both for its safety.
#[derive(Clone, Copy)]
pub struct Image<'a> {
    geometry: Geometry,
    components: [Component<'a>; 3],
    /// How many quarter turns clockwise bring it upright.
    turns: u8,
    /// Whether left and right are swapped before it is turned.
    is_mirrored: bool,
}

/// Refuses a picture that is too small or too large.
pub fn check_size(width: usize, height: usize) -> Result<()> {
    let fits = [width, height].iter().all(|side| (MIN_SIDE..=MAX_SIDE).contains(side));
    if fits { Ok(()) } else { Err(Error::PictureSize(width, height)) }
}

impl Geometry {
    /// Describes a picture with square pixels and no padding. YUV is taken to be of limited range.
    pub fn new(width: usize, height: usize, packing: Packing) -> Self {
        let is_rgb = matches!(packing, Packing::Rgb | Packing::Bgr | Packing::Rgba | Packing::Bgra);
        let colours = if is_rgb { Colours::Gbr } else { Colours::LimitedYuv };
        let stride = width.saturating_mul(packing.layout(0, 0).step);
        Self { width, height, stride, packing, colours, pixel_aspect: 1.0 }
    }

    /// Says whether YUV or grey uses the full range from 0 to 255. RGB always does.
    pub fn with_full_range(self, is_full: bool) -> Self {
        match self.colours {
            Colours::Gbr => self,
            _ => Self { colours: if is_full { Colours::FullYuv } else { Colours::LimitedYuv }, ..self },
        }
    }

    /// The picture's width and height if its pixels were made square.
    pub fn square_sides(&self) -> [usize; 2] {
        [(self.width as f32 * self.pixel_aspect).round() as usize, self.height]
    }

    /// Views the bytes of a picture, whose planes follow each other.
    pub fn view(self, bytes: &[u8]) -> Result<Image<'_>> {
        check_size(self.width, self.height)?;
        check_size(self.square_sides()[0], self.height)?;
        let narrowest = Self::new(self.width, self.height, self.packing).stride;
        if !(narrowest..=usize::from(u16::MAX)).contains(&self.stride) {
            return Err(Error::ShortBuffer);
        }
        let Layout { starts, step, chroma_steps, halvings } = self.packing.layout(self.stride, self.height);
        let [first, second, third] = starts.map(|start| bytes.get(start..).unwrap_or_default());
        let chroma = |bytes| Component {
            bytes: if self.packing == Packing::Grey { &[128] } else { bytes },
            steps: chroma_steps,
            halvings,
        };
        let components = [
            Component { bytes: first, steps: [step, self.stride], halvings: [0, 0] },
            chroma(second),
            chroma(third),
        ];
        let whole = components.iter().all(|c| c.offset(self.width - 1, self.height - 1) < c.bytes.len());
        if whole {
            Ok(Image { geometry: self, components, turns: 0, is_mirrored: false })
        } else {
            Err(Error::ShortBuffer)
        }
    }
}

impl<'a> Image<'a> {
    /// The same pixels, read as if they were turned clockwise by this many more quarter turns. Nothing is copied.
    pub fn turned(self, turns: u8) -> Self {
        Self { turns: (self.turns + turns % 4) % 4, ..self }
    }

    /// The same pixels, read as if the stored rows ran from right to left. Nothing is copied.
    pub fn mirrored(self, is_mirrored: bool) -> Self {
        Self { is_mirrored, ..self }
    }

    /// Its width and height when it is upright, in square pixels.
    pub fn sides(&self) -> [usize; 2] {
        let [width, height] = self.geometry.square_sides();
        if self.turns.is_multiple_of(2) { [width, height] } else { [height, width] }
    }

    /// The same as a vector.
    pub fn size(&self) -> Point {
        self.sides().map(|side| side as f32).into()
    }

    /// Finds where a point of the upright picture lies among the pixels as they are stored.
    pub fn as_stored(&self, point: Point) -> Point {
        let last = self.size().add_scalar(-1.0);
        let unturned = match self.turns {
            0 => point,
            1 => Point::new(point.y, last.x - point.x),
            2 => last - point,
            _ => Point::new(last.y - point.y, point.x),
        };
        let x = unturned.x / self.geometry.pixel_aspect;
        Point::new(if self.is_mirrored { self.geometry.width as f32 - 1.0 - x } else { x }, unturned.y)
    }

    /// How it is stored.
    pub fn geometry(&self) -> Geometry {
        self.geometry
    }

    /// Its components, in the order that [`Colours`] gives.
    pub fn components(&self) -> &[Component<'a>; 3] {
        &self.components
    }

    /// The stored pixel for a pixel of the upright picture.
    #[inline]
    fn stored_pixel(&self, mut x: usize, mut y: usize) -> (usize, usize) {
        if self.turns > 0 || self.is_mirrored || self.geometry.pixel_aspect != 1.0 {
            let stored = self.as_stored(Point::new(x as f32, y as f32));
            (x, y) = (stored.x as usize, stored.y as usize);
        }
        (x.min(self.geometry.width - 1), y.min(self.geometry.height - 1))
    }

    /// The first component at a pixel of the upright picture, or at the nearest one inside it.
    #[inline]
    pub fn luma(&self, x: usize, y: usize) -> u8 {
        let (x, y) = self.stored_pixel(x, y);
        self.components[0].bytes[self.components[0].offset(x, y)]
    }

    /// All three components at such a pixel.
    #[inline]
    pub fn pixel(&self, x: usize, y: usize) -> [u8; 3] {
        let (x, y) = self.stored_pixel(x, y);
        self.components.map(|component| component.bytes[component.offset(x, y)])
    }
}
