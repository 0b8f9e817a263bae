//! The interpreter's address spaces.

use crate::micro::Space;

/// The size of the global data share.
pub const GDS_BYTES: usize = 1 << 16;

/// Guest memory. An access that is not wholly mapped gives false.
pub trait Memory {
    /// Reads bytes.
    fn read(&mut self, address: u64, bytes: &mut [u8]) -> bool;
    /// Writes bytes.
    fn write(&mut self, address: u64, bytes: &[u8]) -> bool;
    /// The address of a T#'s texel, given x, y, slice, level and sample, if it has that texel.
    fn texel(&mut self, descriptor: &[u32; 8], place: [u32; 5]) -> Option<u64>;
}

/// What the waves of a group share.
pub(super) struct Spaces<'a> {
    pub memory: &'a mut dyn Memory,
    pub gds: &'a mut [u8],
    pub lds: Vec<u8>,
    pub faults: u64,
}

impl Spaces<'_> {
    /// Reads up to eight bytes and, given new ones, writes those.
    pub(super) fn exchange(
        &mut self,
        space: Space,
        scratch: &mut [u8],
        address: u64,
        size: usize,
        new: Option<u64>,
    ) -> u64 {
        let (mut old, new) = ([0; 8], new.map(u64::to_le_bytes));
        let local = match space {
            Space::Lds => &mut self.lds[..],
            Space::Gds => &mut *self.gds,
            Space::Scratch => scratch,
            Space::Global | Space::Host => {
                let address = address & 0xffff_ffff_ffff;
                let mapped = self.memory.read(address, &mut old[..size])
                    && new.is_none_or(|new| self.memory.write(address, &new[..size]));
                self.faults += u64::from(!mapped);
                return if mapped { u64::from_le_bytes(old) } else { 0 };
            }
        };
        if let Some(bytes) = local.get_mut(address as u32 as usize..).and_then(|rest| rest.get_mut(..size)) {
            old[..size].copy_from_slice(bytes);
            bytes.copy_from_slice(&new.unwrap_or(old)[..size]);
        }
        u64::from_le_bytes(old)
    }
}
