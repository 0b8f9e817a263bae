//! What a `FILE *` stands for. The guest's object is only a name: the stream itself is ours.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use parking_lot::{ReentrantMutex, RwLock};
use setebos_abi::{Errno, GuestAddr, KernelResult, Ptr, export, word};

use super::stream::{Buffering, Mode, Stream};
use crate::error::{CResult, Error};
use crate::system::Fd;
use crate::{LIBRARY, heap};

/// Larger than either FreeBSD's `FILE` or the console's. The macros of both call us when they find it zeroed.
const FILE_SIZE: u64 = 0x200;

word! {
    pub struct File(GuestAddr);
}

/// The lock is reentrant for the sake of `flockfile`.
type Shared = Arc<ReentrantMutex<RefCell<Stream>>>;

static OPEN: RwLock<BTreeMap<File, Shared>> = RwLock::new(BTreeMap::new());

#[derive(Clone, Copy)]
pub enum Standard {
    Input,
    Output,
    Error,
}

impl Standard {
    pub fn file(self) -> CResult<File> {
        static FILES: [OnceLock<CResult<File>>; 3] = [const { OnceLock::new() }; 3];
        let (mode, buffering) = match self {
            Self::Input => (Mode::READ, Buffering::Full),
            Self::Output => (Mode::WRITE, Buffering::Lines),
            Self::Error => (Mode::WRITE, Buffering::None),
        };
        *FILES[self as usize].get_or_init(|| File::new(Stream::new(Fd(self as i32), mode, buffering)))
    }

    fn object(self) -> KernelResult<GuestAddr> {
        self.file().map(|file| file.0).map_err(|_| Errno::ENOMEM)
    }

    fn pointer(self) -> KernelResult<GuestAddr> {
        heap::boxed(self.object()?).map(Ptr::addr).map_err(|_| Errno::ENOMEM)
    }
}

impl File {
    pub fn new(stream: Stream) -> CResult<Self> {
        let file = Self(heap::calloc(1, FILE_SIZE)?.addr());
        OPEN.write().insert(file, Arc::new(ReentrantMutex::new(RefCell::new(stream))));
        Ok(file)
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    fn shared(self) -> KernelResult<Shared> {
        OPEN.read().get(&self).cloned().ok_or(Errno::EBADF)
    }

    /// `work` must not call the guest. A signal handler that interrupts it finds the stream in use, and gets `EDEADLK`.
    pub fn with<T, E: Into<Error>>(self, work: impl FnOnce(&mut Stream) -> Result<T, E>) -> CResult<T> {
        let shared = self.shared()?;
        let lock = shared.lock();
        let mut stream = lock.try_borrow_mut().map_err(|_| Errno::EDEADLK)?;
        work(&mut stream).map_err(Into::into)
    }

    pub fn close(self) -> CResult {
        let shared = OPEN.write().remove(&self).ok_or(Errno::EBADF)?;
        let (result, Fd(fd)) = {
            let lock = shared.lock();
            let mut stream = lock.try_borrow_mut().map_err(|_| Errno::EDEADLK)?;
            (stream.close(), stream.fd)
        };
        // A standard stream's object is static: nothing else may take its address.
        if fd > Standard::Error as i32 {
            heap::free(Ptr::new(self.0))?;
        }
        Ok(result?)
    }
}

/// Flushes every stream that no other thread is holding, since one may be blocked in a read for good.
pub fn flush_all() -> CResult {
    let all: Vec<Shared> = OPEN.read().values().cloned().collect();
    let patience = std::time::Duration::from_millis(200);
    let results = all.iter().filter_map(|shared| Some(shared.try_lock_for(patience)?.try_borrow_mut().ok()?.flush()));
    Ok(results.collect::<Vec<_>>().into_iter().collect::<KernelResult>()?)
}

#[export]
fn flockfile(file: File) -> CResult {
    std::mem::forget(file.shared()?.lock());
    Ok(())
}

#[export]
fn ftrylockfile(file: File) -> CResult {
    Ok(file.shared()?.try_lock().map(std::mem::forget).ok_or(Errno::EBUSY)?)
}

#[export]
fn funlockfile(file: File) -> CResult {
    let shared = file.shared()?;
    if shared.is_owned_by_current_thread() {
        // SAFETY: we hold no guard while the guest runs, so this thread owns the lock through one that it forgot.
        unsafe { shared.force_unlock() };
    }
    Ok(())
}

macro_rules! standard_streams {
    ($($object:ident $pointer:ident $stream:ident;)*) => {$(
        #[export(object)]
        fn $object() -> KernelResult<GuestAddr> {
            Standard::$stream.object()
        }

        #[export(object)]
        fn $pointer() -> KernelResult<GuestAddr> {
            Standard::$stream.pointer()
        }
    )*};
}

standard_streams! {
    _Stdin __stdinp Input;
    _Stdout __stdoutp Output;
    _Stderr __stderrp Error;
}

/// While this is set, FreeBSD's macros call functions and do not look inside a `FILE`.
#[export(object)]
fn __isthreaded() -> KernelResult<GuestAddr> {
    heap::boxed(1_i32).map(Ptr::addr).map_err(|_| Errno::ENOMEM)
}
