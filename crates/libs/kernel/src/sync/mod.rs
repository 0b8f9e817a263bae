//! Locks and signals between threads.

mod address;
mod barrier;
mod condition;
mod event_flag;
mod mutex;
mod once;
mod posix_semaphore;
mod rwlock;
mod semaphore;

#[cfg(all(target_arch = "x86_64", any(target_os = "linux", windows)))]
pub use self::mutex::MutexObject;

/// `PTHREAD_PROCESS_PRIVATE` or `PTHREAD_PROCESS_SHARED`. With one process they are the same.
fn is_sharing(value: i32) -> bool {
    matches!(value, 0 | 1)
}
