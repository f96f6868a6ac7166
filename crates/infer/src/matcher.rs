//! An encoder or dynamic time warping, with its taught signs, behind one interface.

use std::time::Duration;

use anyhow::{Context, Result};
use fewsign_core::classifier::Classifier;
use fewsign_core::rejection::Rejection;
use fewsign_core::support::{Match, Review};
use fewsign_core::trace::{self, Trace};
use fewsign_core::vocabulary::{Description, Fit, Policy, Vocabulary};
use fewsign_core::{Example, Manner, Take};

use crate::{Encoder, Model};

const WRONG_SIZE: &str = "a stored example has the wrong size";

/// Describes signs, and compares them with those that it has been taught. An example is the bytes
/// that [`Matcher::describe`] gives.
pub trait Matcher {
    /// Makes an example of a sign. `with_opening` costs twice as much, and lets [`Matcher::fit`]
    /// tell when a movement is the start of this sign.
    fn describe(&mut self, take: &Take, with_opening: bool) -> Result<Vec<u8>>;
    /// Teaches a sign. Signs are counted from 0, in the order in which they are added.
    fn add_sign(&mut self, examples: &[Vec<u8>]) -> Result<()>;
    /// Forgets every sign.
    fn clear(&mut self);
    /// The taught sign that an example is taken for. `None` if none is taught.
    fn classify(&self, example: &[u8], classifier: Classifier) -> Result<Option<Match>>;
    /// How well a movement fits the nearest sign. `None` if none is taught.
    fn fit(&mut self, take: &Take, policy: Policy) -> Result<Option<Fit>>;
    /// The few signs nearest to an example, nearest first, each with the chance that it is right.
    fn runners(&self, example: &[u8]) -> Result<Vec<(usize, f32)>>;
    /// How long the median sign takes.
    fn usual_length(&self) -> Duration;
    /// How a sign's example would fare as a query. `None` past its last example.
    fn review(&mut self, sign: usize, example: usize) -> Option<Review>;
    /// How alike two examples are, up to 1.
    fn similarity(&self, a: &[u8], b: &[u8]) -> Result<f32>;
    /// Its calibration.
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
    vocabulary: Box<Vocabulary<E>>,
    rejection: Rejection,
}

fn boxed<E: Example + Send + 'static>(
    rejection: Rejection,
    describe: impl FnMut(&Take) -> Result<E> + 'static,
) -> Result<Box<dyn Matcher>> {
    // A value may pass through the stack, more than once, on its way into a box.
    let roomy = std::thread::Builder::new().stack_size(8 * size_of::<Vocabulary<E>>());
    let vocabulary = roomy.spawn(move || Box::new(Vocabulary::new(rejection)))?.join();
    let vocabulary = vocabulary.ok().context("no memory for the support set")?;
    Ok(Box::new(Taught { describe, vocabulary, rejection }))
}

fn parse<E: Example>(bytes: &[u8]) -> Result<Description<E>> {
    Description::from_bytes(bytes).context(WRONG_SIZE)
}

impl<E, D: FnMut(&Take) -> Result<E>> Taught<E, D> {
    fn description(&mut self, take: &Take, with_opening: bool) -> Result<Description<E>> {
        let opening = with_opening.then(|| (self.describe)(&take.opening())).transpose()?;
        Ok(Description { manner: Manner::of(take), whole: (self.describe)(take)?, opening })
    }
}

impl<E: Example, D: FnMut(&Take) -> Result<E>> Matcher for Taught<E, D> {
    fn describe(&mut self, take: &Take, with_opening: bool) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.description(take, with_opening)?.write(&mut bytes);
        Ok(bytes)
    }

    fn add_sign(&mut self, examples: &[Vec<u8>]) -> Result<()> {
        let examples: Vec<_> = examples.iter().map(|bytes| parse(bytes)).collect::<Result<_>>()?;
        Ok(self.vocabulary.add_sign(&examples)?)
    }

    fn clear(&mut self) {
        self.vocabulary.clear();
    }

    fn classify(&self, example: &[u8], classifier: Classifier) -> Result<Option<Match>> {
        Ok(self.vocabulary.classify(&parse(example)?, classifier))
    }

    fn fit(&mut self, take: &Take, policy: Policy) -> Result<Option<Fit>> {
        let query = self.description(take, false)?;
        Ok(self.vocabulary.fit(&query, policy))
    }

    fn runners(&self, example: &[u8]) -> Result<Vec<(usize, f32)>> {
        Ok(self.vocabulary.runners(&parse(example)?).to_vec())
    }

    fn usual_length(&self) -> Duration {
        self.vocabulary.usual_length()
    }

    fn review(&mut self, sign: usize, example: usize) -> Option<Review> {
        self.vocabulary.review(sign, example)
    }

    fn similarity(&self, a: &[u8], b: &[u8]) -> Result<f32> {
        Ok(parse::<E>(a)?.whole.similarity(&parse(b)?.whole))
    }

    fn rejection(&self) -> Rejection {
        self.rejection
    }
}
