//! The serial protocol: printable lines, each with a number and a CRC.
//!
//! `$NUMBER,KIND[,FIELD...]*CRC` and a newline, both ways. `docs/serial.md` is the specification.

use core::fmt::{self, Display, Write};

use heapless::{String, Vec};

use crate::limits::MAX_GLOSS_BYTES;

/// The longest line, with its newline: a gloss with every byte escaped, and the rest.
pub const MAX_LINE_BYTES: usize = 3 * MAX_GLOSS_BYTES + 48;

const CRC: crc::Crc<u16> = crc::Crc::<u16>::new(&crc::CRC_16_IBM_3740);

/// One line, ready to send.
pub type Line = String<MAX_LINE_BYTES>;

/// Frames a kind and its fields. Fails if they are too long.
pub fn line(number: u16, fields: impl IntoIterator<Item = impl Display>) -> Result<Line, fmt::Error> {
    let mut line = Line::new();
    write!(line, "${number}")?;
    for field in fields {
        line.write_char(',')?;
        write!(Escaping(&mut line), "{field}")?;
    }
    let crc = CRC.checksum(&line.as_bytes()[1..]);
    writeln!(line, "*{crc:04X}")?;
    Ok(line)
}

/// Writes text so that no byte can be taken for part of the framing.
struct Escaping<'a>(&'a mut Line);

impl Write for Escaping<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        text.bytes().try_for_each(|byte| match byte {
            b'$' | b',' | b'*' | b'%' | ..b' ' | 0x7f.. => write!(self.0, "%{byte:02X}"),
            _ => self.0.write_char(byte.into()),
        })
    }
}

/// A line that has arrived whole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Received {
    /// The sender's number for it.
    pub number: u16,
    /// What follows the number, still escaped.
    rest: Line,
}

impl Received {
    /// Its kind and then its fields. One is `None` if it is badly escaped, or is not UTF-8.
    pub fn fields(&self) -> impl Iterator<Item = Option<Line>> {
        self.rest.split(',').map(|field| {
            let mut parts = field.split('%');
            let mut bytes = Vec::from_slice(parts.next()?.as_bytes()).ok()?;
            for part in parts {
                let (digits, plain) = part.split_at_checked(2)?;
                bytes.push(hex(digits)? as u8).ok()?;
                bytes.extend_from_slice(plain.as_bytes()).ok()?;
            }
            String::from_utf8(bytes).ok()
        })
    }
}

fn hex(digits: &str) -> Option<u16> {
    u16::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}

/// Finds the good lines in a stream of bytes. It starts afresh at every `$`, so noise costs no
/// more than the line that it falls in.
#[derive(Default)]
pub struct Reader {
    /// Since the last `$`, unless that line has ended or is too long.
    line: Option<Vec<u8, { MAX_LINE_BYTES - 2 }>>,
}

impl Reader {
    /// Takes the next byte.
    pub fn push(&mut self, byte: u8) -> Option<Received> {
        match byte {
            b'$' => self.line = Some(Vec::new()),
            b'\r' | b'\n' => return Self::check(&self.line.take()?),
            _ => drop(self.line.take_if(|line| line.push(byte).is_err())),
        }
        None
    }

    fn check(line: &[u8]) -> Option<Received> {
        let (body, crc) = str::from_utf8(line).ok()?.split_once('*')?;
        let (number, rest) = body.split_once(',')?;
        let received = Received { number: number.parse().ok()?, rest: rest.try_into().ok()? };
        (crc.len() == 4 && hex(crc)? == CRC.checksum(body.as_bytes())).then_some(received)
    }
}
