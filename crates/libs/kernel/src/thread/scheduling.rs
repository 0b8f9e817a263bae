//! Priorities, policies and affinities. They are kept and reported, and reach the host only as hints.

use std::sync::atomic::{AtomicI32, Ordering};

use setebos_abi::{Errno, KernelResult, Out, Ptr, export};
use setebos_kernel::thread::{Attributes, Policy, ThreadHandle};
use setebos_kernel::{ClockId, Process, Thread};

use crate::LIBRARY;

pub fn is_priority(priority: i32) -> bool {
    Attributes::PRIORITIES.contains(&priority)
}

fn change(process: &Process, thread: ThreadHandle, valid: bool, change: impl FnOnce(&mut Attributes)) -> KernelResult {
    let thread = process.threads().get(thread)?;
    valid.then(|| thread.change_attributes(change)).ok_or(Errno::EINVAL)
}

#[export(also = "pthread_getprio")]
fn scePthreadGetprio(process: &Process, thread: ThreadHandle, out: Out<i32>) -> KernelResult {
    out.write(process.threads().get(thread)?.attributes().priority)
}

#[export(also = "pthread_setprio", also = "pthread_setschedprio")]
fn scePthreadSetprio(process: &Process, thread: ThreadHandle, priority: i32) -> KernelResult {
    change(process, thread, is_priority(priority), |attributes| attributes.priority = priority)
}

#[export(also = "pthread_getschedparam")]
fn scePthreadGetschedparam(
    process: &Process,
    thread: ThreadHandle,
    policy: Out<Policy>,
    priority: Out<i32>,
) -> KernelResult {
    let attributes = process.threads().get(thread)?.attributes();
    policy.write(attributes.policy)?;
    priority.write(attributes.priority)
}

#[export(also = "pthread_setschedparam")]
fn scePthreadSetschedparam(
    process: &Process,
    thread: ThreadHandle,
    policy: Policy,
    parameters: Ptr<i32>,
) -> KernelResult {
    let priority = parameters.read().map_err(|_| Errno::EINVAL)?;
    change(process, thread, policy.is_known() && is_priority(priority), |it| {
        (it.policy, it.priority) = (policy, priority)
    })
}

#[export]
fn scePthreadGetaffinity(process: &Process, thread: ThreadHandle, out: Out<u64>) -> KernelResult {
    out.write(process.threads().get(thread)?.attributes().affinity)
}

#[export]
fn scePthreadSetaffinity(process: &Process, thread: ThreadHandle, affinity: u64) -> KernelResult {
    change(process, thread, affinity != 0, |attributes| attributes.affinity = affinity)
}

/// One of the cores that the thread may run on, and always the same, since titles index tables by it.
#[export]
fn sceKernelGetCurrentCpu(thread: &Thread) -> u32 {
    let affinity = thread.attributes().affinity & Attributes::default().affinity;
    let cores = (0..64).filter(|core| affinity >> core & 1 != 0);
    cores.cycle().nth((thread.id().0 % affinity.count_ones().max(1)) as usize).unwrap_or(0)
}

#[export(also = "pthread_yield", also = "sched_yield")]
fn scePthreadYield() {
    std::thread::yield_now();
}

/// The most urgent priority, which is the lowest number.
#[export]
fn sched_get_priority_max(policy: Policy) -> KernelResult<i32> {
    policy.is_known().then_some(*Attributes::PRIORITIES.start()).ok_or(Errno::EINVAL)
}

#[export]
fn sched_get_priority_min(policy: Policy) -> KernelResult<i32> {
    policy.is_known().then_some(*Attributes::PRIORITIES.end()).ok_or(Errno::EINVAL)
}

#[export(also = "pthread_getcpuclockid")]
fn scePthreadGetcpuclockid(process: &Process, thread: ThreadHandle, out: Out<ClockId>) -> KernelResult {
    out.write(ClockId::of_thread(process.threads().get(thread)?.id()))
}

/// POSIX lets this be a number that is only kept.
static CONCURRENCY: AtomicI32 = AtomicI32::new(0);

#[export(also = "pthread_getconcurrency")]
fn scePthreadGetconcurrency() -> i32 {
    CONCURRENCY.load(Ordering::Relaxed)
}

#[export(also = "pthread_setconcurrency")]
fn scePthreadSetconcurrency(level: i32) -> KernelResult {
    (level >= 0).then(|| CONCURRENCY.store(level, Ordering::Relaxed)).ok_or(Errno::EINVAL)
}
