//! FreeBSD's error numbers, which the guest uses on every host.

use std::{fmt, io};

/// A FreeBSD error number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Errno(pub i32);

macro_rules! errors {
    ($($number:literal $name:ident $text:literal,)*) => {
        impl Errno {
            $(#[doc = $text] pub const $name: Self = Self($number);)*

            /// The constant's name and what `strerror` says of it, if the number is known.
            pub fn describe(self) -> Option<(&'static str, &'static str)> {
                match self.0 {
                    $($number => Some((stringify!($name), $text)),)*
                    _ => None,
                }
            }
        }
    };
}

errors! {
    1 EPERM "Operation not permitted",
    2 ENOENT "No such file or directory",
    3 ESRCH "No such process",
    4 EINTR "Interrupted system call",
    5 EIO "Input/output error",
    6 ENXIO "Device not configured",
    7 E2BIG "Argument list too long",
    8 ENOEXEC "Exec format error",
    9 EBADF "Bad file descriptor",
    10 ECHILD "No child processes",
    11 EDEADLK "Resource deadlock avoided",
    12 ENOMEM "Cannot allocate memory",
    13 EACCES "Permission denied",
    14 EFAULT "Bad address",
    15 ENOTBLK "Block device required",
    16 EBUSY "Device busy",
    17 EEXIST "File exists",
    18 EXDEV "Cross-device link",
    19 ENODEV "Operation not supported by device",
    20 ENOTDIR "Not a directory",
    21 EISDIR "Is a directory",
    22 EINVAL "Invalid argument",
    23 ENFILE "Too many open files in system",
    24 EMFILE "Too many open files",
    25 ENOTTY "Inappropriate ioctl for device",
    26 ETXTBSY "Text file busy",
    27 EFBIG "File too large",
    28 ENOSPC "No space left on device",
    29 ESPIPE "Illegal seek",
    30 EROFS "Read-only file system",
    31 EMLINK "Too many links",
    32 EPIPE "Broken pipe",
    33 EDOM "Numerical argument out of domain",
    34 ERANGE "Result too large",
    35 EAGAIN "Resource temporarily unavailable",
    36 EINPROGRESS "Operation now in progress",
    37 EALREADY "Operation already in progress",
    38 ENOTSOCK "Socket operation on non-socket",
    39 EDESTADDRREQ "Destination address required",
    40 EMSGSIZE "Message too long",
    41 EPROTOTYPE "Protocol wrong type for socket",
    42 ENOPROTOOPT "Protocol not available",
    43 EPROTONOSUPPORT "Protocol not supported",
    44 ESOCKTNOSUPPORT "Socket type not supported",
    45 ENOTSUP "Operation not supported",
    46 EPFNOSUPPORT "Protocol family not supported",
    47 EAFNOSUPPORT "Address family not supported by protocol family",
    48 EADDRINUSE "Address already in use",
    49 EADDRNOTAVAIL "Can't assign requested address",
    50 ENETDOWN "Network is down",
    51 ENETUNREACH "Network is unreachable",
    52 ENETRESET "Network dropped connection on reset",
    53 ECONNABORTED "Software caused connection abort",
    54 ECONNRESET "Connection reset by peer",
    55 ENOBUFS "No buffer space available",
    56 EISCONN "Socket is already connected",
    57 ENOTCONN "Socket is not connected",
    58 ESHUTDOWN "Can't send after socket shutdown",
    59 ETOOMANYREFS "Too many references: can't splice",
    60 ETIMEDOUT "Operation timed out",
    61 ECONNREFUSED "Connection refused",
    62 ELOOP "Too many levels of symbolic links",
    63 ENAMETOOLONG "File name too long",
    64 EHOSTDOWN "Host is down",
    65 EHOSTUNREACH "No route to host",
    66 ENOTEMPTY "Directory not empty",
    69 EDQUOT "Disc quota exceeded",
    77 ENOLCK "No locks available",
    78 ENOSYS "Function not implemented",
    82 EIDRM "Identifier removed",
    83 ENOMSG "No message of desired type",
    84 EOVERFLOW "Value too large to be stored in data type",
    85 ECANCELED "Operation canceled",
    86 EILSEQ "Illegal byte sequence",
    89 EBADMSG "Bad message",
    92 EPROTO "Protocol error",
    95 ENOTRECOVERABLE "State not recoverable",
    96 EOWNERDEAD "Previous owner died",
}

impl fmt::Debug for Errno {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.describe() {
            Some((name, _)) => f.write_str(name),
            None => write!(f, "errno {}", self.0),
        }
    }
}

impl fmt::Display for Errno {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.describe() {
            Some((_, text)) => f.write_str(text),
            None => write!(f, "Unknown error: {}", self.0),
        }
    }
}

impl std::error::Error for Errno {}

impl From<io::Error> for Errno {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind as Kind;
        match error.kind() {
            Kind::NotFound => Self::ENOENT,
            Kind::PermissionDenied => Self::EACCES,
            Kind::AlreadyExists => Self::EEXIST,
            Kind::NotADirectory => Self::ENOTDIR,
            Kind::IsADirectory => Self::EISDIR,
            Kind::DirectoryNotEmpty => Self::ENOTEMPTY,
            Kind::ReadOnlyFilesystem => Self::EROFS,
            Kind::StorageFull | Kind::QuotaExceeded => Self::ENOSPC,
            Kind::FileTooLarge => Self::EFBIG,
            Kind::NotSeekable => Self::ESPIPE,
            Kind::ResourceBusy => Self::EBUSY,
            Kind::CrossesDevices => Self::EXDEV,
            Kind::InvalidFilename => Self::ENAMETOOLONG,
            Kind::InvalidInput => Self::EINVAL,
            Kind::BrokenPipe => Self::EPIPE,
            Kind::WouldBlock => Self::EAGAIN,
            Kind::Interrupted => Self::EINTR,
            Kind::OutOfMemory => Self::ENOMEM,
            Kind::Unsupported => Self::ENOTSUP,
            _ => Self::EIO,
        }
    }
}
