//! The host's processor, where it is the guest's kind.

use std::arch::asm;
use std::arch::x86_64::{__cpuid, __cpuid_count, __rdtscp, _rdtsc};

use crate::Extensions;

/// A feature that every title uses and this processor lacks.
pub fn lacking_feature() -> Option<&'static str> {
    let features = [
        ("AVX2", is_x86_feature_detected!("avx2")),
        ("BMI2", is_x86_feature_detected!("bmi2")),
        ("FMA", is_x86_feature_detected!("fma")),
    ];
    features.into_iter().find(|(_, present)| !present).map(|(name, _)| name)
}

pub fn missing_extensions() -> Extensions {
    let (features, extended) = (__cpuid_count(7, 0), __cpuid(0x8000_0001).ecx);
    let capacities = __cpuid(0x8000_0008).ebx;
    let present = [
        (Extensions::SSE4A, extended >> 6),
        (Extensions::SHA, features.ebx >> 29),
        (Extensions::MONITORX, extended >> 29),
        (Extensions::CLZERO, capacities),
        (Extensions::RDPRU, capacities >> 4),
        (Extensions::RDPID, features.ecx >> 22),
        (Extensions::CLWB, features.ebx >> 24 & features.ebx >> 23),
    ];
    present.into_iter().filter(|(_, bits)| bits & 1 == 0).map(|(group, _)| group).collect()
}

/// The time-stamp counter.
#[inline]
pub fn time_stamp() -> u64 {
    // SAFETY: every x86-64 processor has this instruction.
    unsafe { _rdtsc() }
}

pub fn processor_id() -> u32 {
    let mut processor = 0;
    // SAFETY: every processor with AVX2 has this instruction.
    unsafe { __rdtscp(&mut processor) };
    processor
}

/// `mxcsr` and the x87 control word.
#[inline]
pub fn float_control() -> (u32, u16) {
    let (mut sse, mut x87) = (0_u32, 0_u16);
    // SAFETY: this only stores to the two locals.
    unsafe {
        asm!("stmxcsr [{}]", "fnstcw [{}]", in(reg) &mut sse, in(reg) &mut x87, options(nostack, preserves_flags))
    };
    (sse, x87)
}

#[inline]
pub fn set_float_control(sse: u16, x87: u16) {
    // SAFETY: no reserved bit is set. The guest's calls to us run under the new modes too, but no unsafe code in
    // them depends on how a float is rounded.
    unsafe { asm!("ldmxcsr [{}]", "fldcw [{}]", in(reg) &u32::from(sse), in(reg) &x87, options(nostack, readonly)) };
}
