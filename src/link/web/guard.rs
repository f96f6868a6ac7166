//! What every request must get past: its Host, its Origin and its token.

use std::net::IpAddr;
use std::sync::Arc;

use axum::Extension;
use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use constant_time_eq::constant_time_eq;

use super::Site;

/// The one path that is open to other origins, and to the read-only token.
pub const EVENTS: &str = "/events";

/// The address of ours that a connection came to.
#[derive(Clone, Copy)]
pub struct Reached(pub IpAddr);

pub async fn guard(
    State(site): State<Arc<Site>>,
    Extension(reached): Extension<Reached>,
    request: Request,
    next: Next,
) -> Response {
    let mut response = match check(&site, reached, &request) {
        Ok(origin) => {
            let mut response = next.run(request).await;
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

/// Returns the origin, if it is another one that is allowed.
fn check(
    site: &Site,
    reached: Reached,
    request: &Request,
) -> Result<Option<HeaderValue>, (StatusCode, &'static str)> {
    let text = |name: HeaderName| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
    let (host, only_events) = (text(header::HOST).unwrap_or_default(), request.uri().path() == EVENTS);
    if !is_ours(host, reached, &site.config.web_hosts) {
        return Err((
            StatusCode::FORBIDDEN,
            "This is not a name of this device: use its address, or add the name to `web_hosts`.",
        ));
    }
    let is_own = |origin: &&str| {
        ["http://", "https://"].iter().any(|scheme| origin.strip_prefix(scheme) == Some(host))
    };
    let foreign = text(header::ORIGIN).filter(|origin| !is_own(origin));
    if foreign
        .is_some_and(|origin| !only_events || site.config.web_origins.iter().all(|listed| listed != origin))
    {
        return Err((
            StatusCode::FORBIDDEN,
            "Another site may only read /events, and only if it is in `web_origins`.",
        ));
    }
    let in_query =
        request.uri().query().and_then(|query| query.split('&').find_map(|pair| pair.strip_prefix("token=")));
    let given = text(header::AUTHORIZATION)
        .and_then(|value| value.strip_prefix("Bearer "))
        .or(in_query)
        .unwrap_or_default();
    let is = |token: &str| constant_time_eq(token.as_bytes(), given.as_bytes());
    if !(is(&site.tokens.page) || (only_events && is(&site.tokens.events))) {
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
