//! The simulated device's memory. Guest memory and the tables that describe it are made a page at a time, as a shader
//! touches them, so all of it is resident and none of it costs anything until then.

use std::collections::BTreeMap;
use std::mem::offset_of;

use setebos_abi::GuestAddr;
use setebos_gpu::Error;
use setebos_memory::AddressSpace;
use setebos_shader::layout::{DescriptorSlot, Globals, LEAF_PAGES, PAGE_SHIFT, PageTableLeaf, ROOT_LEAVES};
use setebos_spirv_sim::limits::BUFFER_BYTES;
use setebos_spirv_sim::{BufferId, Contents, Device, Fault, Host, PAGE_BYTES, Place};
use zerocopy::IntoBytes;

use crate::Read;

const LEAF_BYTES: u64 = size_of::<PageTableLeaf>().next_power_of_two() as u64;
/// How far a shader may read past the end of a buffer.
const SLACK: u64 = 16;

/// Guest memory.
pub(crate) struct Guest<'a, 'r> {
    pub space: &'a AddressSpace,
    pub read: Read<'r>,
}

impl Guest<'_, '_> {
    pub fn read(&mut self, address: GuestAddr, bytes: &mut [u8]) -> Result<(), Error> {
        if (self.read)(address, bytes) { Ok(()) } else { Err(Error::Unmapped { address, size: bytes.len() as u64 }) }
    }

    /// How many of some bytes are mapped, before the first that is not.
    pub fn extent(&self, address: GuestAddr, size: u64) -> u64 {
        let size = size.min(BUFFER_BYTES.saturating_sub(address.0));
        self.space.walk(address, size, |_, _| true).map_or_else(|bad| bad.0 - address, |()| size)
    }
}

impl setebos_shader::Memory for Guest<'_, '_> {
    fn read(&mut self, address: GuestAddr, words: &mut [u32]) -> bool {
        (self.read)(address, words.as_mut_bytes())
    }
}

/// A buffer, and its device address.
#[derive(Clone, Copy)]
pub(crate) struct Area {
    pub buffer: BufferId,
    pub address: u64,
}

/// The parts of the device's memory.
#[derive(Clone, Copy)]
pub(crate) struct Areas {
    /// An offset in it is a guest address.
    pub guest: Area,
    pub globals: Area,
    pub leaves: Area,
    pub lds: Area,
    /// Push constants, tables and other inputs.
    pub tables: Area,
    pub unknown: Area,
}

impl Areas {
    /// Unless the device is flat, a guest address is no device address, so a shader that confuses them fails.
    pub fn new(device: &mut Device, is_flat: bool) -> Result<Self, Fault> {
        let mut area = |name, number: u64, contents| {
            let (buffer, address) = (device.add_buffer(name, BUFFER_BYTES, contents)?, number * 2 * BUFFER_BYTES);
            device.map(address, BUFFER_BYTES, buffer.at(0)).map(|()| Area { buffer, address })
        };
        Ok(Self {
            guest: area("guest memory", (!is_flat).into(), Contents::Host)?,
            globals: area("the globals", 2, Contents::Host)?,
            leaves: area("the page table", 3, Contents::Host)?,
            lds: area("LDS", 4, Contents::Host)?,
            tables: area("the tables", 5, Contents::Zeros)?,
            unknown: area("what is unknown", 6, Contents::Unknown)?,
        })
    }
}

/// Makes the pages that a shader asks for.
pub(crate) struct Pages<'a, 'g, 'r> {
    pub guest: &'a mut Guest<'g, 'r>,
    pub areas: Areas,
    pub gds: &'a [u8],
    pub descriptors: &'a BTreeMap<usize, DescriptorSlot>,
}

/// Copies those bytes of `from`, which lie at `source`, that `to` has room for at `target`.
pub(crate) fn overlay(to: &mut [u8], target: u64, from: &[u8], source: u64) {
    let (to, from) =
        (to.get_mut(source.saturating_sub(target) as usize..), from.get(target.saturating_sub(source) as usize..));
    if let (Some(to), Some(from)) = (to, from) {
        let size = to.len().min(from.len());
        to[..size].copy_from_slice(&from[..size]);
    }
}

impl Pages<'_, '_, '_> {
    fn globals(&self, start: u64, page: &mut [u8]) {
        overlay(page, start, self.gds, offset_of!(Globals, gds) as u64);
        let root = offset_of!(Globals, root) as u64;
        for leaf in (start.saturating_sub(root) / 8..ROOT_LEAVES as u64).take(PAGE_BYTES / 8) {
            overlay(page, start, (self.areas.leaves.address + leaf * LEAF_BYTES).as_bytes(), root + 8 * leaf);
        }
        for (index, slot) in self.descriptors {
            let at = offset_of!(Globals, descriptors) + index * size_of::<DescriptorSlot>();
            overlay(page, start, [&slot.words[..], &[slot.tag, slot.index]].concat().as_bytes(), at as u64);
        }
    }

    fn leaf(&self, start: u64, page: &mut [u8]) {
        for (entry, bytes) in (start % LEAF_BYTES / 8..LEAF_PAGES as u64).zip(page.chunks_mut(8)) {
            let address = (start / LEAF_BYTES * LEAF_PAGES as u64 + entry) << PAGE_SHIFT;
            if self.guest.extent(GuestAddr(address), 1) != 0 {
                bytes.copy_from_slice((self.areas.guest.address + address).as_bytes());
            }
        }
    }
}

impl Host for Pages<'_, '_, '_> {
    fn read(&mut self, Place { buffer, offset }: Place, page: &mut [u8; PAGE_BYTES]) -> bool {
        let Areas { guest, globals, leaves, .. } = self.areas;
        if buffer == guest.buffer {
            let is_slack =
                |it: &Guest<'_, '_>| guest.address != 0 && it.extent(GuestAddr(offset.wrapping_sub(SLACK)), 1) != 0;
            return (self.guest.read)(GuestAddr(offset), page) || is_slack(self.guest);
        } else if buffer == globals.buffer {
            self.globals(offset, page);
        } else if buffer == leaves.buffer {
            self.leaf(offset, page);
        }
        true
    }
}
