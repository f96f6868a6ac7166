//! The secrets in the page's links. They are kept beside the store, with the identity of the
//! device that made them, so that a cloned card makes its own.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use fewsign_store::{Store, private};

/// A board's serial number is in its chip or module. A machine id serves where there is none.
const IDENTITY_FILES: [&str; 2] = ["/proc/device-tree/serial-number", "/etc/machine-id"];

#[derive(Serialize, Deserialize)]
pub struct Tokens {
    device: String,
    /// Allows everything.
    pub page: String,
    /// Allows only `/events`.
    pub events: String,
}

pub fn secret() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes)?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

fn device() -> String {
    let identity = IDENTITY_FILES.iter().filter_map(|path| std::fs::read(path).ok());
    fewsign_graphs::sha256(&identity.flatten().collect::<Vec<_>>())
}

impl Tokens {
    /// Allows `/events` and the routes of the dialogue. It is a hash of the page's token, so it is revoked with that.
    pub fn kiosk(&self) -> String {
        fewsign_graphs::sha256(format!("kiosk/{}", self.page).as_bytes())[..32].into()
    }

    /// Makes them if need be. If they cannot be saved, they last until the service stops.
    pub fn load(store: &Store) -> Result<Self> {
        let (path, device) = (store.beside("tokens"), device());
        let saved = serde_json::from_slice::<Self>(&std::fs::read(&path).unwrap_or_default());
        if let Some(tokens) = saved
            .ok()
            .filter(|saved| saved.device == device && saved.page.len().min(saved.events.len()) >= 32)
        {
            return Ok(tokens);
        }
        let tokens = Self { device, page: secret()?, events: secret()? };
        let json = serde_json::to_vec(&tokens)?;
        if let Err(error) = private::create_folder_of(&path).and_then(|()| private::replace(&path, &json)) {
            log::warn!(
                "cannot write {} ({error}), so the links will change at the next start",
                path.display()
            );
        }
        Ok(tokens)
    }
}
