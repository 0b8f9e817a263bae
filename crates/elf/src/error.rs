//! Why a file is not a module that we can load.

/// Why a file was refused. Each message completes the sentence "`eboot.bin` ...".
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The file has no bytes.
    #[error("is empty")]
    Empty,
    /// The file is neither ELF nor SELF.
    #[error("is not an executable: it starts with neither an ELF nor a SELF header")]
    NotExecutable,
    /// The file is an installation package.
    #[error("is a package file, which Setebos does not open; it needs a title's folder with a decrypted eboot.bin")]
    Package,
    /// A SELF whose contents are encrypted.
    #[error("is encrypted; Setebos holds no keys, and runs only decrypted executables")]
    Encrypted,
    /// A SELF whose contents are compressed.
    #[error("has compressed segments; Setebos runs only executables that are stored plainly")]
    Compressed,
    /// The file ends before something that it describes.
    #[error("is truncated: its {what} would end at byte {needed}, but the file has {size}")]
    Truncated {
        /// What is cut off.
        what: &'static str,
        /// How long the file would have to be.
        needed: u64,
        /// How long it is.
        size: u64,
    },
    /// An ELF for another machine.
    #[error("is not an executable for the PlayStation 5: it is not a 64-bit x86 ELF")]
    WrongMachine,
    /// An ELF for another system, or one that has not been packed.
    #[error("is an ordinary ELF (type {0:#x}), not a PlayStation 5 executable; `setebos module pack` converts one")]
    OrdinaryElf(u16),
    /// The file contradicts itself, or passes a limit.
    #[error("is damaged: {0}")]
    Damaged(String),
}

/// Shorthand for [`Error::Damaged`].
macro_rules! damaged {
    ($($text:tt)*) => { $crate::Error::Damaged(format!($($text)*)) };
}
pub(crate) use damaged;
