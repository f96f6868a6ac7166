//! What every request must get past: its Host, its Origin and its token, and a limit on its body.

use std::net::IpAddr;
use std::sync::Arc;

use axum::Extension;
use axum::body::{Body, HttpBody, to_bytes};
use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use constant_time_eq::constant_time_eq;

use tokio::time::timeout;

use super::connections::InService;
use super::{Site, TIMEOUT, dialogue};

/// The paths that start with this read their own, large, bodies.
pub const IMPORT: &str = "/import/";
const MAX_BODY_BYTES: usize = 4 << 10;

/// The one path that is open to the read-only token. Other origins may use it, and the paths of the dialogue.
pub const EVENTS: &str = "/events";

/// The address of ours that a connection came to.
#[derive(Clone, Copy)]
pub struct Reached(pub IpAddr);

pub async fn guard(
    State(site): State<Arc<Site>>,
    Extension(reached): Extension<Reached>,
    Extension(in_service): Extension<InService>,
    request: Request,
    next: Next,
) -> Response {
    in_service.set(false);
    let checked = check(&site, reached, &request);
    let mut response = match async { Ok((checked?, receive(request, &in_service).await?)) }.await {
        Ok((origin, request)) => {
            let mut response = next.run(request).await;
            // A stream of events or a download goes on after this. Any other connection is idle again.
            in_service.set(response.body().size_hint().exact().is_none());
            response.headers_mut().extend(origin.map(|origin| (header::ACCESS_CONTROL_ALLOW_ORIGIN, origin)));
            response
        }
        // A stranger does not get to keep a connection.
        Err((status, why)) => (status, [(header::CONNECTION, "close")], why).into_response(),
    };
    let always = [
        (header::CACHE_CONTROL, "no-store"),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    response.headers_mut().extend(always.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

/// Waits for the whole of a small body, after which the connection is no longer waiting for its client.
async fn receive(request: Request, in_service: &InService) -> Result<Request, (StatusCode, &'static str)> {
    if request.uri().path().starts_with(IMPORT) {
        return Ok(request);
    }
    let (limit, too_large) = match dialogue::PATHS.contains(&request.uri().path()) {
        true => (fewsign::MAX_LIST_BYTES, "A list may be 2 MB at most."),
        false => (MAX_BODY_BYTES, "A request's body may be 4 kB at most."),
    };
    let (head, body) = request.into_parts();
    let body = timeout(TIMEOUT, to_bytes(body, limit)).await;
    let body = body.or(Err((StatusCode::REQUEST_TIMEOUT, "The request did not arrive in time.")))?;
    let body = body.or(Err((StatusCode::PAYLOAD_TOO_LARGE, too_large)))?;
    in_service.set(true);
    Ok(Request::from_parts(head, Body::from(body)))
}

/// Returns the origin, if it is another one that is allowed.
fn check(
    site: &Site,
    reached: Reached,
    request: &Request,
) -> Result<Option<HeaderValue>, (StatusCode, &'static str)> {
    let text = |name: HeaderName| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
    let (host, only_events) = (text(header::HOST).unwrap_or_default(), request.uri().path() == EVENTS);
    let for_kiosk = only_events || dialogue::PATHS.contains(&request.uri().path());
    if !is_ours(host, reached, &site.settings.hosts) {
        return Err((
            StatusCode::FORBIDDEN,
            "This is not a name of this device: use its address, or add the name to `web_hosts`.",
        ));
    }
    let is_own = |origin: &&str| {
        ["http://", "https://"].iter().any(|scheme| origin.strip_prefix(scheme) == Some(host))
    };
    let foreign = text(header::ORIGIN).filter(|origin| !is_own(origin));
    if foreign.is_some_and(|origin| !for_kiosk || site.settings.origins.iter().all(|listed| listed != origin))
    {
        return Err((
            StatusCode::FORBIDDEN,
            "Another site may only use /events and the routes of the dialogue, and only if it is in `web_origins`.",
        ));
    }
    let in_query =
        request.uri().query().and_then(|query| query.split('&').find_map(|pair| pair.strip_prefix("token=")));
    let given = text(header::AUTHORIZATION)
        .and_then(|value| value.strip_prefix("Bearer "))
        .or(in_query)
        .unwrap_or_default();
    let is = |token: &str| constant_time_eq(token.as_bytes(), given.as_bytes());
    if !(is(&site.tokens.page)
        || (only_events && is(&site.tokens.events))
        || (for_kiosk && is(&site.tokens.kiosk())))
    {
        return Err((
            StatusCode::UNAUTHORIZED,
            "The token is missing or wrong: open the link that `sudo fewsign link` prints.",
        ));
    }
    Ok(foreign.and(request.headers().get(header::ORIGIN).cloned()))
}

/// Any other name may be one that a stranger has pointed at us. The port is free, for tunnels.
fn is_ours(host: &str, Reached(reached): Reached, listed: &[String]) -> bool {
    let Some(host) = host.parse::<Authority>().ok().filter(|_| !host.contains('@')) else { return false };
    let address = host.host().trim_matches(['[', ']']).parse::<IpAddr>();
    address.is_ok_and(|address| address.is_loopback() || address == reached.to_canonical())
        || listed
            .iter()
            .map(String::as_str)
            .chain(["localhost"])
            .any(|name| name.eq_ignore_ascii_case(host.host()))
}
