//! The file that an export becomes: private, and either whole or not there.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempPath;
use wmrw_shared::base::files;
use wmrw_shared::store::data_dir::DataDir;
use wmrw_shared::store::derived::{ARCHIVE_EXPORT_DRAFT, is_archive_export};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Warc,
    Wacz,
}

pub(super) struct Output {
    pub(super) form: Form,
    path: PathBuf,
    /// Where the file goes. It has room, which the system's folder for scratch files may lack.
    pub(super) folder: PathBuf,
    pub(super) file: File,
    /// The draft's name, if it has one.
    draft: Option<TempPath>,
}

impl Output {
    pub(super) fn begin(path: &Path, dir: &DataDir) -> Result<Self> {
        let shown = path.display();
        let form = match path.to_string_lossy() {
            name if name.ends_with(".wacz") => Form::Wacz,
            name if name.ends_with(".warc.gz") => Form::Warc,
            _ => bail!("--out {shown}: the name must end in .wacz or .warc.gz"),
        };
        let unwritable = || format!("cannot write {shown}");
        let folder = Path::new(".").join(path).with_file_name("");
        let folder = folder.canonicalize().with_context(unwritable)?;
        for (own, why) in [
            (dir.archive(), "which only the fetcher writes"),
            (dir.report(), "which is made to be published"),
            (dir.export(), "which is made to be published"),
        ] {
            let is_within = own.canonicalize().is_ok_and(|own| folder.starts_with(own));
            ensure!(!is_within, "{shown} is in {}, {why}; choose another --out", own.display());
        }
        ensure_replaceable(path)?;
        let (file, draft) = match nameless::create(&folder) {
            Some(file) => (file, None),
            None => {
                let (file, name) =
                    drafts().tempfile_in(&folder).with_context(unwritable)?.into_parts();
                (file, Some(name))
            }
        };
        Ok(Self { form, path: path.to_owned(), folder, file, draft })
    }

    pub(super) fn finish(self) -> Result<()> {
        let Self { path, folder, file, draft, .. } = self;
        let at = |error| files::at(&path, error);
        file.sync_all().map_err(at)?;
        // Hours may have passed.
        ensure_replaceable(&path)?;
        let link = || drafts().make_in(&folder, |name| nameless::link(&file, name));
        let draft = draft.map_or_else(|| link().map(|it| it.into_temp_path()), Ok).map_err(at)?;
        draft.persist(&path).map_err(|failure| at(failure.error))?;
        Ok(files::sync_parent(&path).map_err(at)?)
    }
}

fn drafts() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(ARCHIVE_EXPORT_DRAFT).suffix(".tmp");
    builder
}

fn ensure_replaceable(path: &Path) -> Result<()> {
    let is_file = match path.symlink_metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        metadata => metadata.map_err(|error| files::at(path, error))?.is_file(),
    };
    ensure!(
        is_file && is_archive_export(path),
        "will not replace {}: it is not an earlier export; move it, or choose another --out",
        path.display()
    );
    Ok(())
}

/// A draft without a name goes with its process, however that ends. Not every file system has them.
#[cfg(target_os = "linux")]
mod nameless {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};

    use super::{File, Path, io};

    pub(super) fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        open(folder, flags, Mode::RUSR | Mode::WUSR).ok().map(File::from)
    }

    pub(super) fn link(file: &File, name: &Path) -> io::Result<()> {
        let open_file = format!("/proc/self/fd/{}", file.as_raw_fd());
        Ok(linkat(CWD, open_file, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use super::{File, Path, io};

    pub(super) fn create(_folder: &Path) -> Option<File> {
        None
    }

    pub(super) fn link(_file: &File, _name: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
