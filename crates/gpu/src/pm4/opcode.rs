//! Packet opcodes.

use std::fmt;

/// What a packet does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Opcode(pub u8);

macro_rules! opcodes {
    ($($name:ident = $value:literal,)*) => {
        #[allow(missing_docs, reason = "the names are AMD's")]
        impl Opcode {
            $(pub const $name: Self = Self($value);)*
        }

        impl fmt::Debug for Opcode {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self.0 {
                    $($value => f.pad(stringify!($name)),)*
                    other => write!(f, "opcode {other:#04x}"),
                }
            }
        }
    };
}

opcodes! {
    NOP = 0x10,
    SET_BASE = 0x11,
    CLEAR_STATE = 0x12,
    INDEX_BUFFER_SIZE = 0x13,
    DISPATCH_DIRECT = 0x15,
    DISPATCH_INDIRECT = 0x16,
    ATOMIC_MEM = 0x1e,
    SET_PREDICATION = 0x20,
    COND_EXEC = 0x22,
    DRAW_INDIRECT = 0x24,
    DRAW_INDEX_INDIRECT = 0x25,
    INDEX_BASE = 0x26,
    DRAW_INDEX_2 = 0x27,
    CONTEXT_CONTROL = 0x28,
    INDEX_TYPE = 0x2a,
    DRAW_INDIRECT_MULTI = 0x2c,
    DRAW_INDEX_AUTO = 0x2d,
    NUM_INSTANCES = 0x2f,
    DRAW_INDEX_OFFSET_2 = 0x35,
    WRITE_DATA = 0x37,
    DRAW_INDEX_INDIRECT_MULTI = 0x38,
    MEM_SEMAPHORE = 0x39,
    DRAW_INDEX_MULTI_INST = 0x3a,
    WAIT_REG_MEM = 0x3c,
    INDIRECT_BUFFER = 0x3f,
    COPY_DATA = 0x40,
    PFP_SYNC_ME = 0x42,
    SURFACE_SYNC = 0x43,
    COND_WRITE = 0x45,
    EVENT_WRITE = 0x46,
    EVENT_WRITE_EOP = 0x47,
    RELEASE_MEM = 0x49,
    DMA_DATA = 0x50,
    CONTEXT_REG_RMW = 0x51,
    ACQUIRE_MEM = 0x58,
    REWIND = 0x59,
    PRIME_UTCL2 = 0x5d,
    LOAD_SH_REG_INDEX = 0x63,
    LOAD_UCONFIG_REG_INDEX = 0x64,
    SET_CONFIG_REG = 0x68,
    SET_CONTEXT_REG = 0x69,
    SET_CONTEXT_REG_INDEX = 0x6a,
    SET_SH_REG = 0x76,
    SET_UCONFIG_REG = 0x79,
    SET_UCONFIG_REG_INDEX = 0x7a,
    GET_LOD_STATS = 0x8e,
    WAIT_REG_MEM64 = 0x93,
    SET_SH_REG_INDEX = 0x9b,
    LOAD_CONTEXT_REG_INDEX = 0x9f,
}
