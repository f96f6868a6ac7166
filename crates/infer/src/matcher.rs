//! An encoder or dynamic time warping, with its support set, behind one interface.

use anyhow::{Context, Result};
use fewsign_core::classifier::Classifier;
use fewsign_core::rejection::Rejection;
use fewsign_core::support::{Match, SupportSet};
use fewsign_core::trace::{self, Trace};
use fewsign_core::{Example, Take};

use crate::{Encoder, Model};

const WRONG_SIZE: &str = "a stored example has the wrong size";

/// Describes signs, and compares them with those that it has been taught. An example is the bytes
/// that [`Matcher::describe`] gives.
pub trait Matcher {
    /// Makes an example of a sign.
    fn describe(&mut self, take: &Take) -> Result<Vec<u8>>;
    /// Teaches a sign. Signs are counted from 0, in the order in which they are added.
    fn add_sign(&mut self, examples: &[Vec<u8>]) -> Result<()>;
    /// Forgets every sign.
    fn clear(&mut self);
    /// The taught sign that an example is taken for. `None` if none is taught.
    fn classify(&self, example: &[u8], classifier: Classifier) -> Result<Option<Match>>;
    /// How alike two examples are, up to 1.
    fn similarity(&self, a: &[u8], b: &[u8]) -> Result<f32>;
    /// Its calibrated rule for accepting a match.
    fn rejection(&self) -> Rejection;
}

/// A matcher on an encoder's embeddings.
pub fn encoder_matcher(model: &Model) -> Result<Box<dyn Matcher>> {
    let mut encoder = Encoder::new(model)?;
    boxed(encoder.info().rejection, move |take| encoder.embed(take))
}

/// A matcher with no learned weights.
pub fn warping_matcher() -> Result<Box<dyn Matcher>> {
    boxed(trace::REJECTION, |take| Ok(Trace::new(take)))
}

struct Taught<E, D> {
    describe: D,
    support: Box<SupportSet<E>>,
    rejection: Rejection,
}

fn boxed<E: Example + Send + 'static>(
    rejection: Rejection,
    describe: impl FnMut(&Take) -> Result<E> + 'static,
) -> Result<Box<dyn Matcher>> {
    // A value may pass through the stack, more than once, on its way into a box.
    let roomy = std::thread::Builder::new().stack_size(8 * size_of::<SupportSet<E>>());
    let support = roomy.spawn(Box::default)?.join().ok().context("no memory for the support set")?;
    Ok(Box::new(Taught { describe, support, rejection }))
}

fn parse<E: Example>(bytes: &[u8]) -> Result<E> {
    E::from_bytes(bytes).context(WRONG_SIZE)
}

impl<E: Example, D: FnMut(&Take) -> Result<E>> Matcher for Taught<E, D> {
    fn describe(&mut self, take: &Take) -> Result<Vec<u8>> {
        Ok((self.describe)(take)?.as_bytes().into())
    }

    fn add_sign(&mut self, examples: &[Vec<u8>]) -> Result<()> {
        let examples: Vec<E> = examples.iter().map(|bytes| parse(bytes)).collect::<Result<_>>()?;
        Ok(self.support.add_sign(&examples)?)
    }

    fn clear(&mut self) {
        self.support.clear();
    }

    fn classify(&self, example: &[u8], classifier: Classifier) -> Result<Option<Match>> {
        Ok(self.support.classify(&parse(example)?, classifier))
    }

    fn similarity(&self, a: &[u8], b: &[u8]) -> Result<f32> {
        Ok(parse::<E>(a)?.similarity(&parse(b)?))
    }

    fn rejection(&self) -> Rejection {
        self.rejection
    }
}
