//! The fixed words that events and replies carry, so that a program need not read their messages.

use crate::named_enum;

named_enum! {
    /// Something that is wrong with the device. It stands until it is cleared.
    pub enum Fault {
        /// The camera is missing or has failed.
        Camera = "camera",
        /// The picture is blank.
        Covered = "covered",
        /// The picture does not change at all.
        Frozen = "frozen",
        /// No word has been taught.
        NoSigns = "no_signs",
        /// The serial port does not work.
        Serial = "serial",
        /// The store, or a part of it, cannot be read or written.
        Store = "store",
    }
}

named_enum! {
    /// What the signer or the installer could do to be understood better.
    #[derive(Default)]
    pub enum Hint {
        /// Nothing is amiss.
        #[default]
        Ok = "ok",
        /// The signer fills the picture.
        TooNear = "too_near",
        /// The signer is too small in the picture.
        TooFar = "too_far",
        /// The signer's head or chest is outside the picture.
        CutOff = "cut_off",
        /// The picture is too dark.
        TooDark = "too_dark",
        /// The picture is on its side or upside down.
        Rotated = "rotated",
    }
}

named_enum! {
    /// Something to know about a sign that has just been taught.
    pub enum Advice {
        /// One of its takes disagrees with the others.
        Odd = "odd",
        /// It is too like another sign.
        Alike = "alike",
        /// It is the mirror image of another sign.
        Mirror = "mirror",
        /// Its gloss was typed another way before, and the takes have joined that sign.
        Spelling = "spelling",
    }
}

named_enum! {
    /// Why a movement was reported as unknown.
    #[derive(Default)]
    pub enum UnknownReason {
        /// It is not near enough to any sign or word.
        #[default]
        UnlikeAnything = "unlike_anything",
        /// It is about as near to one sign or word as to another.
        BetweenSigns = "between_signs",
        /// The hands could not be seen for part of it.
        HandsLost = "hands_lost",
        /// It was much shorter than the sign that it is nearest to.
        TooShort = "too_short",
        /// It was a taught sign that is not on the menu, or a word of a list that has been replaced.
        OffMenu = "off_menu",
    }
}

named_enum! {
    /// Why a command or a take was refused, or why teaching was abandoned.
    pub enum Reason {
        /// The config does not allow changes.
        Forbidden = "forbidden",
        /// There is no such command.
        UnknownCommand = "unknown_command",
        /// A field of the command is missing or cannot be read.
        BadField = "bad_field",
        /// The gloss is empty, too long or ambiguous.
        BadGloss = "bad_gloss",
        /// There is no such sign.
        NoSuchSign = "no_such_sign",
        /// There is nothing to cancel, drop or undo.
        Nothing = "nothing",
        /// The gloss or the id belongs to another sign.
        Taken = "taken",
        /// A sign is being taught, or another program holds the store.
        Busy = "busy",
        /// The camera has failed.
        Camera = "camera",
        /// The store holds as many signs or examples as it can.
        Full = "full",
        /// The disk is full.
        DiskFull = "disk_full",
        /// The disk is failing, or cannot be reached.
        Disk = "disk",
        /// The store may not be written.
        ReadOnly = "read_only",
        /// The store is in RAM, so a change would vanish at the next boot.
        Volatile = "volatile",
        /// There is no store.
        NoStore = "no_store",
        /// The store is damaged.
        Damaged = "damaged",
        /// A newer release wrote the store.
        Newer = "newer",
        /// The hands were lost during the take.
        Lost = "lost",
        /// The take was too long.
        Long = "long",
        /// The signer left during teaching.
        Left = "left",
        /// Teaching was cancelled.
        Cancelled = "cancelled",
        /// No take came in time.
        Timeout = "timeout",
        /// Anything else.
        Failed = "failed",
    }
}

/// What a session is doing, or the fault that keeps it from that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Condition {
    /// It reports signs.
    Ready,
    /// It reports no signs until it is resumed.
    Paused,
    /// It is recording or storing a sign.
    Teaching,
    /// A fault stands.
    #[serde(untagged)]
    Fault(Fault),
}

impl core::fmt::Display for Condition {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.write_str(match self {
            Self::Ready => "ready",
            Self::Paused => "paused",
            Self::Teaching => "teaching",
            Self::Fault(fault) => fault.name(),
        })
    }
}
