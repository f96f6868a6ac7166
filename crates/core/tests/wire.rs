//! Seeded properties of the serial line's framing.

use fastrand::Rng;
use fewsign_core::limits::MAX_GLOSS_BYTES;
use fewsign_core::wire::{MAX_LINE_BYTES, Reader, line};

fn read(bytes: &[u8]) -> Vec<(u16, Vec<Option<String>>)> {
    let mut reader = Reader::default();
    let lines = bytes.iter().filter_map(|&byte| reader.push(byte));
    lines
        .map(|line| (line.number, line.fields().map(|field| field.as_deref().map(String::from)).collect()))
        .collect()
}

fn gloss(rng: &mut Rng) -> String {
    (0..rng.usize(..=MAX_GLOSS_BYTES / 4))
        .map(|_| if rng.bool() { rng.char(..) } else { rng.char(..'0') })
        .collect()
}

#[test]
fn any_gloss_is_one_field_of_one_printable_line_after_any_noise() {
    // The sum is that of Python's binascii.crc_hqx(b"7,SIGN,3,a%2Cb", 0xffff).
    assert_eq!(line(7, ["SIGN", "3", "a,b"]).unwrap(), "$7,SIGN,3,a%2Cb*601B\n");
    let mut rng = Rng::with_seed(0);
    for _ in 0..2000 {
        let (number, gloss) = (rng.u16(..), gloss(&mut rng));
        let line = line(number, ["SIGN", &gloss]).unwrap();
        assert!(line.strip_suffix('\n').unwrap().bytes().all(|byte| (b' '..=b'~').contains(&byte)));
        let mut bytes: Vec<u8> = (0..rng.usize(..2 * MAX_LINE_BYTES)).map(|_| rng.u8(..)).collect();
        bytes.extend(&line.as_bytes()[..rng.usize(..line.len())]);
        bytes.extend(line.bytes());
        assert_eq!(read(&bytes), [(number, vec![Some("SIGN".into()), Some(gloss)])]);
    }
}

#[test]
fn a_flipped_bit_never_changes_what_a_line_says() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..30 {
        let good = line(rng.u16(..), ["TEACH", &gloss(&mut rng)]).unwrap();
        for bit in 0..good.len() * 8 {
            let mut bytes = good.as_bytes().to_vec();
            bytes[bit / 8] ^= 1 << (bit % 8);
            let heard = read(&bytes);
            assert!(heard.is_empty() || heard == read(good.as_bytes()), "{good}");
        }
    }
}

#[test]
fn the_longest_line_fits_and_a_longer_one_is_refused() {
    let gloss = "\n".repeat(MAX_GLOSS_BYTES);
    let longest = line(u16::MAX, ["ITEM", "65535", "4294967295", "8192", "ignore", &gloss]).unwrap();
    assert_eq!(read(longest.as_bytes()).len(), 1);
    assert!(line(0, [&gloss, &gloss]).is_err());
}

#[test]
fn a_bad_escape_spoils_only_its_field() {
    // With Windows line ends, a sum in lower case, and UTF-8 that is not escaped.
    let fields = vec![Some("X".into()), None, None, None, Some("é".into())];
    assert_eq!(read("$1,X,%4,%FF,%+1,é*626e\r\n".as_bytes()), [(1, fields)]);
}
