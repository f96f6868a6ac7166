//! `fewsign link`

use std::fmt;
use std::io::{IsTerminal, Write};

use anyhow::{Context, Result, ensure};
use clap::Args;
use qrcode::QrCode;
use qrcode::render::unicode::Dense1x2;
use serde::Serialize;

use super::config::Config;
use super::flags::StoreFlag;
use crate::link::web::{Links, Tokens};
use crate::link::{control, stdout};

const OFF: &str = "the set-up page is off: put `web = \"127.0.0.1:8080\"` in the config, and run `sudo systemctl restart fewsign`";

#[derive(Args)]
pub struct Link {
    #[command(flatten)]
    store: StoreFlag,
    /// Print the read-only link to the events instead
    #[arg(long)]
    events: bool,
    /// Print the link to the events that can also set menus and lists, and confirm signs
    #[arg(long, conflicts_with = "events")]
    kiosk: bool,
}

#[derive(Serialize)]
struct Shown {
    link: String,
}

impl fmt::Display for Shown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.link)
    }
}

impl Link {
    pub fn run(self, config: &Config) -> Result<()> {
        let store = config.store(self.store.store)?;
        let links = match control::status(&store)? {
            Some(reply) => reply.links.context(OFF)?,
            None => {
                let address = config.web.context(OFF)?;
                ensure!(
                    store.check_writable().is_ok(),
                    "the service is not running: run `sudo systemctl start fewsign`"
                );
                Links::new(address, &Tokens::load(&store)?)
            }
        };
        let link = match (self.events, self.kiosk) {
            (true, _) => links.events,
            (_, true) => links.kiosk,
            _ => links.page,
        };
        // A camera reads dark on light, whatever the terminal's colours.
        let [dark_on_light, usual] =
            if std::io::stderr().is_terminal() { ["\x1b[30;107m", "\x1b[0m"] } else { [""; 2] };
        for row in QrCode::new(&link)
            .ok()
            .context("the link is too long for a QR code")?
            .render::<Dense1x2>()
            .build()
            .lines()
            .filter(|_| !self.events && !self.kiosk)
        {
            writeln!(std::io::stderr(), "{dark_on_light}{row}{usual}")?;
        }
        stdout::print(&Shown { link })
    }
}
