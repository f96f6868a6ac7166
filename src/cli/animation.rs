//! The demo's GIF: the drawn signer, with the tracked skeleton and the last gloss on top.

use std::fs::File;
use std::io::{BufWriter, Write};

use anyhow::Result;
use embedded_graphics::mono_font::{MonoTextStyle, ascii::FONT_10X20};
use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::*;
use embedded_graphics::primitives::{Circle, Line, PrimitiveStyle};
use embedded_graphics::text::Text;
use fewsign_core::landmarks::{HAND_POINTS, is_present, parent_joint};
use fewsign_core::{Frame, Side};
use fewsign_signer::{Film, HEIGHT, WIDTH};

use fewsign_core::Event;

const BONE: Rgb888 = Rgb888::new(0x00, 0xb8, 0x6b);
const INK: Rgb888 = Rgb888::new(0x10, 0x20, 0x30);
/// How long a gloss stays up.
const CAPTION_MS: u64 = 1500;
/// The GIF leaves out this much of the empty wall on each side.
const MARGIN: usize = 60;

pub struct Animation {
    encoder: gif::Encoder<BufWriter<File>>,
    film: Film,
    /// In hundredths of a second.
    written: u128,
}

/// RGBA pixels of the whole picture.
struct Canvas(Vec<u8>);

impl OriginDimensions for Canvas {
    fn size(&self) -> Size {
        Size::new(WIDTH as u32, HEIGHT as u32)
    }
}

impl DrawTarget for Canvas {
    type Color = Rgb888;
    type Error = std::convert::Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<Rgb888>>>(&mut self, pixels: I) -> Result<(), Self::Error> {
        let bounds = self.bounding_box();
        for Pixel(at, colour) in pixels.into_iter().filter(|pixel| bounds.contains(pixel.0)) {
            self.0[(at.y as usize * WIDTH + at.x as usize) * 4..][..3].copy_from_slice(&[
                colour.r(),
                colour.g(),
                colour.b(),
            ]);
        }
        Ok(())
    }
}

impl Animation {
    pub fn new(file: BufWriter<File>, film: Film) -> Result<Self> {
        let mut encoder = gif::Encoder::new(file, (WIDTH - 2 * MARGIN) as u16, HEIGHT as u16, &[])?;
        encoder.set_repeat(gif::Repeat::Infinite)?;
        Ok(Self { encoder, film, written: 0 })
    }

    pub fn add(&mut self, frame: &Frame, last: Option<&Event>) -> Result<()> {
        let mut canvas = Canvas(self.film.draw(frame.at.as_secs_f32()).take());
        let pixel = |index: usize| {
            let point = frame.points[index];
            is_present(&point)
                .then(|| Point::new((point.x * WIDTH as f32) as i32, (point.y * HEIGHT as f32) as i32))
        };
        let [left, right] = Side::BOTH.map(Side::shoulder);
        let fingers = Side::BOTH.into_iter().flat_map(|side| {
            (1..HAND_POINTS)
                .map(move |joint| [parent_joint(joint), joint].map(|point| side.hand().start + point))
        });
        for bone in fingers.chain([[left, right]]) {
            let [Some(from), Some(to)] = bone.map(pixel) else { continue };
            Line::new(from, to).into_styled(PrimitiveStyle::with_stroke(BONE, 2)).draw(&mut canvas)?;
            for joint in [from, to] {
                Circle::with_center(joint, 5)
                    .into_styled(PrimitiveStyle::with_fill(INK))
                    .draw(&mut canvas)?;
            }
        }
        let recent = |at_ms: u64| (frame.at.as_millis() as u64) < at_ms + CAPTION_MS;
        let caption = match last {
            Some(Event::Sign { gloss, score, times, .. }) if recent(times.at_ms) => {
                format!("{gloss} {score:.2}")
            }
            Some(Event::Unknown { times, .. }) if recent(times.at_ms) => "(unknown)".into(),
            _ => String::new(),
        };
        Text::new(&caption, Point::new(WIDTH as i32 - 200, 40), MonoTextStyle::new(&FONT_10X20, INK))
            .draw(&mut canvas)?;

        let mut kept: Vec<u8> = canvas
            .0
            .as_chunks::<{ WIDTH * 4 }>()
            .0
            .iter()
            .flat_map(|row| &row[MARGIN * 4..(WIDTH - MARGIN) * 4])
            .copied()
            .collect();
        let mut picture =
            gif::Frame::from_rgba_speed((WIDTH - 2 * MARGIN) as u16, HEIGHT as u16, &mut kept, 20);
        let now = frame.at.as_millis() / 10;
        picture.delay = (now - std::mem::replace(&mut self.written, now)) as u16;
        Ok(self.encoder.write_frame(&picture)?)
    }

    pub fn finish(self) -> Result<()> {
        Ok(self.encoder.into_inner()?.flush()?)
    }
}
