//! `points.npz`: one NumPy array in a zip file.

use std::fs::File;
use std::io::{BufReader, Read, Seek, Write};
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use byteorder::{ByteOrder, LittleEndian};
use fewsign_core::Point;
use fewsign_core::landmarks::POINTS;
use npyz::WriterBuilder;

const ARRAY: &str = "points.npy";
/// Three days at 30 frames a second.
const MAX_ROWS: u64 = 8_000_000;

/// The array as it is stored. Rows are decoded when they are asked for.
pub struct Points {
    bytes: Vec<u8>,
    decode: fn(&[u8]) -> f32,
    /// In bytes, between frames, points and axes.
    strides: [usize; 3],
    pub len: usize,
}

impl Points {
    pub fn read(path: &Path) -> Result<Self> {
        const DAMAGED: &str = "it is cut short or is not a NumPy .npz file, so copy or extract it again";
        let mut archive = zip::ZipArchive::new(BufReader::new(File::open(path)?)).context(DAMAGED)?;
        let Ok(mut array) = archive.by_name(ARRAY) else {
            bail!("it has no array named `points`: save it with numpy.savez(file, points=...)")
        };
        let header = npyz::NpyHeader::from_reader(&mut array).context(DAMAGED)?;
        let len = match *header.shape() {
            [len, points, 2] if points == POINTS as u64 => len,
            ref shape => bail!("its array is shaped {shape:?}: it must be [frames, {POINTS}, 2]"),
        };
        ensure!(len <= MAX_ROWS, "it has {len} frames and the limit is {MAX_ROWS}: split the corpus");
        let (size, decode): (usize, fn(&[u8]) -> f32) = match header.dtype().descr().as_str() {
            "'<f2'" => (2, |bytes| half::f16::from_bits(LittleEndian::read_u16(bytes)).to_f32()),
            "'<f4'" => (4, LittleEndian::read_f32),
            "'<f8'" => (8, |bytes| LittleEndian::read_f64(bytes) as f32),
            other => bail!("its numbers are of type {other}: save them as float32"),
        };
        let (mut bytes, wanted) = (Vec::new(), header.len() * size as u64);
        // One byte more reaches the end of the entry, which is where its checksum is compared.
        array.take(wanted + 1).read_to_end(&mut bytes).context(DAMAGED)?;
        ensure!(bytes.len() as u64 == wanted, DAMAGED);
        let strides = std::array::from_fn(|axis| header.strides()[axis] as usize * size);
        Ok(Self { bytes, decode, strides, len: len as usize })
    }

    pub fn rows(&self, range: Range<usize>) -> Vec<[Point; POINTS]> {
        let [row_stride, point_stride, axis_stride] = self.strides;
        let point =
            |at: usize| Point::from_fn(|axis, _| (self.decode)(&self.bytes[at + axis * axis_stride..]));
        range.map(|row| std::array::from_fn(|i| point(row * row_stride + i * point_stride))).collect()
    }
}

/// Writes `len` rows of little-endian float32, which `values` supplies.
pub fn write(file: impl Write + Seek, len: usize, values: &mut impl Read) -> Result<()> {
    let mut archive = zip::ZipWriter::new(file);
    archive.start_file(ARRAY, zip::write::SimpleFileOptions::default().large_file(true))?;
    let header = npyz::WriteOptions::new_header_only().dtype(<f32 as npyz::AutoSerialize>::default_dtype());
    header.shape(&[len as u64, POINTS as u64, 2]).writer(&mut archive).write_header_only()?;
    std::io::copy(values, &mut archive)?;
    Ok(archive.finish()?.flush()?)
}
