//! A table of results, as Markdown or as HTML.

use std::fmt;

use html_escape::encode_text;

/// The first row is the header.
pub struct Table(pub Vec<Vec<String>>);

impl Table {
    pub fn new<T: ToString>(header: impl IntoIterator<Item = T>) -> Self {
        Self(vec![header.into_iter().map(|cell| cell.to_string()).collect()])
    }

    pub fn to_html(&self) -> String {
        let row = |(index, cells): (usize, &Vec<String>)| {
            let tag = if index == 0 { "th" } else { "td" };
            let cells: Vec<String> =
                cells.iter().map(|cell| format!("<{tag}>{}</{tag}>", encode_text(cell))).collect();
            format!("<tr>{}</tr>", cells.concat())
        };
        format!("<table>{}</table>", self.0.iter().enumerate().map(row).collect::<String>())
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, cells) in self.0.iter().enumerate() {
            writeln!(
                f,
                "| {} |",
                cells.iter().map(|cell| cell.replace('|', "\\|")).collect::<Vec<_>>().join(" | ")
            )?;
            if index == 0 {
                writeln!(f, "{}|", "|---".repeat(cells.len()))?;
            }
        }
        Ok(())
    }
}
