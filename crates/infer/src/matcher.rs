//! An encoder or dynamic time warping, with its taught signs, behind one interface.
//!
//! The two keep different kinds of example. So that their users need not be generic, a take's
//! descriptor crosses this interface as bytes, which is also how a store keeps it.

use std::time::Duration;

use fewsign_core::classifier::Classifier;
use fewsign_core::dtw::{self, Template};
use fewsign_core::motion::Motion;
use fewsign_core::rejection::Rejection;
use fewsign_core::review::Findings;
use fewsign_core::spotter::Scorer;
use fewsign_core::support::Nearest;
use fewsign_core::vocabulary::{Descriptor, Match, NBest, Policy, Vocabulary};
use fewsign_core::{Articulation, Embedding, Example, Take};

use crate::{Encoder, Error, Model, Result};

/// A way of comparing signs. Clones share an encoder's weights.
#[derive(Clone)]
pub enum Method {
    /// The cosine between this encoder's embeddings.
    Encoder(Model),
    /// Dynamic time warping, which has no learned weights.
    Dtw,
}

impl Method {
    /// Makes an embedder, which is light enough to have one on each thread.
    pub fn embedder(&self) -> Result<Box<dyn Embedder>> {
        Ok(match self {
            Self::Encoder(model) => Box::new(Encoder::new(model)?),
            Self::Dtw => Box::new(Dtw),
        })
    }

    /// Makes a matcher that knows no signs yet.
    pub fn matcher(&self, policy: Policy) -> Result<Box<dyn Matcher>> {
        match self {
            Self::Encoder(model) => boxed(Encoder::new(model)?, policy),
            Self::Dtw => boxed(Dtw, policy),
        }
    }
}

/// Turns takes into descriptors.
pub trait Embedder: Send {
    /// Makes the descriptor of a take. `with_opening` costs twice as much, and lets a matcher tell when
    /// a movement is only the start of this sign.
    fn describe(&mut self, take: &Take, with_opening: bool) -> Result<Vec<u8>>;
    /// Embeds a moment of fingerspelling. Returns `None` if there is no encoder that can.
    fn embed_motion(&mut self, motion: &Motion) -> Result<Option<Embedding>>;
}

/// Compares movements with the signs that it has been taught. Signs are counted from 0, in the order
/// in which they are added.
pub trait Matcher: Embedder + Scorer<Error = Error> {
    /// Teaches a sign from its examples' descriptors. See [`Vocabulary::add_sign`].
    fn add_sign(&mut self, examples: &[Vec<u8>], checked: usize) -> Result<()>;
    /// Checks the threshold against the signs, once they are all added. See [`Vocabulary::calibrate`].
    fn calibrate(&mut self, is_typical: &dyn Fn(usize) -> bool);
    /// Forgets every sign.
    fn clear(&mut self);
    /// Says which signs are on the menu, until they are cleared.
    fn set_menu(&mut self, is_listed: &dyn Fn(usize) -> bool);
    /// The user's choices about matching.
    fn policy(&self) -> Policy;
    /// Changes those choices.
    fn set_policy(&mut self, policy: Policy);
    /// Finds the taught sign that a descriptor is taken for. Returns `None` if none is taught.
    fn classify(&self, query: &[u8], classifier: Classifier) -> Result<Option<Nearest>>;
    /// See [`Vocabulary::nearest_example`].
    fn nearest_example(&self, query: &[u8]) -> Result<Option<(usize, usize, f32)>>;
    /// Tests each of a sign's first `examples` against the rest of the vocabulary.
    fn review(&mut self, sign: usize, examples: usize) -> Findings;
    /// How similar two descriptors are, up to 1.
    fn similarity(&self, a: &[u8], b: &[u8]) -> Result<f32>;
    /// The matcher's calibration.
    fn rejection(&self) -> Rejection;
}

/// What the encoder and dynamic time warping each supply.
trait Embed: Send + 'static {
    type Example: Example + Send;

    fn embed(&mut self, take: &Take) -> Result<Self::Example>;

    fn rejection(&self) -> Rejection;

    fn encoder(&mut self) -> Option<&mut Encoder> {
        None
    }

    fn descriptor(&mut self, take: &Take, with_opening: bool) -> Result<Descriptor<Self::Example>> {
        let opening = with_opening.then(|| self.embed(&take.opening())).transpose()?;
        Ok(Descriptor { articulation: Articulation::of(take), whole: self.embed(take)?, opening })
    }
}

impl Embed for Encoder {
    type Example = Embedding;

    fn embed(&mut self, take: &Take) -> Result<Self::Example> {
        Encoder::embed(self, take)
    }

    fn rejection(&self) -> Rejection {
        self.info().rejection
    }

    fn encoder(&mut self) -> Option<&mut Encoder> {
        Some(self)
    }
}

struct Dtw;

impl Embed for Dtw {
    type Example = Template;

    fn embed(&mut self, take: &Take) -> Result<Template> {
        Ok(Template::new(take))
    }

    fn rejection(&self) -> Rejection {
        dtw::REJECTION
    }
}

impl<M: Embed> Embedder for M {
    fn describe(&mut self, take: &Take, with_opening: bool) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.descriptor(take, with_opening)?.write(&mut bytes);
        Ok(bytes)
    }

    fn embed_motion(&mut self, motion: &Motion) -> Result<Option<Embedding>> {
        self.encoder().map_or(Ok(None), |encoder| encoder.embed_motion(motion))
    }
}

struct Taught<M: Embed> {
    method: M,
    vocabulary: Box<Vocabulary<M::Example>>,
    policy: Policy,
}

fn boxed<M: Embed>(method: M, policy: Policy) -> Result<Box<dyn Matcher>> {
    // A value may pass through the stack, more than once, on its way into a box.
    let roomy = std::thread::Builder::new().stack_size(8 * size_of::<Vocabulary<M::Example>>());
    let rejection = method.rejection();
    let thread = roomy.spawn(move || Box::new(Vocabulary::new(rejection))).ok();
    let vocabulary = thread.and_then(|thread| thread.join().ok()).ok_or(Error::OutOfMemory)?;
    Ok(Box::new(Taught { method, vocabulary, policy }))
}

fn parse<E: Example>(bytes: &[u8]) -> Result<Descriptor<E>> {
    Descriptor::from_bytes(bytes).ok_or(Error::BadDescriptor)
}

impl<M: Embed> Embedder for Taught<M> {
    fn describe(&mut self, take: &Take, with_opening: bool) -> Result<Vec<u8>> {
        self.method.describe(take, with_opening)
    }

    fn embed_motion(&mut self, motion: &Motion) -> Result<Option<Embedding>> {
        self.method.embed_motion(motion)
    }
}

impl<M: Embed> Scorer for Taught<M> {
    type Error = Error;

    fn best_match(&mut self, take: &Take) -> Result<Option<Match>> {
        let query = self.method.descriptor(take, false)?;
        Ok(self.vocabulary.best_match(&query, self.policy))
    }

    fn usual_length(&self) -> Duration {
        self.vocabulary.usual_length()
    }

    fn n_best(&mut self, take: &Take) -> Result<NBest> {
        Ok(self.vocabulary.n_best(&self.method.descriptor(take, false)?))
    }

    fn is_listed(&self, sign: usize) -> bool {
        self.vocabulary.is_listed(sign)
    }

    fn embed(&mut self, motion: &Motion) -> Result<Option<Embedding>> {
        self.embed_motion(motion)
    }
}

impl<M: Embed> Matcher for Taught<M> {
    fn add_sign(&mut self, examples: &[Vec<u8>], checked: usize) -> Result<()> {
        let examples: Vec<_> = examples.iter().map(|bytes| parse(bytes)).collect::<Result<_>>()?;
        Ok(self.vocabulary.add_sign(&examples, checked)?)
    }

    fn calibrate(&mut self, is_typical: &dyn Fn(usize) -> bool) {
        self.vocabulary.calibrate(is_typical);
    }

    fn clear(&mut self) {
        self.vocabulary.clear();
    }

    fn set_menu(&mut self, is_listed: &dyn Fn(usize) -> bool) {
        self.vocabulary.set_menu(is_listed);
    }

    fn policy(&self) -> Policy {
        self.policy
    }

    fn set_policy(&mut self, policy: Policy) {
        self.policy = policy;
    }

    fn classify(&self, query: &[u8], classifier: Classifier) -> Result<Option<Nearest>> {
        Ok(self.vocabulary.classify(&parse(query)?, classifier))
    }

    fn nearest_example(&self, query: &[u8]) -> Result<Option<(usize, usize, f32)>> {
        Ok(self.vocabulary.nearest_example(&parse(query)?))
    }

    fn review(&mut self, sign: usize, examples: usize) -> Findings {
        let mut reviews = self.vocabulary.review(sign);
        reviews.truncate(examples);
        Findings::new(&reviews, &self.method.rejection(), self.policy.slip)
    }

    fn similarity(&self, a: &[u8], b: &[u8]) -> Result<f32> {
        Ok(parse::<M::Example>(a)?.whole.similarity(&parse(b)?.whole))
    }

    fn rejection(&self) -> Rejection {
        self.method.rejection()
    }
}
