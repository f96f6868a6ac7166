//! The routes by which a kiosk's own program leads the dialogue. `docs/dialogue.md` describes them.

use axum::Json;
use axum::body::Bytes;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::{MethodRouter, get, post};
use serde::de::DeserializeOwned;

use super::api::{Shared, work};
use super::failure::Result;
use crate::link::{Request, RequestError, SignName};

/// The paths, which the kiosk's token and its origin may use.
pub const PATHS: [&str; 4] = ["/only", "/spell", "/confirm", "/usage"];

/// The handler of each of [`PATHS`].
pub fn routes() -> [MethodRouter<std::sync::Arc<super::Site>>; 4] {
    [
        route("an array of glosses, or null", |glosses| Request::Only { glosses }),
        route("an array of words, or null", |words| Request::Spell { words }),
        route("a gloss in quotes", |gloss| Request::Confirm { sign: SignName::Gloss(gloss) }),
        get(usage),
    ]
}

async fn usage(site: Shared) -> Result<impl IntoResponse> {
    work(site, |site| Ok(site.handle.ask(Request::Status)?.usage)).await.map(Json)
}

/// The body is JSON whatever its stated type, so that a plain `fetch` or `curl -d` works.
fn route<T: DeserializeOwned + 'static>(
    expected: &'static str,
    request: fn(T) -> Request,
) -> MethodRouter<std::sync::Arc<super::Site>> {
    let ask = async move |site: Shared, body: Bytes| -> Result<StatusCode> {
        let request = serde_json::from_slice(&body).map(request).or(Err(RequestError::BadBody(expected)))?;
        work(site, |site| Ok(site.handle.ask(request)?)).await.map(|_| StatusCode::NO_CONTENT)
    };
    let preflight = async || [(header::ACCESS_CONTROL_ALLOW_HEADERS, "content-type")].into_response();
    post(ask).options(preflight)
}
