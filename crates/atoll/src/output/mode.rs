//! Who may read and write a file. Only Unix has modes; elsewhere a file inherits from its folder.

use std::fs::{File, Metadata};
use std::io;
use std::path::Path;

/// The permission bits of a file or a folder.
#[derive(Clone, Copy)]
#[cfg_attr(not(unix), allow(dead_code))]
pub(crate) struct Mode(u32);

impl Mode {
    /// Of data that came from no file. The umask alone decides.
    pub(crate) const PUBLIC: Mode = Mode(0o777);
    pub(crate) const PRIVATE: Mode = Mode(0o700);

    /// What both allow.
    pub(crate) fn within(self, other: Mode) -> Mode {
        Mode(self.0 & other.0)
    }

    /// For a new file that is made of one with this mode. Its owner can write it again.
    pub(crate) fn derived(self) -> Mode {
        Mode(self.0 & 0o066 | 0o600)
    }
}

#[cfg(unix)]
mod unix {
    use super::*;
    use std::fs::{OpenOptions, Permissions};
    use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};

    impl Mode {
        /// The mode of what is at `path`, or no restriction if nothing is.
        pub(crate) fn of(path: &Path) -> Mode {
            path.metadata().map_or(Mode::PUBLIC, |facts| Mode(facts.mode() & 0o777))
        }

        /// Makes a new file with this mode, less the umask.
        pub(crate) fn create_file(self, path: &Path) -> io::Result<File> {
            OpenOptions::new().write(true).create_new(true).mode(self.0).open(path)
        }

        /// Makes a new folder with this mode, less the umask. Its owner can fill it.
        pub(crate) fn create_folder(self, path: &Path) -> io::Result<()> {
            std::fs::DirBuilder::new().mode(self.0 | 0o700).create(path)
        }
    }

    /// Gives `file` the owner, group and mode of the file that it is about to replace.
    pub(crate) fn inherit(file: &File, old: &Metadata) -> io::Result<()> {
        let mut mode = old.mode() & 0o777;
        let keeps_group = fchown(file, Some(old.uid()), Some(old.gid())).is_ok()
            || fchown(file, None, Some(old.gid())).is_ok();
        if !keeps_group {
            // What the old group might do is not for another.
            mode &= !0o070;
        }
        file.set_permissions(Permissions::from_mode(mode))
    }
}

#[cfg(unix)]
pub(crate) use unix::inherit;

#[cfg(not(unix))]
impl Mode {
    pub(crate) fn of(_: &Path) -> Mode {
        Mode::PUBLIC
    }

    pub(crate) fn create_file(self, path: &Path) -> io::Result<File> {
        File::create_new(path)
    }

    pub(crate) fn create_folder(self, path: &Path) -> io::Result<()> {
        std::fs::create_dir(path)
    }
}

#[cfg(not(unix))]
pub(crate) fn inherit(file: &File, old: &Metadata) -> io::Result<()> {
    file.set_permissions(old.permissions())
}
