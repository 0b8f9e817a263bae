//! Why a title did not start, or its run could not be recorded.

use std::path::{Path, PathBuf};

/// A refusal. Its text names the cause and, where it can, the cure.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or folder of the host is at fault.
    #[error("{}: {cause}", path.display())]
    File {
        /// Which.
        path: PathBuf,
        /// How.
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
    /// A folder holds no title.
    #[error("{} holds no eboot.bin, in it or in its `decrypted` folder", .0.display())]
    NoExecutable(PathBuf),
    /// A module is refused.
    #[error("{} {cause}", path.display())]
    Module {
        /// Its file.
        path: PathBuf,
        /// What is wrong with it.
        cause: setebos_kernel::linker::Cause,
    },
    /// The host cannot hold a process.
    #[error(transparent)]
    Process(#[from] setebos_kernel::CreateError),
    /// The main thread could not be made.
    #[error("the title's main thread cannot be started: {0}")]
    Start(setebos_abi::Errno),
    /// The debugger's port cannot be had.
    #[error("cannot listen for GDB: {0}; choose another port with --gdb=PORT")]
    Debugger(std::io::Error),
    /// There is no window to be had.
    #[error(transparent)]
    Host(#[from] setebos_host::Error),
}

impl Error {
    /// For `map_err`: blames a file.
    pub(crate) fn at<E: Into<Box<dyn std::error::Error + Send + Sync>>>(path: &Path) -> impl FnOnce(E) -> Self {
        move |cause| Self::File { path: path.to_owned(), cause: cause.into() }
    }
}
