//! Reads the indices and indirect arguments of a draw, through whatever has a back end's newest bytes.

use setebos_abi::GuestAddr;
use zerocopy::IntoBytes;

use crate::{Error, IndexBuffer, IndirectDraws};

impl IndexBuffer {
    /// Reads `count` indices from index `first`. The caller keeps `count` within its own limit.
    pub fn read(
        self,
        first: u32,
        count: u32,
        read: impl FnOnce(GuestAddr, &mut [u8]) -> Result<(), Error>,
    ) -> Result<Vec<u32>, Error> {
        let size = self.index_bytes as usize;
        let mut bytes = vec![0; count as usize * size];
        let present = self.length.saturating_sub(first).min(count) as usize * size;
        read(self.address + u64::from(first) * size as u64, &mut bytes[..present])?;
        let value = |index: &[u8]| index.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte));
        Ok(bytes.chunks(size).map(value).collect())
    }
}

impl IndirectDraws {
    /// Reads each draw's count, instances, first index, base vertex and first instance. Without indices, the first
    /// index is 0 and the base is the first vertex. More than `max_draws` draws are an error.
    pub fn read(
        &self,
        indexed: bool,
        max_draws: u64,
        mut read: impl FnMut(GuestAddr, &mut [u8]) -> Result<(), Error>,
    ) -> Result<Vec<[u32; 5]>, Error> {
        let mut limit = u32::MAX;
        self.count_address.map_or(Ok(()), |address| read(address, limit.as_mut_bytes()))?;
        let count = self.count.min(limit);
        Error::check_limit("the number of draws", count.into(), max_draws)?;
        let arguments = |number: u32| {
            let (mut words, address) = ([0_u32; 5], self.address + u64::from(number) * u64::from(self.stride));
            read(address, words[..if indexed { 5 } else { 4 }].as_mut_bytes())?;
            Ok(if indexed { words } else { [words[0], words[1], 0, words[2], words[3]] })
        };
        (0..count).map(arguments).collect()
    }
}
