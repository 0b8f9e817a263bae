//! Commands, and their records.

use setebos_abi::{Errno, KernelResult};

/// The longest record that has fields.
const LONGEST: usize = 48;

macro_rules! commands {
    ($($(#[$doc:meta])* $code:literal $name:ident $bytes:literal { $($field:ident: $bits:literal),* })*) => {
        /// A command. In a record, a byte says which, and its fields follow with the given numbers of bits.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Command {
            $($(#[$doc])* $name { $($field: u64),* },)*
        }

        impl Command {
            /// The first bytes of its record. Fails if a field is too large.
            pub fn encode(self) -> KernelResult<Vec<u8>> {
                match self {
                    $(Self::$name { $($field),* } => pack($bytes, &[($code, 8), $(($field, $bits)),*]),)*
                }
            }

            /// The command that `bytes` start with, and the size of its record.
            pub fn decode(bytes: &[u8]) -> Option<(Self, usize)> {
                let mut position = 8;
                let (command, size) = match bytes.first()? {
                    $($code => (Self::$name { $($field: unpack(bytes, &mut position, $bits)?),* }, $bytes),)*
                    _ => return None,
                };
                Some((command, size + command.trailing())).filter(|(_, size)| *size <= bytes.len())
            }
        }
    };
}

commands! {
    /// Does nothing. So many more dwords belong to its record.
    1 Skip 4 { dwords: 24 }
    /// Sizes are one less than the number of bytes. A far form is for offsets that do not fit the near one.
    2 Read 20 { file: 32, to: 40, size: 32, offset: 32 }
    3 ReadFar 24 { file: 32, to: 40, size: 32, offset: 40 }
    /// Reads from elsewhere in the same file, to where the last read ended.
    4 Gather 8 { size: 32, offset: 18 }
    5 GatherFar 12 { size: 32, offset: 40 }
    /// Reads on in the same file, to somewhere else.
    6 Scatter 12 { to: 40, size: 32 }
    7 GatherScatter 16 { to: 40, size: 32, offset: 32 }
    8 GatherScatterFar 20 { to: 40, size: 32, offset: 40 }
    9 Event 32 { queue: 32, id: 32, data: 64 }
    10 Write 32 { address: 40, value: 64 }
    11 WriteTime 32 { address: 40 }
    /// Writes one counter or two.
    12 WriteCounters 32 { address: 40, counter: 8, count: 2 }
    13 SetCounter 32 { counter: 8, value: 64 }
    14 WaitForAddress 32 { address: 40, value: 64, comparison: 8 }
    15 WaitForCounter 32 { counter: 8, value: 64, comparison: 8 }
    /// Addresses and sizes are in pages. The short forms are APR's, and the long ones AMM's.
    16 MapShort 12 { page: 26, pages: 26, kind: 8, protection: 16 }
    17 Map 32 { page: 26, pages: 26, kind: 8, protection: 16 }
    18 MapDirectShort 16 { page: 26, pages: 26, kind: 8, protection: 16, physical: 26 }
    19 MapDirect 48 { page: 26, pages: 26, kind: 8, protection: 16, physical: 26 }
    20 Unmap 32 { page: 26, pages: 26 }
}

impl Command {
    fn trailing(self) -> usize {
        if let Self::Skip { dwords } = self { dwords as usize * 4 } else { 0 }
    }

    /// The size of its record.
    pub fn size(self) -> KernelResult<u64> {
        Ok((self.encode()?.len() + self.trailing()) as u64)
    }
}

fn pack(size: usize, fields: &[(u64, usize)]) -> KernelResult<Vec<u8>> {
    let (mut bytes, mut position) = (vec![0; LONGEST + 16], 0);
    for &(value, bits) in fields {
        if u128::from(value) >> bits != 0 {
            return Err(Errno::EINVAL);
        }
        let shifted = (u128::from(value) << (position % 8)).to_le_bytes();
        bytes[position / 8..].iter_mut().zip(shifted).for_each(|(byte, more)| *byte |= more);
        position += bits;
    }
    debug_assert!(position <= 8 * size);
    bytes.truncate(size);
    Ok(bytes)
}

fn unpack(bytes: &[u8], position: &mut usize, bits: usize) -> Option<u64> {
    let start = std::mem::replace(position, *position + bits);
    let covering = bytes.get(start / 8..position.div_ceil(8))?;
    let value = covering.iter().rfold(0_u128, |value, &byte| value << 8 | u128::from(byte));
    Some((value >> (start % 8) & ((1 << bits) - 1)) as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_record_holds_its_largest_fields() {
        for code in 2..=20 {
            let (command, size) = Command::decode(&[&[code], &[0xff; LONGEST][..]].concat()).unwrap();
            let record = command.encode().unwrap();
            assert_eq!(Command::decode(&record), Some((command, size)));
            assert_eq!(Command::decode(&record[..size - 1]), None);
        }
        assert_eq!(Command::Gather { size: 0, offset: 1 << 18 }.encode(), Err(Errno::EINVAL));
    }
}
