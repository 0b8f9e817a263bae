//! What each thread has of its own: `errno`, variables and keys.

use setebos_abi::{BadAddress, GuestAddr, GuestFn, KernelResult, Out, Ptr, export};
use setebos_kernel::thread::{Key, TlsIndex};
use setebos_kernel::{Process, Thread};

use crate::LIBRARY;

#[export]
fn __error(thread: &Thread) -> Ptr<i32> {
    thread.errno_location()
}

#[export]
fn __tls_get_addr(thread: &Thread, index: Ptr<TlsIndex>) -> Result<GuestAddr, BadAddress> {
    thread.tls_address(index.read()?)
}

#[export(also = "pthread_key_create")]
fn scePthreadKeyCreate(process: &Process, out: Out<Key>, destructor: GuestFn) -> KernelResult {
    out.check()?;
    out.write(process.threads().create_key(destructor))
}

#[export(also = "pthread_key_delete")]
fn scePthreadKeyDelete(process: &Process, key: Key) -> KernelResult {
    process.threads().delete_key(key)
}

#[export(also = "pthread_getspecific")]
fn scePthreadGetspecific(thread: &Thread, key: Key) -> u64 {
    thread.specific(key)
}

#[export(also = "pthread_setspecific")]
fn scePthreadSetspecific(thread: &Thread, key: Key, value: u64) -> KernelResult {
    thread.set_specific(key, value)
}
