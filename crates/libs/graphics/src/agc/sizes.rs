//! Size queries for commands that titles build inline, or with a constructor of another name.
//!
//! No recording shows them. Each is the size of the packet that AMD's command processor has for the job.

use setebos_abi::export;

use super::LIBRARY;

macro_rules! sizes {
    ($($dwords:literal: $name:ident $($also:literal)*;)*) => {$(
        #[export($(also = $also),*)]
        fn $name() -> u32 {
            $dwords * 4
        }
    )*};
}

sizes! {
    4: sceAgcDcbSetBaseDrawIndirectArgsGetSize "sceAgcDcbSetBaseDispatchIndirectArgsGetSize";
    4: sceAgcDcbBeginOcclusionQueryGetSize "sceAgcDcbEndOcclusionQueryGetSize";
    4: sceAgcDcbSetPredicationDisableGetSize "sceAgcDcbSetBoolPredicationEnableGetSize";
    4: sceAgcDcbSetZPassPredicationEnableGetSize;
    4: sceAgcDcbSetIndexIndirectArgsGetSize;
    8: sceAgcDcbQueueEndOfShaderActionGetSize "sceAgcAcbQueueEndOfShaderActionGetSize";
    9: sceAgcDcbAtomicMemGetSize "sceAgcAcbAtomicMemGetSize";
    9: sceAgcCbCondWriteGetSize;
    11: sceAgcDcbAtomicGdsGetSize "sceAgcAcbAtomicGdsGetSize";
}

/// The most that some registers take, which is when no two are neighbours.
#[export(also = "sceAgcCbSetUcRegistersDirectGetSize")]
fn sceAgcCbSetShRegistersDirectGetSize(count: u32) -> u32 {
    count.wrapping_mul(3 * 4)
}
