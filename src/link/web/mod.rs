//! The set-up page, and events for a kiosk's own web program. `docs/page.md` describes both.
//!
//! It runs on one thread of low priority, and the service never waits for it.

mod api;
mod connections;
mod dialogue;
mod failure;
mod guard;
mod page;
mod signs;
mod tokens;
mod transfer;

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use fewsign::Matching;
use fewsign_store::Store;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use nix::sys::socket::{setsockopt, sockopt};
use serde::{Deserialize, Serialize};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::Mutex;

use super::{Handle, Status};
use connections::{Connections, InService, MAX_CONNECTIONS};
pub use tokens::Tokens;

const MAX_HEAD_BYTES: usize = 16 << 10;
/// A client that sends nothing, or takes nothing, for this long is cut off.
const TIMEOUT: Duration = Duration::from_secs(10);

pub struct Settings {
    pub address: SocketAddr,
    /// The names of this device, besides its addresses.
    pub hosts: Vec<String>,
    /// The other sites that may read its events, and lead the dialogue.
    pub origins: Vec<String>,
}

/// Runs the doctor's checks, given the service's status.
pub type Doctor = Box<dyn Fn(&Status) -> serde_json::Value + Send + Sync>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Links {
    pub page: String,
    /// The link with the token that can only read events.
    pub events: String,
    /// The same link, with the token that can also lead the dialogue.
    #[serde(default)]
    pub kiosk: String,
}

impl Links {
    pub fn new(mut address: SocketAddr, tokens: &Tokens) -> Self {
        if address.ip().is_unspecified() {
            address.set_ip(own_address().unwrap_or([127, 0, 0, 1].into()));
        }
        Self {
            page: format!("http://{address}/?token={}", tokens.page),
            events: format!("http://{address}/events?token={}", tokens.events),
            kiosk: format!("http://{address}/events?token={}", tokens.kiosk()),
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
pub struct Site {
    settings: Settings,
    handle: Handle,
    store: Store,
    matching: Matching,
    doctor: Doctor,
    tokens: Tokens,
    undos: signs::Undos,
    /// This is held while an import is being received or carried out.
    upload: Arc<Mutex<()>>,
    /// This is held by the one piece of slow work that may run.
    slow_work: Arc<Mutex<()>>,
}

pub fn start(
    settings: Settings,
    handle: Handle,
    store: Store,
    matching: Matching,
    doctor: Doctor,
) -> Result<Links> {
    let address = settings.address;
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
    let (undos, upload, slow_work) = Default::default();
    let site = Arc::new(Site { settings, handle, store, matching, doctor, tokens, undos, upload, slow_work });
    std::thread::Builder::new().name("web".into()).spawn(move || {
        crate::process::lower_priority();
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
    let (router, mut connections) = (api::router(site), Connections::default());
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(Duration::from_secs(1)).await;
            continue;
        };
        let router = router.clone();
        connections.admit(async move |in_service| {
            let served = serve(stream, router, in_service).await;
            served.unwrap_or_else(|error| log::debug!("a web client has gone: {error}"));
        });
        // The new connection gets to read its request before the next one can displace it.
        tokio::task::yield_now().await;
    }
}

async fn serve(stream: TcpStream, router: axum::Router, in_service: InService) -> Result<()> {
    stream.set_nodelay(true)?;
    setsockopt(&stream, sockopt::TcpUserTimeout, &(TIMEOUT.as_millis() as u32))?;
    let service = router
        .layer(axum::Extension(guard::Reached(stream.local_addr()?.ip())))
        .layer(axum::Extension(in_service));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(TIMEOUT).max_buf_size(MAX_HEAD_BYTES);
    Ok(http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(service)).await?)
}
