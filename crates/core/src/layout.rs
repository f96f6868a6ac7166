use crate::Take;
use crate::features::{PER_HAND, features};
use crate::motion::{Motion, STEPS};
use crate::skeleton::{self, Skeletons};

/// The kinds of input that an encoder can read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Shape, place and movement of each hand: see [`crate::features`].
    Hands,
    /// All 75 points, with the sign stretched to a fixed number of steps.
    Landmarks,
    /// All 75 points at a fixed rate, cut short or padded.
    UnstretchedLandmarks,
    /// SPOTER's 54 joints.
    Spoter,
}

impl Layout {
    /// Every layout.
    pub const ALL: [Self; 4] = [Self::Hands, Self::Landmarks, Self::UnstretchedLandmarks, Self::Spoter];

    /// Its name in recipes and in an encoder's metadata. Any change to its numbers needs a new one.
    pub fn name(self) -> &'static str {
        match self {
            Self::Hands => "hands-1",
            Self::Landmarks => "landmarks-1",
            Self::UnstretchedLandmarks => "unstretched-landmarks-1",
            Self::Spoter => "spoter-1",
        }
    }

    /// The inverse of [`Self::name`].
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|layout| layout.name() == name)
    }

    /// The input's dimensions: the steps, the rows in a step, and the numbers in a row.
    pub fn shape(self) -> [usize; 3] {
        match self {
            Self::Hands => [STEPS, 2, PER_HAND],
            Self::Landmarks | Self::UnstretchedLandmarks => [skeleton::STEPS, 1, skeleton::FLAT_LEN],
            Self::Spoter => [skeleton::STEPS, 1, skeleton::SPOTER_LEN],
        }
    }

    /// Calls `read` with the input of [`Self::Hands`] for each view of a motion.
    pub fn for_each_view_of_hands<E>(
        motion: &Motion,
        mut read: impl FnMut(&[f32]) -> Result<(), E>,
    ) -> Result<(), E> {
        motion.views().try_for_each(|view| read(features(&view).as_flattened().as_flattened()))
    }

    /// Calls `read` with the input for each view of a sign. An embedding is their mean.
    pub fn for_each_view<E>(
        self,
        take: &Take,
        mut read: impl FnMut(&[f32]) -> Result<(), E>,
    ) -> Result<(), E> {
        match self {
            Self::Hands => Self::for_each_view_of_hands(&take.motion(), read),
            Self::Landmarks => read(Skeletons::stretched(take).flat().as_flattened()),
            Self::UnstretchedLandmarks => read(Skeletons::unstretched(take).flat().as_flattened()),
            Self::Spoter => read(Skeletons::stretched(take).spoter().as_flattened()),
        }
    }
}
