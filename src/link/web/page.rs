//! The page itself, as one document that holds its style and its scripts.

use axum::http::header;
use axum::response::{Html, IntoResponse};

use super::failure::Result;
use super::tokens;

macro_rules! files {
    ($($file:literal),+) => { concat!($(include_str!(concat!("../../../page/", $file))),+) };
}
const PAGE: &str = files!("index.html");
const STYLE: &str = files!("style.css");
const SCRIPT: &str = files!(
    "dom.js",
    "wording.js",
    "connection.js",
    "cache.js",
    "actions.js",
    "skeleton.js",
    "review.js",
    "takes.js",
    "stage.js",
    "aim.js",
    "teach.js",
    "alphabet.js",
    "usage.js",
    "signs.js",
    "removed.js",
    "map.js",
    "transfer.js",
    "try.js",
    "health.js",
    "start.js"
);

pub async fn page() -> Result<impl IntoResponse> {
    let nonce = tokens::secret()?;
    let policy = format!(
        "default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; connect-src 'self'; img-src data:; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    );
    let html = PAGE
        .replace("<!-- style -->", &format!("<style nonce=\"{nonce}\">{STYLE}</style>"))
        .replace("<!-- script -->", &format!("<script type=\"module\" nonce=\"{nonce}\">{SCRIPT}</script>"));
    Ok(([(header::CONTENT_SECURITY_POLICY, policy)], Html(html)))
}
