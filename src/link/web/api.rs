//! The page's routes. Each hands its work to the store or to the service.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use axum::extract::{Path, State};
use axum::http::header;
use axum::response::IntoResponse;
use axum::response::sse::{self, KeepAlive, Sse};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use tokio::sync::broadcast::Receiver;
use tokio::time::timeout;
use tokio_stream::StreamExt;
use tokio_stream::wrappers::BroadcastStream;

use super::failure::Result;
use super::guard::{EVENTS, IMPORT, guard};
use super::{Site, TIMEOUT, dialogue, page, signs, transfer};
use crate::link::Request;
use crate::link::clip::Clip;
use crate::link::view::PREVIEW_SIDE;

pub type Shared = State<Arc<Site>>;

pub fn router(site: Arc<Site>) -> Router {
    let dialogue = dialogue::PATHS.into_iter().zip(dialogue::routes());
    dialogue
        .fold(Router::new(), |router, (path, route)| router.route(path, route))
        .route("/", get(page::page))
        .route(EVENTS, get(async |site: Shared| follow(site.handle.broadcast.events.subscribe())))
        .route("/watch", get(async |site: Shared| follow(site.handle.broadcast.watch())))
        .route("/preview", get(preview))
        .route("/movement/{id}", get(movement))
        .route("/service", post(ask))
        .route("/store", post(signs::call))
        .route("/export", get(transfer::export))
        .route(&format!("{IMPORT}preview"), post(transfer::preview))
        .route(&format!("{IMPORT}{{merge}}"), post(transfer::import))
        .layer(middleware::from_fn_with_state(site.clone(), guard))
        .with_state(site)
}

/// The clip of a movement that a snapshot names, which is `null` once it has been forgotten.
async fn movement(site: Shared, Path(id): Path<u32>) -> Json<Option<Clip>> {
    Json(site.handle.broadcast.movements.get(id).as_deref().map(Clip::of))
}

/// Server-Sent Events. A client that falls behind loses the oldest.
fn follow(channel: Receiver<String>) -> impl IntoResponse {
    let messages =
        BroadcastStream::new(channel).filter_map(|json| Some(sse::Event::default().data(json.ok()?)));
    let events = tokio_stream::once(sse::Event::default().retry(Duration::from_secs(1))).chain(messages);
    Sse::new(events.map(Ok::<_, Infallible>)).keep_alive(KeepAlive::new().interval(TIMEOUT / 2))
}

/// The next picture that is tracked. Pixels leave the tracker only while one of these waits.
async fn preview(site: Shared) -> Result<impl IntoResponse> {
    let mut pictures =
        BroadcastStream::new(site.handle.broadcast.pictures.subscribe()).filter_map(|picture| picture.ok());
    let picture =
        timeout(TIMEOUT, pictures.next()).await.ok().flatten().context("the camera gives no pictures")?;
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
pub async fn work<T: Send + 'static>(
    site: Shared,
    work: impl FnOnce(&Site) -> anyhow::Result<T> + Send + 'static,
) -> Result<T> {
    Ok(tokio::task::spawn_blocking(move || work(&site)).await??)
}

/// Runs work that may take seconds, one piece at a time. If the caller goes away first, it is never
/// started. Once it has started, it can ask whether the caller is still there.
pub async fn slow_work<T: Send + 'static>(
    site: Shared,
    slow: impl FnOnce(&Site, &dyn Fn() -> bool) -> anyhow::Result<T> + Send + 'static,
) -> Result<T> {
    // This future is dropped when its connection closes.
    let (caller, turn) = (Arc::new(()), site.slow_work.clone().lock_owned().await);
    let waiting = Arc::downgrade(&caller);
    work(site, move |site| {
        let _turn = turn;
        slow(site, &|| waiting.strong_count() > 0)
    })
    .await
}

async fn ask(site: Shared, Json(request): Json<Request>) -> Result<impl IntoResponse> {
    work(site, |site| Ok(site.handle.ask(request)?)).await.map(Json)
}
