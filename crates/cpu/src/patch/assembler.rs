//! Writes code for a known address.

use iced_x86::{Encoder, Instruction};
use setebos_abi::GuestAddr;

/// The length of `jmp rel32`.
pub const JUMP: usize = 5;

pub struct Assembler {
    start: GuestAddr,
    pub bytes: Vec<u8>,
}

/// A jump, if it reaches.
pub fn jump(from: GuestAddr, to: GuestAddr) -> Option<[u8; JUMP]> {
    let [a, b, c, d] = i32::try_from((to - (from + JUMP as u64)) as i64).ok()?.to_le_bytes();
    Some([0xe9, a, b, c, d])
}

impl Assembler {
    /// The length of what [`Self::move_stack`] writes.
    pub const MOVE_STACK: usize = 8;

    pub fn new(start: GuestAddr) -> Self {
        Self { start, bytes: Vec::new() }
    }

    pub fn here(&self) -> GuestAddr {
        self.start + self.bytes.len() as u64
    }

    pub fn put(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    pub fn encode(&mut self, instruction: &Instruction) -> Option<()> {
        let mut encoder = Encoder::new(64);
        encoder.encode(instruction, self.here().0).ok()?;
        self.put(&encoder.take_buffer());
        Some(())
    }

    pub fn jump(&mut self, to: GuestAddr) -> Option<()> {
        jump(self.here(), to).map(|jump| self.put(&jump))
    }

    /// `lea rsp, [rsp + bytes]`, which keeps the flags.
    pub fn move_stack(&mut self, bytes: i32) {
        self.put(&[0x48, 0x8d, 0xa4, 0x24]);
        self.put(&bytes.to_le_bytes());
    }

    /// Makes the 32 bits that end at the offset `end` the distance from there to `target`.
    pub fn link(&mut self, end: usize, target: GuestAddr) {
        let distance = (target - (self.start + end as u64)) as u32;
        self.bytes[end - 4..end].copy_from_slice(&distance.to_le_bytes());
    }
}
