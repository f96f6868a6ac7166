//! Writes the drawn signer to stdout as Y4M at 15 frames a second, for tests that are not in Rust.

use anyhow::{Context, Result};
use clap::Parser;
use fastrand::Rng;
use fewsign_signer::{Film, Performance, Person, Sign};

const SIGNS: [Sign; 7] =
    [Sign::Wave, Sign::Point, Sign::Two, Sign::Wide, Sign::Knock, Sign::Cross, Sign::Held(3)];

#[derive(Parser)]
struct Arguments {
    seed: u64,
    /// With no sign, the signer rests
    signs: Vec<String>,
    /// Moves the signer this many pixels to the right
    #[arg(long, default_value_t = 0.0)]
    right: f32,
    /// Fingerspells the letters that are given in place of signs
    #[arg(long)]
    spell: bool,
    /// Draws the signer this many times as large
    #[arg(long, default_value_t = 1.0)]
    scale: f32,
}

fn main() -> Result<()> {
    let Arguments { seed, signs, right, spell, scale } = Arguments::parse();
    let named = |name: &String| SIGNS.into_iter().find(|sign| sign.name() == *name).context("no such sign");
    let film = if spell {
        // One person, whose takes differ with the seed.
        let (person, rng) = (Person::new(&mut Rng::with_seed(1)), &mut Rng::with_seed(seed));
        let spelled = Performance::of_spelling(&person, &signs.concat(), rng).context("no such letter")?;
        Film::of_performance(&spelled, 1)
    } else {
        Film::new(&signs.iter().map(named).collect::<Result<Vec<_>>>()?, seed)
    };
    Ok(film.placed(right, scale).write(15, std::io::BufWriter::new(std::io::stdout().lock()))?)
}
