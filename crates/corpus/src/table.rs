//! `clips.csv`, as people and spreadsheets save it.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use csv::StringRecord;

const MAX_BYTES: u64 = 64 << 20;
const SEPARATORS: [u8; 4] = *b",;\t|";
/// A title or notes may take up this many rows above the header.
const MAX_ROWS_ABOVE_HEADER: usize = 20;

pub struct Table {
    header: Vec<String>,
    /// Each with its line number.
    records: Vec<(u64, StringRecord)>,
}

impl Table {
    pub fn read(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= MAX_BYTES, "it is over {} MB: split the corpus", MAX_BYTES >> 20);
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        ensure!(!malformed, "it is not UTF-8 text: save it as \"CSV UTF-8\"");
        Self::parse(&text)
    }

    /// The header is the first row with a `clip` column among others, whatever separates them.
    fn parse(text: &str) -> Result<Self> {
        let name = |cell: &str| cell.trim().to_lowercase();
        let is_header = |record: &StringRecord| {
            record.iter().filter(|cell| !cell.is_empty()).count() > 1
                && record.iter().any(|c| name(c) == "clip")
        };
        for separator in SEPARATORS {
            let mut builder = csv::ReaderBuilder::new();
            let reader = builder.delimiter(separator).has_headers(false).flexible(true);
            let mut records = reader.from_reader(text.as_bytes()).into_records().flatten();
            let Some(header) = records.by_ref().take(MAX_ROWS_ABOVE_HEADER + 1).find(is_header) else {
                continue;
            };
            let records: Vec<_> = records
                .filter(|record| record.iter().any(|cell| !cell.trim().is_empty()))
                .map(|record| (record.position().map_or(0, csv::Position::line), record))
                .collect();
            for (line, record) in &records {
                ensure!(
                    record.iter().skip(header.len()).all(|cell| cell.trim().is_empty()),
                    "line {line} has more cells than the header: put quotes around text that holds a {:?}",
                    char::from(separator)
                );
            }
            return Ok(Self { header: header.iter().map(name).collect(), records });
        }
        bail!("it has no header row with a `clip` column: start it with `clip,gloss,signer,file`")
    }

    pub fn has(&self, column: &str) -> bool {
        self.header.iter().any(|name| name == column)
    }

    /// Reads each row, and names the line of the first that fails.
    pub fn rows<T>(&self, read: impl Fn(&Row) -> Result<T>) -> Result<Vec<T>> {
        let read = |(line, record): &(u64, StringRecord)| {
            read(&Row { header: &self.header, record }).with_context(|| format!("line {line}"))
        };
        self.records.iter().map(read).collect()
    }
}

pub struct Row<'a> {
    header: &'a [String],
    record: &'a StringRecord,
}

impl Row<'_> {
    /// The cell without the spaces around it. Empty if there is no such column.
    pub fn text(&self, column: &str) -> Result<&str> {
        let cells = self.header.iter().zip(self.record).filter(|(name, _)| *name == column);
        let mut cells = cells.map(|(_, cell)| cell.trim());
        let first = cells.next().unwrap_or_default();
        ensure!(cells.all(|cell| cell == first), "two columns are named `{column}`: remove one");
        Ok(first)
    }

    /// A number, with a decimal point or a decimal comma.
    pub fn number(&self, column: &str) -> Result<f64> {
        let text = self.text(column)?;
        let number = text.replace(',', ".").parse();
        number.ok().with_context(|| format!("`{column}` is {text:?}: write a plain number there"))
    }

    /// A whole number. `1.000` and `1,000` are refused, because each may mean 1 or 1000.
    pub fn count(&self, column: &str) -> Result<u32> {
        let text = self.text(column)?;
        let digits = [".0", ",0", ".00", ",00"].iter().find_map(|end| text.strip_suffix(end));
        digits.unwrap_or(text).parse().ok().with_context(|| {
            format!("`{column}` is {text:?}: write a whole number there, with no separators")
        })
    }
}
