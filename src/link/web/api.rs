//! The page's routes. Each hands its work to the store or to the service.

use std::convert::Infallible;
use std::io::{Read, Write};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use axum::body::{Body, Bytes};
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::sse::{self, KeepAlive, Sse};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use indicatif::ProgressBar;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::broadcast::Sender;
use tokio::time::timeout;
use tokio_stream::StreamExt;
use tokio_stream::wrappers::BroadcastStream;

use super::guard::{EVENTS, guard};
use super::{PATIENCE, Site, tokens};
use crate::recogniser::Recogniser;
use crate::refusal::name_of;
use crate::service::Request;
use crate::service::view::{Clip, PREVIEW_SIDE};
use crate::store::{Merge, Store};
use crate::{doctor, private, review};

const MAX_CALL_BYTES: usize = 4 << 10;
/// A full store takes about a quarter of this.
const MAX_IMPORT_BYTES: u64 = 1 << 30;
/// Examples are replayed this many at a time.
const EXAMPLES_SHOWN: usize = 12;

macro_rules! page {
    ($($file:literal),+) => { concat!($(include_str!(concat!("../../../page/", $file))),+) };
}
const PAGE: &str = page!("index.html");
const STYLE: &str = page!("style.css");
const SCRIPT: &str = page!(
    "common.js",
    "skeleton.js",
    "aim.js",
    "teach.js",
    "map.js",
    "signs.js",
    "try.js",
    "health.js",
    "start.js"
);

type Shared = State<Arc<Site>>;

/// Any error, as a status and one line of text.
struct Failure(anyhow::Error);

impl<E: Into<anyhow::Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (StatusCode::UNPROCESSABLE_ENTITY, format!("{:#}", self.0)).into_response()
    }
}

type Result<T> = std::result::Result<T, Failure>;

pub fn router(site: Arc<Site>) -> Router {
    Router::new()
        .route("/", get(page))
        .route(EVENTS, get(async |site: Shared| follow(&site.remote.hub.events)))
        .route("/watch", get(async |site: Shared| follow(&site.remote.hub.views)))
        .route("/preview", get(preview))
        .route("/service", post(ask))
        .route("/store", post(call))
        .route("/export", get(export))
        .route("/import/{merge}", post(import))
        .layer(DefaultBodyLimit::max(MAX_CALL_BYTES))
        .layer(middleware::from_fn_with_state(site.clone(), guard))
        .with_state(site)
}

async fn page() -> Result<impl IntoResponse> {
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

/// Server-Sent Events. A client that falls behind loses the oldest.
fn follow(channel: &Sender<String>) -> impl IntoResponse + use<> {
    let messages = BroadcastStream::new(channel.subscribe())
        .filter_map(|json| Some(sse::Event::default().data(json.ok()?)));
    let events = tokio_stream::once(sse::Event::default().retry(Duration::from_secs(1))).chain(messages);
    Sse::new(events.map(Ok::<_, Infallible>)).keep_alive(KeepAlive::new().interval(PATIENCE / 2))
}

/// The next picture that is tracked. Pixels leave the tracker only while one of these waits.
async fn preview(site: Shared) -> Result<impl IntoResponse> {
    let mut pictures =
        BroadcastStream::new(site.remote.hub.pictures.subscribe()).filter_map(|picture| picture.ok());
    let picture =
        timeout(PATIENCE, pictures.next()).await.ok().flatten().context("the camera gives no pictures")?;
    let (rgb, mut jpeg): (Vec<u8>, _) =
        (picture.iter().map(|value| value.cast_unsigned() ^ 0x80).collect(), Vec::new());
    jpeg_encoder::Encoder::new(&mut jpeg, 75).encode(
        &rgb,
        PREVIEW_SIDE as u16,
        PREVIEW_SIDE as u16,
        jpeg_encoder::ColorType::Rgb,
    )?;
    Ok(([(header::CONTENT_TYPE, "image/jpeg")], jpeg))
}

/// Runs work that waits for the disk or the service, off the thread that serves.
async fn work<T: Send + 'static>(
    site: Shared,
    work: impl FnOnce(&Site) -> anyhow::Result<T> + Send + 'static,
) -> Result<T> {
    Ok(tokio::task::spawn_blocking(move || work(&site)).await??)
}

async fn ask(site: Shared, Json(request): Json<Request>) -> Result<impl IntoResponse> {
    work(site, |site| site.remote.ask(request)).await.map(Json)
}

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
enum Call {
    List,
    Check,
    Doctor,
    Examples { gloss: String, first: usize },
    Rename { gloss: String, to: String },
    Remove { gloss: String },
    DropExample { sign: i64, example: i64 },
    Restore { gloss: String, entry: i64 },
    Slip { slip: Option<f32> },
}

async fn call(site: Shared, Json(call): Json<Call>) -> Result<Json<Value>> {
    work(site, |site| carry_out(site, call)).await.map(Json)
}

fn carry_out(Site { config, remote, store, .. }: &Site, call: Call) -> anyhow::Result<Value> {
    match call {
        Call::List => {
            return match store.list() {
                Err(error) if name_of(&error) == "no_store" => Ok(json!({ "signs": [], "removed": [] })),
                signs => Ok(json!({ "signs": signs?, "removed": store.removed()? })),
            };
        }
        Call::Check => {
            return Ok(json!(review::check(&mut Recogniser::of(store, config)?, ProgressBar::hidden())));
        }
        Call::Doctor => {
            return Ok(json!(doctor::examine(config, store, Ok(Some(&remote.ask(Request::Status)?)))));
        }
        Call::Examples { gloss, first } => {
            let examples = store.examples(&gloss, first, EXAMPLES_SHOWN)?;
            return Ok(examples
                .iter()
                .map(|(id, frames)| json!({ "id": id, "clip": Clip::of(frames) }))
                .collect());
        }
        Call::Rename { gloss, to } => drop(store.rename(&gloss, &to)?),
        Call::Remove { gloss } => drop(store.remove(&[gloss])?),
        Call::DropExample { sign, example } => store.drop_examples(sign, &[example])?,
        Call::Restore { gloss, entry } => {
            drop(store.restore(&gloss, Some(entry), &mut Recogniser::new(config)?)?)
        }
        Call::Slip { slip } => store.set_slip(slip)?,
    }
    Ok(json!(remote.ask(Request::Refresh)?))
}

/// Beside the store, because a temporary folder may be in RAM.
fn scratch(store: &Store) -> anyhow::Result<tempfile::NamedTempFile> {
    let beside = private::create_folder_of(&store.path).and_then(|()| private::draft(&store.path));
    beside
        .or_else(|_| tempfile::NamedTempFile::new())
        .context("there is nowhere to put the file: free some space")
}

async fn export(site: Shared) -> Result<impl IntoResponse> {
    let mut file = work(site, |site| {
        let scratch = scratch(&site.store)?;
        site.store.export(scratch.path())?;
        Ok(scratch.into_file())
    })
    .await?;
    let headers = [
        (header::CONTENT_TYPE, "application/vnd.sqlite3".into()),
        (header::CONTENT_LENGTH, file.metadata()?.len().to_string()),
    ];
    let pieces = std::iter::from_fn(move || {
        let mut piece = Vec::new();
        let read = (&mut file).take(64 << 10).read_to_end(&mut piece);
        read.map(|count| (count > 0).then(|| Bytes::from(piece))).transpose()
    });
    Ok((headers, Body::from_stream(tokio_stream::iter(pieces))))
}

async fn import(site: Shared, Path(merge): Path<Merge>, headers: HeaderMap, body: Body) -> Result<Response> {
    let length =
        headers.get(header::CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse::<u64>().ok());
    // A body is never longer than it says, unless it comes in chunks.
    let Some(length) = length
        .filter(|&length| length <= MAX_IMPORT_BYTES && !headers.contains_key(header::TRANSFER_ENCODING))
    else {
        return Ok((StatusCode::PAYLOAD_TOO_LARGE, "an import needs a Content-Length of 1 GB or less")
            .into_response());
    };
    let mut file = work(site.clone(), move |site| {
        ensure!(
            site.store.free_space().is_none_or(|free| free > 2 * length),
            "the disk has no room for it: free some space"
        );
        scratch(&site.store)
    })
    .await?;
    let mut pieces = body.into_data_stream();
    while let Some(piece) =
        timeout(PATIENCE, pieces.next()).await.map_err(|_| anyhow!("the upload has stalled"))?
    {
        file.write_all(&piece?)?;
    }
    let imported = work(site, move |site| {
        let imported = site.store.import(file.path(), merge, &mut Recogniser::new(&site.config)?);
        let imported = imported.map_err(|error| {
            anyhow!("{}", format!("{error:#}").replace(&file.path().display().to_string(), "the file"))
        })?;
        site.remote.ask(Request::Refresh).map(|_| imported)
    });
    Ok(Json(imported.await?).into_response())
}
