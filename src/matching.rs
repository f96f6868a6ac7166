//! Loads the configured way of comparing signs, and embeds a store's examples with it.

use fewsign_core::vocabulary::{DESCRIPTOR_VERSION, Policy};
use fewsign_core::{Frame, Posture, Sign, dtw};
use fewsign_graphs::sha256;
use fewsign_infer::{Matcher, Method, Model};
use fewsign_store::{EmbeddedSign, Embedder, Embeddings, SignSet};
use serde::Deserialize;

use crate::{Error, MatcherKind, Result, Settings};

/// The built-in encoder, and the starter signs as it embeds them.
#[cfg(feature = "wlasl")]
const BUILT_IN: (&[u8], Option<&str>) =
    (include_bytes!("../models/encoder.onnx"), Some(include_str!("../models/starter.json")));
#[cfg(not(feature = "wlasl"))]
const BUILT_IN: (&[u8], Option<&str>) = (include_bytes!("../models/open.onnx"), None);

/// A thread is worth starting only for this many clips.
const MIN_CLIPS_FOR_A_THREAD: usize = 8;

/// An encoder or dynamic time warping, with the user's choices about matching. Clones share the weights.
#[derive(Clone)]
pub struct Matching {
    method: Method,
    policy: Policy,
    name: String,
    /// What a store's cached embeddings are filed under.
    cache_key: String,
    /// See [`Settings::field_examples`].
    pub(crate) field_examples: u8,
}

impl Matching {
    /// Loads what the settings ask for.
    pub fn load(settings: &Settings) -> Result<Self> {
        settings.check()?;
        let of_encoder = |onnx: &[u8]| {
            let method = Method::Encoder(Model::load(onnx)?);
            method.embedder().map(|_| (method, sha256(onnx)))
        };
        let (method, name) = match (settings.matcher, &settings.encoder) {
            (Some(MatcherKind::Dtw), _) => (Method::Dtw, dtw::NAME.into()),
            (_, Some(path)) => {
                let unusable = |why: String| Error::Encoder(path.clone(), why);
                let onnx = std::fs::read(path).map_err(|error| unusable(error.to_string()))?;
                of_encoder(&onnx).map_err(|error| unusable(error.to_string()))?
            }
            (_, None) => of_encoder(BUILT_IN.0)?,
        };
        let &Settings { classifier, slip, field_examples, .. } = settings;
        let cache_key = format!("{name}/{DESCRIPTOR_VERSION}");
        Ok(Self { method, name, cache_key, policy: Policy { classifier, slip }, field_examples })
    }

    /// The start of the encoder's SHA-256 sum, or `dtw`.
    pub fn encoder_name(&self) -> &str {
        if matches!(self.method, Method::Dtw) { "dtw" } else { &self.name[..12] }
    }

    /// Makes a matcher that knows no signs yet.
    pub fn matcher(&self) -> Result<Box<dyn Matcher>> {
        Ok(self.method.matcher(self.policy)?)
    }

    pub(crate) fn embedder(&self) -> Result<Box<dyn fewsign_infer::Embedder>> {
        Ok(self.method.embedder()?)
    }

    /// Makes what a store needs to embed its examples.
    pub fn embeddings(&self) -> Embeddings {
        Embeddings::new(Box::new(self.clone()))
    }

    /// Reads the built-in ASL signs.
    pub fn starter_signs(&self) -> Result<SignSet> {
        #[derive(Deserialize)]
        struct Starter {
            matcher: String,
            signs: Vec<StarterSign>,
        }
        #[derive(Deserialize)]
        struct StarterSign {
            id: i64,
            gloss: String,
            examples: Vec<Option<Vec<u8>>>,
        }
        let starter = BUILT_IN.1.and_then(|json| serde_json::from_str::<Starter>(json).ok());
        let Starter { matcher, signs } = starter.ok_or(Error::NoStarterSigns)?;
        if matcher != self.name {
            return Err(Error::StarterNeedsShippedEncoder);
        }
        let embedded = |StarterSign { id, gloss, examples }| EmbeddedSign {
            sign: Sign { id, gloss, role: Default::default() },
            examples,
        };
        Ok(SignSet { signs: signs.into_iter().map(embedded).collect(), ..SignSet::default() })
    }

    fn embed_here(
        &self,
        clips: &[&[Frame]],
        posture: &Posture,
    ) -> fewsign_infer::Result<Vec<Option<Vec<u8>>>> {
        let mut embedder = self.method.embedder()?;
        clips
            .iter()
            .map(|clip| posture.with_take(clip, |take| embedder.describe(take, true)).ok().transpose())
            .collect()
    }
}

impl Embedder for Matching {
    fn cache_key(&self) -> &str {
        &self.cache_key
    }

    /// Shares the clips among all the cores.
    fn embed(
        &mut self,
        clips: &[&[Frame]],
        posture: &Posture,
    ) -> fewsign_store::Result<Vec<Option<Vec<u8>>>> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let (this, mut shares) =
            (&*self, clips.chunks(clips.len().div_ceil(cores).max(MIN_CLIPS_FOR_A_THREAD)));
        let embedded = std::thread::scope(|scope| {
            let own = shares.next().unwrap_or_default();
            let spawn = |share| {
                std::thread::Builder::new().spawn_scoped(scope, move || this.embed_here(share, posture))
            };
            let threads: Vec<_> = shares.map(spawn).collect();
            let mut all = this.embed_here(own, posture)?;
            for thread in threads {
                all.extend(
                    thread
                        .ok()
                        .and_then(|thread| thread.join().ok())
                        .ok_or(fewsign_infer::Error::OutOfMemory)??,
                );
            }
            Ok(all)
        });
        embedded.map_err(|error: fewsign_infer::Error| fewsign_store::Error::Embedding(error.to_string()))
    }
}
