//! PM4, the format of command buffers. One decoder serves execution and printing.

mod decode;
mod opcode;
mod packet;

pub use decode::decode;
pub use opcode::Opcode;
pub use packet::{Atomic, Comparison, Condition, Destination, IndirectBuffer, Packet, Predication, Release, Source};

use crate::{Error, field, flag};

/// The first dword of a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header(pub u32);

impl Header {
    /// A whole packet of one dword, which does nothing.
    pub const FILLER: Self = Self(0xffff_1000);
    /// The most dwords that a packet has, with its header.
    pub const MAX_DWORDS: u32 = 0x4001;

    /// The header of a packet of `dwords` dwords in all.
    pub const fn new(opcode: Opcode, dwords: u32) -> Self {
        Self(3 << 30 | (dwords.wrapping_sub(2) & 0x3fff) << 16 | (opcode.0 as u32) << 8)
    }

    /// The packet's size, with the header.
    pub const fn dwords(self) -> Result<u32, Error> {
        match self.0 >> 30 {
            2 => Ok(1),
            3 if self.0 >> 8 == Self::FILLER.0 >> 8 => Ok(1),
            3 => Ok(field(self.0, 16, 14) + 2),
            _ => Err(Error::Reserved("packet header", self.0)),
        }
    }

    /// What the packet does.
    pub const fn opcode(self) -> Opcode {
        if self.0 >> 30 == 2 { Opcode::NOP } else { Opcode(field(self.0, 8, 8) as u8) }
    }

    /// Whether predication can skip the packet.
    pub const fn is_predicated(self) -> bool {
        flag(self.0, 0)
    }

    /// Whether the packet is meant for the compute side of the graphics queue.
    pub const fn is_for_compute(self) -> bool {
        flag(self.0, 1)
    }
}
