//! A movie's file, read through the title's callbacks if it has any.

use std::sync::Arc;

use setebos_abi::{Ambient, GuestFn, Ptr};
use setebos_kernel::files::{self, OpenFlags};
use setebos_kernel::{Process, call_guest};
use setebos_media::ffmpeg::Source;
use zerocopy::{FromBytes, Immutable, IntoBytes};

const CHUNK: u64 = 64 << 10;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct FileCallbacks {
    object: u64,
    open: GuestFn,
    close: GuestFn,
    /// `int read(object, buffer, offset, size)`.
    read: GuestFn,
    size: GuestFn,
}

enum Access {
    Direct(Arc<dyn files::File>),
    /// With some guest memory to pass the bytes in. Only one thread reads at a time.
    Title(FileCallbacks, Ptr<u8>),
}

pub struct File {
    access: Access,
    size: u64,
}

impl File {
    pub fn open(callbacks: FileCallbacks, path: &[u8]) -> Option<Self> {
        let (process, FileCallbacks { object, open, close, read, size }) = (Process::get(), callbacks);
        if [open, close, read, size].iter().any(|it| it.is_null()) {
            let file = process.files().open_file(path, OpenFlags::empty()).ok()?;
            return Some(Self { size: file.stat().ok()?.size, access: Access::Direct(file) });
        }
        let chunk = Ptr::new(process.heap().allocate(CHUNK).ok()?);
        if chunk.write_slice(path).is_err() || (call_guest(open, &[object, chunk.addr().0]) as i32) < 0 {
            process.heap().free(chunk.addr(), CHUNK);
            return None;
        }
        Some(Self { access: Access::Title(callbacks, chunk), size: call_guest(size, &[object]) })
    }
}

impl Source for File {
    fn size(&self) -> u64 {
        self.size
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> usize {
        match &self.access {
            Access::Direct(file) => file.read(out, Some(offset)).unwrap_or(0),
            Access::Title(callbacks, chunk) => {
                let wanted = CHUNK.min(out.len() as u64).min(self.size.saturating_sub(offset));
                let count = call_guest(callbacks.read, &[callbacks.object, chunk.addr().0, offset, wanted]) as i32;
                let out = &mut out[..count.clamp(0, wanted as i32) as usize];
                chunk.read_into(out).map_or(0, |()| out.len())
            }
        }
    }
}

impl Drop for File {
    fn drop(&mut self) {
        if let Access::Title(callbacks, chunk) = &self.access {
            call_guest(callbacks.close, &[callbacks.object]);
            Process::get().heap().free(chunk.addr(), CHUNK);
        }
    }
}
