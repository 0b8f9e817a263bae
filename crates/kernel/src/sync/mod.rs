//! Blocking, and the locks that are built on it.
//!
//! Locks keep their state in guest memory, as on a console, so the uncontended path takes no host lock and a stale
//! handle can harm only the title. Their waiters queue by address. Objects that the title names by number keep their
//! state in a [`Monitor`].

mod condition;
mod monitor;
mod mutex;
mod queue;
mod rwlock;
mod semaphore;
mod wait;

pub use condition::Condition;
pub use monitor::Monitor;
pub use mutex::{Mutex, MutexKind};
pub use queue::{wait_on_address, wake_address};
pub use rwlock::RwLock;
pub use semaphore::Semaphore;
pub use wait::Wait;
