use std::fs::{self, File};
use std::io::{BufWriter, Seek, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use crate::table::Table;
use crate::{Format, Label, POINTS_FILE, Recording, TABLE_FILE, points};

/// Writes a landmark corpus, a clip at a time. Nothing appears until [`Writer::finish`].
pub struct Writer {
    folder: PathBuf,
    table: csv::Writer<Vec<u8>>,
    values: BufWriter<File>,
    rows: usize,
}

impl Writer {
    /// Starts a corpus in `folder`. It replaces an earlier landmark corpus, but no other table.
    pub fn new(folder: &Path) -> Result<Self> {
        let existing = folder.join(TABLE_FILE);
        let is_ours = || Table::read(&existing).is_ok_and(|table| table.has("start") && !table.has("file"));
        ensure!(
            !existing.exists() || is_ours(),
            "{} would be overwritten: choose another folder for the landmarks",
            existing.display()
        );
        ensure!(!folder.is_file(), "{} is a file: name a folder for the landmarks", folder.display());
        let nearest = folder.ancestors().find(|path| path.is_dir()).unwrap_or(Path::new("."));
        let values = BufWriter::new(tempfile::tempfile_in(nearest).with_context(|| cannot_write(folder))?);
        let mut table = csv::Writer::from_writer(Vec::new());
        table.write_record(["clip", "gloss", "signer", "start", "frames", "fps", "width", "height"])?;
        Ok(Self { folder: folder.into(), table, values, rows: 0 })
    }

    /// Appends a clip.
    pub fn add(&mut self, label: &Label, recording: &Recording) -> Result<()> {
        let (Format { fps, width, height }, frames) = (recording.format, recording.rows.len());
        self.table.serialize((
            &label.clip,
            &label.gloss,
            &label.signer,
            self.rows,
            frames,
            fps,
            width,
            height,
        ))?;
        for value in recording.rows.iter().flatten().flatten() {
            self.values.write_all(&value.to_le_bytes()).with_context(|| cannot_write(&self.folder))?;
        }
        self.rows += frames;
        Ok(())
    }

    /// Puts both files in place.
    pub fn finish(self) -> Result<()> {
        let Self { folder, table, values, rows } = self;
        let write = || -> Result<()> {
            fs::create_dir_all(&folder)?;
            let mut values = values.into_inner()?;
            values.rewind()?;
            let (mut points_file, mut table_file) = (draft(&folder)?, draft(&folder)?);
            points::write(BufWriter::new(&mut points_file), rows, &mut values)?;
            table_file.write_all(&table.into_inner()?)?;
            points_file.persist(folder.join(POINTS_FILE))?;
            table_file.persist(folder.join(TABLE_FILE))?;
            Ok(())
        };
        write().with_context(|| cannot_write(&folder))
    }
}

/// A temporary file with the permissions of an ordinary one.
fn draft(folder: &Path) -> std::io::Result<NamedTempFile> {
    tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o666)).tempfile_in(folder)
}

fn cannot_write(folder: &Path) -> String {
    format!("cannot write to {}, so check its permissions and the free space", folder.display())
}
