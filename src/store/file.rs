//! The SQLite file: opening it, migrating it, and saying what is wrong with it.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use nix::sys::statfs::{FsType, OVERLAYFS_SUPER_MAGIC, TMPFS_MAGIC, statfs};
use nix::unistd::AccessFlags;
use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

use super::{Store, examples};
use crate::private;
use crate::refusal::refusal;

/// "FSGN", in the file's header.
const APPLICATION_ID: i32 = 0x4653_474e;
/// A store of version N has had the first N of these. A released one is never changed.
const MIGRATIONS: [&str; 2] = [include_str!("schema/1.sql"), include_str!("schema/2.sql")];
const RAMFS_MAGIC: FsType = FsType(0x8584_58f6);

pub fn damaged() -> anyhow::Error {
    refusal!(
        "damaged",
        "it is damaged or cut short: move it aside, and bring back a copy with `fewsign signs import FILE`"
    )
}

fn not_a_store() -> anyhow::Error {
    refusal!("damaged", "it is not a Fewsign store: name another file, as in `--store signs.db`")
}

impl Store {
    /// Reads from one snapshot. `None` if there is no file, or nothing has been written to it.
    pub(super) fn try_read<T>(&self, read: impl FnOnce(&Connection) -> Result<T>) -> Result<Option<T>> {
        let attempt = || {
            if !self.path.try_exists().map_err(|error| self.unwritable(&error))? {
                return Ok(None);
            }
            let mut connection = self.connect()?;
            let snapshot = connection.transaction()?;
            let version @ 1.. = version(&snapshot)? else { return Ok(None) };
            // An older store is migrated in memory, so that it opens from a read-only folder too.
            for migration in &MIGRATIONS[version..] {
                snapshot.execute_batch(&migration.replace("CREATE TABLE", "CREATE TEMP TABLE"))?;
            }
            read(&snapshot).map(Some)
        };
        self.explain(attempt())
    }

    pub(super) fn read<T>(&self, read: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.try_read(read)?.ok_or_else(|| {
            refusal!(
                "no_store",
                "there is no store at {self}: check the path, or teach a sign with `fewsign enroll`"
            )
        })
    }

    /// Makes all of a change or none of it, to a store that exists.
    pub(super) fn change<T>(&self, change: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.read(|_| Ok(()))?;
        self.create_and_change(change)
    }

    /// The same, to a store that is made if need be.
    pub(super) fn create_and_change<T>(&self, change: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.check_lasting()?;
        self.explain(private::create(&self.path).map_err(|error| self.unwritable(&error)))?;
        self.write(|connection| {
            let version = version(connection)?;
            if version < MIGRATIONS.len() {
                connection.execute_batch(&MIGRATIONS[version..].concat())?;
                examples::save_missing_sums(connection)?;
                connection.pragma_update(None, "application_id", APPLICATION_ID)?;
                connection.pragma_update(None, "user_version", MIGRATIONS.len() as i32)?;
            }
            change(connection)
        })
    }

    /// A transaction that leaves the schema as it is, so that a store which is only read can go back to an older release.
    pub(super) fn write<T>(&self, change: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.check_lasting()?;
        let attempt = || {
            let mut connection = self.connect()?;
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            version(&transaction)?;
            // A write could spread the damage.
            check_pages(&transaction)?;
            let result = change(&transaction)?;
            transaction.commit()?;
            Ok(result)
        };
        self.explain(attempt())
    }

    fn connect(&self) -> Result<Connection> {
        // SQLite takes a file of one byte for an empty database.
        ensure!(self.path.is_file() && self.path.metadata()?.len() != 1, not_a_store());
        // Made absolute, so that SQLite takes no name for a URI or for `:memory:`.
        let connection =
            Connection::open_with_flags(std::path::absolute(&self.path)?, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        connection.busy_timeout(self.patience)?;
        // With `secure_delete`, a purged sign leaves no landmarks behind in the file.
        connection.execute_batch(
            "PRAGMA foreign_keys = ON; PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON;
             PRAGMA temp_store = MEMORY; PRAGMA trusted_schema = OFF",
        )?;
        Ok(connection)
    }

    /// Refuses, before anyone has signed, a store that could not keep what is taught.
    pub fn check_writable(&self) -> Result<()> {
        self.check_lasting()?;
        let places = [self.nearest_folder(), self.path.clone()];
        let access = |place: &Path| nix::unistd::access(place, AccessFlags::W_OK);
        let writable = places.iter().filter(|place| place.exists()).try_for_each(|place| access(place));
        self.explain(writable.map_err(|error| self.unwritable(&error.into())))
    }

    fn check_lasting(&self) -> Result<()> {
        ensure!(
            !(self.must_last && self.is_in_ram()),
            refusal!(
                "volatile",
                "{self} is in RAM, so a change would vanish at the next boot: turn the overlay off \
                 (`sudo raspi-config nonint disable_overlayfs`, or in /etc/overlayroot.conf), or mount a disk on its folder"
            )
        );
        Ok(())
    }

    fn is_in_ram(&self) -> bool {
        let (Ok(disk), Ok(machine)) = (statfs(&self.nearest_folder()), nix::sys::sysinfo::sysinfo()) else {
            return false;
        };
        // An overlay reports the size of its upper layer. Unlike a disk, tmpfs reserves no blocks.
        let like_tmpfs = disk.blocks_free() == disk.blocks_available()
            && disk.blocks().saturating_mul(disk.block_size() as u64) <= machine.ram_total();
        let kind = disk.filesystem_type();
        kind == TMPFS_MAGIC || kind == RAMFS_MAGIC || (kind == OVERLAYFS_SUPER_MAGIC && like_tmpfs)
    }

    /// Its folder, or the one in which that would be made.
    fn nearest_folder(&self) -> std::path::PathBuf {
        let folder = private::folder_of(&self.path.canonicalize().unwrap_or(self.path.clone()));
        folder.ancestors().find(|folder| folder.exists()).unwrap_or(&folder).into()
    }

    /// The bytes that are free on its disk.
    pub fn free_space(&self) -> Option<u64> {
        statfs(&self.nearest_folder()).ok().map(|disk| disk.blocks_available() * disk.block_size() as u64)
    }

    pub(super) fn unwritable(&self, error: &std::io::Error) -> anyhow::Error {
        match error.kind() {
            std::io::ErrorKind::StorageFull | std::io::ErrorKind::QuotaExceeded => disk_full(),
            std::io::ErrorKind::ReadOnlyFilesystem | std::io::ErrorKind::PermissionDenied => self.denied(),
            _ => refusal!("disk", "it cannot be reached ({error}): check its folder, or name another file"),
        }
    }

    fn denied(&self) -> anyhow::Error {
        match nix::unistd::access(&self.nearest_folder(), AccessFlags::W_OK) {
            Err(nix::Error::EROFS) => {
                refusal!("read_only", "its file system is read-only: run `sudo mount -o remount,rw` on that")
            }
            _ => refusal!(
                "read_only",
                "access is denied: run this with `sudo`, or check its permissions and its folder's"
            ),
        }
    }

    /// Names the store in an error, and turns SQLite's faults into a cause and a cure.
    pub(super) fn explain<T>(&self, result: Result<T>) -> Result<T> {
        let explain = |error: anyhow::Error| {
            let Some(fault) = error.downcast_ref::<rusqlite::Error>() else { return error };
            log::debug!("SQLite: {:?}", fault.sqlite_error());
            match fault.sqlite_error_code() {
                Some(ErrorCode::NotADatabase) => not_a_store(),
                Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen) if self.free_space() != Some(0) => {
                    self.denied()
                }
                Some(ErrorCode::DiskFull | ErrorCode::CannotOpen) => disk_full(),
                Some(ErrorCode::DatabaseBusy) => refusal!("busy", "another program holds it: try again"),
                Some(ErrorCode::SystemIoFailure) => {
                    refusal!("disk", "the disk is full or failing: see `df -h` and `sudo dmesg`")
                }
                _ => damaged(),
            }
        };
        result.map_err(explain).with_context(|| self.to_string())
    }
}

fn disk_full() -> anyhow::Error {
    refusal!("disk_full", "the disk is full: free some space, as with `sudo journalctl --vacuum-size=10M`")
}

/// 0 for an empty database, and an error for somebody else's.
fn version(connection: &Connection) -> Result<usize> {
    // Ours has no views or triggers, which could run for ever.
    let sql = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema),
               (SELECT count(*) FROM sqlite_schema WHERE type IN ('view', 'trigger'))
               FROM pragma_application_id, pragma_user_version";
    match connection.query_row(sql, [], |row| <(i32, i32, i32, i32)>::try_from(row))? {
        (0, 0, 0, 0) => Ok(0),
        (APPLICATION_ID, version, ..) if version > MIGRATIONS.len() as i32 => {
            bail!(refusal!(
                "newer",
                "it was written by a newer release: upgrade Fewsign with `sudo apt install ./FILE.deb`"
            ))
        }
        (APPLICATION_ID, version @ 1.., _, 0) => Ok(version as usize),
        _ => bail!(not_a_store()),
    }
}

pub fn check_pages(connection: &Connection) -> Result<()> {
    let verdict: String = connection.query_row("PRAGMA main.quick_check(1)", [], |row| row.get(0))?;
    ensure!(verdict == "ok", damaged());
    Ok(())
}
