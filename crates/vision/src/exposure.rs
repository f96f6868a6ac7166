//! Corrects the light and the colour of a crop, so that the networks see something like what they were trained on.
//!
//! The corrections leave a well-lit crop as it is. Their constants were set by hand, on recordings
//! that were darkened, washed out and tinted.

use fewsign_capture::{Colours, Image};
use fewsign_core::Point;

use crate::Crop;

/// A crop is measured at this many points along each side.
const GRID: usize = 12;
/// A gain of 1, in the fixed point of [`Exposure::gain`].
pub const UNITY: i16 = 16;
/// The highlights of a dim crop are raised to this level. A higher level corrects more crops that
/// needed no help.
const WANTED_HIGHLIGHTS: i16 = 130;
/// The shadows of a washed-out crop are lowered to this level.
const WANTED_SHADOWS: i16 = 110;
/// The most gain. More would bring up little but noise.
const MAX_GAIN: i16 = 7 * UNITY;
/// A hand's crop is taken to show skin if at least this share of its middle has the hue of skin.
const MIN_SKIN: f32 = 0.25;

/// The direction of skin's colour, of any tone, in blue and red differences.
const SKIN_HUE: Point = Point::new(-0.55, 0.83);

/// A rotation of hue, as its cosine and sine in sixteenths.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HueTurn(pub(crate) [i16; 2]);

impl HueTurn {
    /// Leaves every hue as it is.
    pub const NONE: Self = Self([UNITY, 0]);
    /// Takes all colour away.
    const GREY: Self = Self([0, 0]);

    /// The turn that gives a face the hue of skin, and so undoes coloured light.
    pub fn of_face(image: &Image, face: Crop) -> Self {
        let colour: Point =
            grid(image, face).map(|(x, y)| Point::from(chroma(image, x, y).map(f32::from))).sum();
        colour.try_normalize(1.0).map_or(Self::NONE, |hue| {
            Self(
                [hue.dot(&SKIN_HUE), hue.perp(&SKIN_HUE)]
                    .map(|part| (part * f32::from(UNITY)).round() as i16),
            )
        })
    }

    /// Turns a pixel's blue and red differences.
    #[inline(always)]
    pub(crate) fn apply(self, blue: i16, red: i16) -> [i16; 2] {
        let [cosine, sine] = self.0;
        [blue * cosine / UNITY - red * sine / UNITY, blue * sine / UNITY + red * cosine / UNITY]
    }
}

/// A linear correction of a crop's levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exposure {
    /// The stored level that becomes black.
    pub(crate) black: i16,
    /// The gain, in sixteenths.
    pub(crate) gain: i16,
    pub(crate) hue: HueTurn,
}

impl Exposure {
    /// Leaves a picture as it is.
    pub fn neutral(image: &Image) -> Self {
        Self { black: black_level(image), gain: UNITY, hue: HueTurn::NONE }
    }

    /// Stretches the levels of a crop that is dim or washed out.
    pub fn of(image: &Image, crop: Crop) -> Self {
        let mut levels = [0; GRID * GRID];
        levels.iter_mut().zip(grid(image, crop)).for_each(|(level, (x, y))| *level = image.luma(x, y));
        levels.sort_unstable();
        let outliers = levels.len() / 32;
        Self::of_levels(image, levels[outliers], levels[levels.len() - 1 - outliers])
    }

    /// The correction for a region whose shadows and highlights have these stored levels.
    pub(crate) fn of_levels(image: &Image, shadows: u8, highlights: u8) -> Self {
        let neutral = Self::neutral(image);
        let [shadows, highlights] = [shadows, highlights].map(|level| i16::from(level) - neutral.black);
        // Lowering the shadows keeps white where it is, and so it adds contrast.
        let lowered = (shadows - WANTED_SHADOWS).clamp(0, 100) * 2;
        let gain = match lowered {
            0 => WANTED_HIGHLIGHTS * UNITY / highlights.max(1),
            _ => 230 * UNITY / (230 - lowered),
        };
        Self { black: neutral.black + lowered, gain: gain.clamp(UNITY, MAX_GAIN), ..neutral }
    }

    /// The same for a hand, which the networks miss unless it is grey or has the hue of skin. If the middle of
    /// the crop has another hue, it is turned as the `face` would be, which helps in coloured light. If that
    /// does not help, as with a glove, the crop loses its colour.
    pub fn of_hand(image: &Image, crop: Crop, face: HueTurn) -> Self {
        let shows_skin = |turn: &HueTurn| {
            let is_skin = |&(x, y): &(usize, usize)| {
                let [blue, red] = chroma(image, x, y);
                let [blue, red] = turn.apply(blue, red);
                // Skin of every tone is redder than it is green, and redder than it is blue.
                red >= 0 && red >= blue
            };
            grid(image, crop.framed(-0.1, 0.4)).filter(is_skin).count() as f32
                >= MIN_SKIN * (GRID * GRID) as f32
        };
        // Under light that turns a face by over a right angle, it is the background that may look like skin.
        let turns = if face.0[0] < 0 { [face, HueTurn::NONE] } else { [HueTurn::NONE, face] };
        let hue = turns.into_iter().find(shows_skin).unwrap_or(HueTurn::GREY);
        Self { hue, ..Self::of(image, crop) }
    }
}

/// A pixel's blue and red differences.
fn chroma(image: &Image, x: usize, y: usize) -> [i16; 2] {
    let [first, blue, red] = image.pixel(x, y).map(i16::from);
    let neutral = if image.geometry().colours == Colours::Gbr { first } else { 128 };
    [blue - neutral, red - neutral]
}

/// The stored level of black.
pub fn black_level(image: &Image) -> i16 {
    if image.geometry().colours == Colours::LimitedYuv { 16 } else { 0 }
}

/// The pixels at which a crop is measured. One outside the picture stands for the nearest one inside.
fn grid(image: &Image, crop: Crop) -> impl Iterator<Item = (usize, usize)> {
    let last = image.size().add_scalar(-1.0);
    (0..GRID * GRID).map(move |i| {
        let point =
            crop.to_picture(Point::new((i % GRID) as f32, (i / GRID) as f32).add_scalar(0.5) / GRID as f32);
        (point.x.min(last.x) as usize, point.y.min(last.y) as usize)
    })
}

#[cfg(test)]
mod tests {
    use fewsign_capture::{Geometry, Packing};

    use super::*;

    #[test]
    fn coloured_light_is_turned_back_and_a_glove_is_read_in_grey() {
        const SKIN: [u8; 3] = [150, 112, 152];
        const BLUE: [u8; 3] = [150, 150, 112];
        // The left half of the picture is the face, and the right half is the hand.
        let hue = |face: [u8; 3], hand: [u8; 3]| {
            let bytes = [face.repeat(20), hand.repeat(20)].concat().repeat(20);
            let image = Geometry::new(40, 20, Packing::Yuv).view(&bytes).unwrap();
            let [face, hand] = [10.0, 30.0].map(|x| Crop::upright(Point::new(x, 10.0), 16.0));
            Exposure::of_hand(&image, hand, HueTurn::of_face(&image, face)).hue
        };
        assert_eq!(
            [hue(SKIN, SKIN), hue(BLUE, SKIN), hue(SKIN, BLUE)],
            [HueTurn::NONE, HueTurn::NONE, HueTurn::GREY]
        );
        let [blue, red] = hue(BLUE, BLUE).apply(22, -16);
        assert!((-18..=-12).contains(&blue) && (20..=25).contains(&red), "{blue}, {red}");
    }
}
