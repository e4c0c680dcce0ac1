//! The directory in which a run shows that it is alive.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io;
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use crate::Recovery;

impl Recovery<'_> {
    /// `None` without a home directory.
    pub(crate) fn dir(self) -> Option<PathBuf> {
        let default = || {
            Some(dirs::state_dir().or_else(dirs::data_local_dir)?.join("terraform-provider-maas"))
        };
        self.fleet.settings().recovery_dir.clone().or_else(default)
    }
}

/// Creates the directory, which only its owner may enter.
pub(crate) fn create(dir: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    builder.mode(0o700);
    builder.recursive(true).create(dir)
}

/// Options for a file that only its owner may read.
pub(crate) fn private() -> OpenOptions {
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut options = File::options();
    #[cfg(unix)]
    options.mode(0o600);
    options
}
