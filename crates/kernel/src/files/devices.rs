//! The standard streams, and the plain devices under `/dev`.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::sync::Arc;

use setebos_abi::{Errno, KernelResult};

use super::{File, FileKind, OpenDevice, Stat, Whence};

/// Guest bytes are copied through a buffer of this size, so that a bad pointer faults with no stream locked.
const CHUNK: usize = 16 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Device {
    Null,
    Zero,
    Random,
    Input,
    Output,
    /// The debug log, which goes with our own.
    Log,
}

pub(super) fn standard_streams() -> [Arc<dyn File>; 3] {
    [Device::Input, Device::Output, Device::Log].map(|device| Arc::new(device) as Arc<dyn File>)
}

pub(super) fn standard() -> BTreeMap<String, OpenDevice> {
    use Device::*;
    let plain = [("null", Null), ("zero", Zero), ("random", Random), ("urandom", Random), ("srandom", Random)];
    let streams =
        [("stdin", Input), ("stdout", Output), ("deci_stdout", Output), ("stderr", Log), ("deci_stderr", Log)];
    let logs = ["console", "deci_tty2", "deci_tty3", "deci_tty4", "deci_tty5", "deci_tty6", "deci_tty7"];
    let all = plain.into_iter().chain(streams).chain(logs.map(|name| (name, Log)));
    all.map(|(name, device)| (name.to_owned(), Arc::new(move || Ok(Arc::new(device) as Arc<dyn File>)) as _)).collect()
}

fn copy_out(bytes: &[u8], mut stream: impl Write) -> io::Result<()> {
    let mut buffer = [0; CHUNK];
    for chunk in bytes.chunks(CHUNK) {
        buffer[..chunk.len()].copy_from_slice(chunk);
        stream.write_all(&buffer[..chunk.len()])?;
    }
    stream.flush()
}

impl File for Device {
    fn stat(&self) -> KernelResult<Stat> {
        Ok(Stat::of_kind(FileKind::Device))
    }

    fn read(&self, bytes: &mut [u8], _: Option<u64>) -> KernelResult<usize> {
        let mut buffer = vec![0; bytes.len().min(CHUNK)];
        match self {
            Self::Zero => bytes.fill(0),
            Self::Random => {
                for chunk in bytes.chunks_mut(CHUNK) {
                    getrandom::fill(&mut buffer).map_err(|_| Errno::EIO)?;
                    chunk.copy_from_slice(&buffer[..chunk.len()]);
                }
            }
            Self::Input => {
                let count = io::stdin().read(&mut buffer)?;
                bytes[..count].copy_from_slice(&buffer[..count]);
                return Ok(count);
            }
            Self::Null | Self::Output | Self::Log => return Ok(0),
        }
        Ok(bytes.len())
    }

    fn write(&self, bytes: &[u8], _: Option<u64>) -> KernelResult<usize> {
        match self {
            Self::Output => copy_out(bytes, io::stdout())?,
            Self::Log => copy_out(bytes, io::stderr())?,
            Self::Input => return Err(Errno::EBADF),
            Self::Null | Self::Zero | Self::Random => {}
        }
        Ok(bytes.len())
    }

    fn seek(&self, _: i64, _: Whence) -> KernelResult<u64> {
        if matches!(self, Self::Input | Self::Output | Self::Log) { Err(Errno::ESPIPE) } else { Ok(0) }
    }
}
