//! The set-up page, and events for a kiosk's own web program. `docs/page.md` describes both.
//!
//! It runs on one thread of low priority, and the service never waits for it.

mod api;
mod guard;
mod tokens;

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use nix::sys::socket::{setsockopt, sockopt};
use serde::{Deserialize, Serialize};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::Semaphore;

use crate::config::Config;
use crate::service::Remote;
use crate::store::Store;
pub use tokens::Tokens;

const MAX_CONNECTIONS: usize = 32;
const MAX_HEAD_BYTES: usize = 16 << 10;
/// A client that sends nothing, or takes nothing, for this long is cut off.
const PATIENCE: Duration = Duration::from_secs(10);
const NICENESS: i32 = 10;

#[derive(Clone, Serialize, Deserialize)]
pub struct Links {
    pub page: String,
    /// With the token that can only read events.
    pub events: String,
}

impl Links {
    pub fn new(mut address: SocketAddr, tokens: &Tokens) -> Self {
        if address.ip().is_unspecified() {
            address.set_ip(own_address().unwrap_or([127, 0, 0, 1].into()));
        }
        Self {
            page: format!("http://{address}/?token={}", tokens.page),
            events: format!("http://{address}/events?token={}", tokens.events),
        }
    }
}

fn own_address() -> Option<IpAddr> {
    let mut addresses = nix::ifaddrs::getifaddrs()
        .ok()?
        .filter_map(|interface| Some(interface.address?.as_sockaddr_in()?.ip()));
    addresses.find(|address| !address.is_loopback()).map(IpAddr::from)
}

/// What every request can reach.
struct Site {
    config: Config,
    remote: Remote,
    store: Store,
    tokens: Tokens,
}

pub fn start(address: SocketAddr, config: &Config, remote: Remote, store: Store) -> Result<Links> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .max_blocking_threads(3)
        .thread_stack_size(8 << 20)
        .build()?;
    let listener = runtime.block_on(async { listen(address) }).with_context(|| {
        format!("cannot serve on {address}, so choose another port, or find its user with `sudo ss -ltnp`")
    })?;
    if !address.ip().is_loopback() {
        log::warn!("the set-up page is not encrypted: serve it only on a network that you trust");
    }
    let tokens = Tokens::load(&store)?;
    let links = Links::new(listener.local_addr()?, &tokens);
    let site = Arc::new(Site { config: config.clone(), remote, store, tokens });
    std::thread::Builder::new().name("web".into()).spawn(move || {
        // SAFETY: it takes no pointer. On Linux it lowers only this thread, and those that it starts.
        unsafe { libc::nice(NICENESS) };
        runtime.block_on(accept(listener, site));
    })?;
    Ok(links)
}

fn listen(address: SocketAddr) -> Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    // At boot, the network may not have its address yet.
    setsockopt(&socket, sockopt::IpFreebind, &true)?;
    socket.bind(address)?;
    Ok(socket.listen(MAX_CONNECTIONS as u32)?)
}

async fn accept(listener: TcpListener, site: Arc<Site>) {
    let (router, room) = (api::router(site), Arc::new(Semaphore::new(MAX_CONNECTIONS)));
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(Duration::from_secs(1)).await;
            continue;
        };
        if let Ok(seat) = room.clone().try_acquire_owned() {
            let attended = attend(stream, router.clone());
            tokio::spawn(async move {
                attended.await.unwrap_or_else(|error| log::debug!("a web client has gone: {error}"));
                drop(seat);
            });
        }
    }
}

async fn attend(stream: TcpStream, router: axum::Router) -> Result<()> {
    stream.set_nodelay(true)?;
    setsockopt(&stream, sockopt::TcpUserTimeout, &(PATIENCE.as_millis() as u32))?;
    let service = router.layer(axum::Extension(guard::Reached(stream.local_addr()?.ip())));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(PATIENCE).max_buf_size(MAX_HEAD_BYTES);
    Ok(http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(service)).await?)
}
