//! How a command reaches the service that runs on its store, and so holds the camera.
//!
//! The socket has an abstract name, so it leaves no file and works on a read-only disk. Such a
//! name has no permissions, so each end checks who the other is. A client sends one request as a
//! JSON line. It gets one reply, and then the events for as long as it stays.

use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use nix::sys::socket::{getsockopt, sockopt::PeerCredentials};
use nix::unistd::geteuid;
use serde::{Deserialize, Serialize};

use super::{Handle, Request, Status};
use fewsign_core::Event;
use fewsign_store::Store;

/// This holds the longest list of words, even if JSON escapes much of it.
const MAX_REQUEST_BYTES: u64 = 2 * fewsign::MAX_LIST_BYTES as u64;
const TIMEOUT: Duration = Duration::from_secs(60);
const POLL_PERIOD: Duration = Duration::from_millis(50);
/// A failed `accept`, as when the process is out of descriptors, is tried again after this long.
const RETRY_PERIOD: Duration = Duration::from_millis(250);

#[derive(Serialize, Deserialize)]
pub struct Reply {
    pub status: Status,
    /// The set-up page's links, if the page is on.
    pub links: Option<super::web::Links>,
}

fn address(store: &Store) -> std::io::Result<SocketAddr> {
    // The same before the store or its folder is made, and through any link.
    let path = std::path::absolute(&store.path)?;
    let real = path
        .ancestors()
        .find_map(|start| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?)));
    let real: std::path::PathBuf = real.as_ref().unwrap_or(&path).components().collect();
    SocketAddr::from_abstract_name(format!(
        "fewsign/{}",
        fewsign_graphs::sha256(real.as_os_str().as_encoded_bytes())
    ))
}

fn peer(stream: &UnixStream) -> Result<u32> {
    Ok(getsockopt(stream, PeerCredentials)?.uid())
}

/// Starts to answer on the store's socket. This fails if another service runs on the same store.
pub fn serve(store: &Store, handle: Handle, links: Option<super::web::Links>) -> Result<()> {
    let listener = UnixListener::bind_addr(&address(store)?)?;
    std::thread::Builder::new().name("control".into()).spawn(move || {
        let allowed =
            |stream: &UnixStream| peer(stream).is_ok_and(|user| user == 0 || user == geteuid().as_raw());
        let accepted = listener
            .incoming()
            .filter_map(|stream| stream.inspect_err(|_| std::thread::sleep(RETRY_PERIOD)).ok());
        for stream in accepted.filter(allowed) {
            let (handle, links) = (handle.clone(), links.clone());
            // A client that fails has only itself to tell.
            let _ = std::thread::Builder::new().spawn(move || attend(&stream, &handle, links));
        }
    })?;
    Ok(())
}

fn attend(mut stream: &UnixStream, handle: &Handle, links: Option<super::web::Links>) -> Result<()> {
    stream.set_read_timeout(Some(TIMEOUT))?;
    stream.set_write_timeout(Some(TIMEOUT))?;
    let mut line = String::new();
    BufReader::new(stream.take(MAX_REQUEST_BYTES)).read_line(&mut line)?;
    let (request, mut events): (Request, _) =
        (serde_json::from_str(&line)?, handle.broadcast.events.subscribe());
    let teaches = matches!(request, Request::Teach { .. });
    let reply =
        handle.ask(request).map(|status| Reply { status, links }).map_err(|error| format!("{error:#}"));
    let mut teaching = teaches && reply.is_ok();
    let mut relay = || -> Result<()> {
        writeln!(stream, "{}", serde_json::to_string(&reply)?)?;
        stream.set_read_timeout(Some(POLL_PERIOD))?;
        while teaching && stream.read(&mut [0]).is_err_and(|error| error.kind() == ErrorKind::WouldBlock) {
            while let Ok(event) = events.try_recv() {
                teaching &=
                    !matches!(serde_json::from_str(&event)?, Event::Taught(_) | Event::Abandoned { .. });
                writeln!(stream, "{event}")?;
            }
        }
        Ok(())
    };
    let relayed = relay();
    // Whoever began it has gone.
    if teaching {
        // The takes may be complete already, and then there is nothing to cancel.
        let _ = handle.ask(Request::Cancel);
    }
    relayed
}

pub struct Client(BufReader<UnixStream>);

impl Client {
    /// Connects to the service on a store. Returns `None` if none runs.
    pub fn connect(store: &Store) -> Result<Option<Self>> {
        let Ok(stream) = UnixStream::connect_addr(&address(store)?) else { return Ok(None) };
        let owner =
            fewsign_store::private::folder_of(&store.path).metadata().map_or(0, |folder| folder.uid());
        let user = peer(&stream)?;
        ensure!(
            [0, owner, geteuid().as_raw()].contains(&user),
            "user {user}, who does not own {store}, has a service on it: stop that"
        );
        stream.set_read_timeout(Some(TIMEOUT))?;
        Ok(Some(Self(BufReader::new(stream))))
    }

    pub fn ask(&mut self, request: &Request) -> Result<Reply> {
        const SILENT: &str =
            "the service does not answer: run this with `sudo`, or see `systemctl status fewsign`";
        writeln!(self.0.get_mut(), "{}", serde_json::to_string(request)?).ok().context(SILENT)?;
        self.read::<Result<Reply, String>>().context(SILENT)?.map_err(|message| anyhow!(message))
    }

    /// The next event, after a request to teach.
    pub fn event(&mut self) -> Result<Event> {
        // Storing the takes may have to wait for a long import.
        self.0.get_ref().set_read_timeout(None)?;
        self.read().context("the service has stopped: see `systemctl status fewsign`")
    }

    fn read<T: serde::de::DeserializeOwned>(&mut self) -> Option<T> {
        let mut line = String::new();
        self.0.read_line(&mut line).ok()?;
        serde_json::from_str(&line).ok()
    }
}

/// What the service on a store says of itself, if one runs.
pub fn status(store: &Store) -> Result<Option<Reply>> {
    Client::connect(store)?.map(|mut client| client.ask(&Request::Status)).transpose()
}
