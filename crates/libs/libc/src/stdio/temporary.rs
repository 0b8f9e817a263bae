//! Temporary files, which go in `/temp0`.

use std::sync::atomic::{AtomicU32, Ordering};

use setebos_abi::{Errno, KernelResult, Ptr, Str, export};

use super::file::File;
use super::stream::{Mode, Stream};
use crate::LIBRARY;
use crate::error::CResult;
use crate::statics::Scratch;
use crate::system::{self, Fd};

const PLACEHOLDER: &[u8] = b"XXXXXX";
const PATTERN: &[u8] = b"/temp0/tmp.XXXXXX";
const ATTEMPTS: usize = 10_000;

/// Changes the end of `path` until `attempt` finds that no such file exists.
fn unique<T>(path: &mut [u8], attempt: impl Fn(&[u8]) -> KernelResult<T>) -> KernelResult<T> {
    static SERIAL: AtomicU32 = AtomicU32::new(0);
    let start = path.strip_suffix(PLACEHOLDER).ok_or(Errno::EINVAL)?.len();
    for _ in 0..ATTEMPTS {
        let digits = format!("{:06x}", SERIAL.fetch_add(1, Ordering::Relaxed) & 0xff_ffff);
        path[start..].copy_from_slice(digits.as_bytes());
        match attempt(path) {
            Err(Errno::EEXIST) => {}
            result => return result,
        }
    }
    Err(Errno::EEXIST)
}

fn create(path: &[u8]) -> KernelResult<Stream> {
    Stream::open(path, Mode::parse(b"w+x")?)
}

#[export]
fn tmpfile() -> CResult<File> {
    let mut path = PATTERN.to_vec();
    let mut stream = unique(&mut path, create)?;
    stream.temporary = Some(path);
    File::new(stream)
}

#[export]
fn tmpnam(out: Ptr<u8>) -> CResult<Ptr<u8>> {
    thread_local!(static NAME: Scratch<[u8; 32]> = const { Scratch::new() });
    let mut path = PATTERN.to_vec();
    unique(&mut path, |path| if system::is_directory(path).is_ok() { Err(Errno::EEXIST) } else { Ok(()) })?;
    let out = if out.is_null() { Scratch::get(&NAME)?.cast() } else { out };
    out.write_text(&path, 32)?;
    Ok(out)
}

#[export]
fn mkstemp(pattern: Str) -> CResult<Fd> {
    let mut path = pattern.bytes()?.to_vec();
    let stream = unique(&mut path, create)?;
    pattern.0.write_slice(&path)?;
    Ok(stream.fd)
}
