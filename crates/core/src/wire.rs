//! The serial protocol: printable lines, each with a sequence number and a CRC.
//!
//! `$SEQUENCE,KIND[,FIELD...]*CRC` and a newline. `docs/serial.md` is the specification.

use core::fmt::{self, Write};

use crate::limits::MAX_GLOSS_BYTES;

/// The longest line, with its newline: a gloss with every byte escaped, and the rest.
pub const MAX_LINE_BYTES: usize = 3 * MAX_GLOSS_BYTES + 48;

const CRC: crc::Crc<u16> = crc::Crc::<u16>::new(&crc::CRC_16_IBM_3740);

/// One line, ready to send.
pub type Line = heapless::String<MAX_LINE_BYTES>;

/// What the device can say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Message<'a> {
    /// The service has started.
    Start,
    /// A taught sign was recognised.
    Sign {
        /// The sign's number in the store.
        id: i64,
        /// Its name.
        gloss: &'a str,
    },
    /// Something was signed, and it is not a taught sign.
    Unknown,
    /// A signer has come into view.
    Arrived,
    /// The signer has gone.
    Left,
    /// How the signer is placed in the picture.
    Hint(&'a str),
    /// No sign will be reported until [`Message::Resumed`].
    Paused,
    /// Signs are reported again.
    Resumed,
    /// Something keeps the service from recognising.
    Fault(&'a str),
}

impl Message<'_> {
    /// Fails if its text is longer than a gloss may be.
    pub fn to_line(self, sequence: u16) -> Result<Line, fmt::Error> {
        let mut line = Line::new();
        write!(line, "${sequence},")?;
        match self {
            Message::Start => write!(line, "START"),
            Message::Sign { id, gloss } => write!(line, "SIGN,{id},{}", Escaped(gloss)),
            Message::Unknown => write!(line, "UNKNOWN"),
            Message::Arrived => write!(line, "ARRIVED"),
            Message::Left => write!(line, "LEFT"),
            Message::Hint(name) => write!(line, "HINT,{}", Escaped(name)),
            Message::Paused => write!(line, "PAUSED"),
            Message::Resumed => write!(line, "RESUMED"),
            Message::Fault(name) => write!(line, "FAULT,{}", Escaped(name)),
        }?;
        let crc = CRC.checksum(&line.as_bytes()[1..]);
        writeln!(line, "*{crc:04X}")?;
        Ok(line)
    }
}

/// Text in which no byte can be taken for part of the framing.
struct Escaped<'a>(&'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.bytes().try_for_each(|byte| match byte {
            b'$' | b',' | b'*' | b'%' | ..b' ' | 0x7f.. => write!(f, "%{byte:02X}"),
            _ => f.write_char(byte.into()),
        })
    }
}
