//! [Shortcuts](Shortcut) for uncontended mutexes and thread-local variables.

use setebos_abi::GuestAddr;
use setebos_kernel::linker::Shortcut;
use setebos_kernel::shortcuts;
use setebos_memory::windows;

use crate::object::{HEADER, Object};
use crate::sync::MutexObject;

std::arch::global_asm!(
    include_str!("shortcuts.s"),
    thread = const Shortcut::THREAD_POINTER,
    lowest = const GuestAddr::LOWEST.0,
    objects = const windows::SYSTEM_OBJECTS.0 >> 31,
    tag = const MutexObject::TAG,
    owner = const HEADER,
    depth = const HEADER + 4,
    id = const Shortcut::THREAD_ID,
);

shortcuts! {
    SETEBOS_MUTEX_LOCK: "scePthreadMutexLock" "pthread_mutex_lock" "scePthreadMutexTrylock" "pthread_mutex_trylock";
    SETEBOS_MUTEX_UNLOCK: "scePthreadMutexUnlock" "pthread_mutex_unlock";
    SETEBOS_TLS_ADDRESS: "__tls_get_addr";
}
