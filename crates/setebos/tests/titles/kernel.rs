//! The kernel, from guest code. Each program asserts for itself.

use crate::harness::passes;

#[test]
fn memory() {
    passes("kernel/memory");
}
