//! Moves data straight in guest memory, for back ends that keep no copies of it.

use setebos_abi::GuestAddr;
use setebos_memory::AddressSpace;

use crate::{Error, Place};

/// The most that one copy or fill moves.
const MAX_TRANSFER: u64 = 1 << 28;

/// Carries out the transfers of a [`Renderer`](crate::Renderer) at once, on the CPU.
pub struct DirectTransfers<'a> {
    /// Guest memory.
    pub space: &'a AddressSpace,
    /// The global data share.
    pub gds: &'a mut [u8],
}

impl DirectTransfers<'_> {
    /// Reads guest memory.
    pub fn read(&self, address: GuestAddr, bytes: &mut [u8]) -> Result<(), Error> {
        self.space.peek(address, bytes).map_err(|_| Error::Unmapped { address, size: bytes.len() as u64 })
    }

    /// Writes bytes.
    pub fn write(&mut self, to: Place, bytes: &[u8]) -> Result<(), Error> {
        match to {
            Place::Memory(address) => {
                self.space.poke(address, bytes).map_err(|_| Error::Unmapped { address, size: bytes.len() as u64 })
            }
            Place::Gds(offset) => self.gds(offset, bytes.len()).map(|gds| gds.copy_from_slice(bytes)),
        }
    }

    /// Copies `size` bytes. The two places may overlap.
    pub fn copy(&mut self, to: Place, from: Place, size: u64) -> Result<(), Error> {
        Error::check_limit("the size of a copy", size, MAX_TRANSFER)?;
        let mut bytes = vec![0; size as usize];
        match from {
            Place::Memory(address) => self.read(address, &mut bytes)?,
            Place::Gds(offset) => bytes.copy_from_slice(self.gds(offset, size as usize)?),
        }
        self.write(to, &bytes)
    }

    /// Fills `size` bytes with a repeated dword.
    pub fn fill(&mut self, to: Place, value: u32, size: u64) -> Result<(), Error> {
        Error::check_limit("the size of a fill", size, MAX_TRANSFER)?;
        self.write(to, &value.to_le_bytes().repeat(size.div_ceil(4) as usize)[..size as usize])
    }

    fn gds(&mut self, offset: u32, size: usize) -> Result<&mut [u8], Error> {
        let bytes = self.gds.get_mut(offset as usize..).and_then(|rest| rest.get_mut(..size));
        bytes.ok_or(Error::Malformed("a transfer runs past the end of GDS"))
    }
}
