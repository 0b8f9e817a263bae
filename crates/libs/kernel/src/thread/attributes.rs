//! Thread attributes.

use setebos_abi::{Errno, GuestAddr, KernelResult, Out, Ptr, export};
use setebos_kernel::thread::{Attributes, Policy, ThreadHandle};
use setebos_kernel::{Process, Thread};

use super::scheduling::is_priority;
use crate::LIBRARY;
use crate::object::{Slot, attribute_functions, object};

const INHERIT_SCHEDULING: i32 = 4;
const SCOPE_SYSTEM: i32 = 2;

object! {
    /// A `pthread_attr_t`.
    pub struct Attr = b"attr" {
        stack_address: GuestAddr,
        stack_size: u64,
        guard_size: u64,
        affinity: u64,
        detached: i32,
        policy: Policy,
        priority: i32,
        inherit: i32,
        scope: i32,
        solo: i32,
    }
}

impl Default for Attr {
    fn default() -> Self {
        Attributes::default().into()
    }
}

impl From<Attributes> for Attr {
    fn from(attributes: Attributes) -> Self {
        let Attributes { stack_address, stack_size, guard_size, detached, policy, priority, affinity } = attributes;
        let (detached, inherit, scope) = (detached.into(), INHERIT_SCHEDULING, SCOPE_SYSTEM);
        Self { stack_address, stack_size, guard_size, affinity, detached, policy, priority, inherit, scope, solo: 0 }
    }
}

impl Attr {
    /// The attributes of a thread that `creator` makes with these.
    pub fn resolve(self, creator: &Thread) -> Attributes {
        let Self { stack_address, stack_size, guard_size, affinity, policy, priority, .. } = self;
        let own = Attributes {
            stack_address,
            stack_size,
            guard_size,
            affinity,
            policy,
            priority,
            detached: self.detached != 0,
        };
        let Attributes { policy, priority, .. } =
            if self.inherit == INHERIT_SCHEDULING { creator.attributes() } else { own };
        Attributes { policy, priority, ..own }
    }
}

/// Fills an attribute object from a live thread.
#[export(also = "pthread_attr_get_np")]
fn scePthreadAttrGet(process: &Process, thread: ThreadHandle, attr: Slot<Attr>) -> KernelResult {
    let attributes = process.threads().get(thread)?.attributes();
    attr.set(true, |attr| *attr = attributes.into())
}

attribute_functions! {
    Attr, scePthreadAttrInit "pthread_attr_init", scePthreadAttrDestroy "pthread_attr_destroy";
    stack_address: GuestAddr,
        scePthreadAttrGetstackaddr "pthread_attr_getstackaddr",
        scePthreadAttrSetstackaddr "pthread_attr_setstackaddr",
        !stack_address.is_null();
    stack_size: u64,
        scePthreadAttrGetstacksize "pthread_attr_getstacksize",
        scePthreadAttrSetstacksize "pthread_attr_setstacksize",
        stack_size >= Attributes::MIN_STACK;
    guard_size: u64,
        scePthreadAttrGetguardsize "pthread_attr_getguardsize",
        scePthreadAttrSetguardsize "pthread_attr_setguardsize",
        true;
    detached: i32,
        scePthreadAttrGetdetachstate "pthread_attr_getdetachstate",
        scePthreadAttrSetdetachstate "pthread_attr_setdetachstate",
        matches!(detached, 0 | 1);
    policy: Policy,
        scePthreadAttrGetschedpolicy "pthread_attr_getschedpolicy",
        scePthreadAttrSetschedpolicy "pthread_attr_setschedpolicy",
        policy.is_known();
    inherit: i32,
        scePthreadAttrGetinheritsched "pthread_attr_getinheritsched",
        scePthreadAttrSetinheritsched "pthread_attr_setinheritsched",
        matches!(inherit, 0 | INHERIT_SCHEDULING);
    scope: i32,
        scePthreadAttrGetscope "pthread_attr_getscope",
        scePthreadAttrSetscope "pthread_attr_setscope",
        matches!(scope, 0 | SCOPE_SYSTEM);
    solo: i32,
        scePthreadAttrGetsolosched "pthread_attr_getsolosched_np",
        scePthreadAttrSetsolosched "pthread_attr_setsolosched_np",
        true;
}

/// The address is the stack's lowest.
#[export(also = "pthread_attr_getstack")]
fn scePthreadAttrGetstack(attr: Slot<Attr>, address: Out<GuestAddr>, size: Out<u64>) -> KernelResult {
    scePthreadAttrGetstackaddr(attr, address)?;
    scePthreadAttrGetstacksize(attr, size)
}

#[export(also = "pthread_attr_setstack")]
fn scePthreadAttrSetstack(attr: Slot<Attr>, address: GuestAddr, size: u64) -> KernelResult {
    attr.set(!address.is_null() && size >= Attributes::MIN_STACK, |attr| {
        (attr.stack_address, attr.stack_size) = (address, size)
    })
}

#[export(also = "pthread_attr_getschedparam")]
fn scePthreadAttrGetschedparam(attr: Slot<Attr>, out: Out<i32>) -> KernelResult {
    out.write(attr.read()?.priority)
}

#[export(also = "pthread_attr_setschedparam")]
fn scePthreadAttrSetschedparam(attr: Slot<Attr>, parameters: Ptr<i32>) -> KernelResult {
    let priority = parameters.read().map_err(|_| Errno::EINVAL)?;
    attr.set(is_priority(priority), |attr| attr.priority = priority)
}

#[export]
fn scePthreadAttrGetaffinity(attr: Slot<Attr>, out: Out<u64>) -> KernelResult {
    out.write(attr.read()?.affinity)
}

#[export]
fn scePthreadAttrSetaffinity(attr: Slot<Attr>, affinity: u64) -> KernelResult {
    attr.set(true, |attr| attr.affinity = affinity)
}
