//! One entry of the address space, and its attributes.

use std::ops::Range;

use setebos_abi::{GuestAddr, Word};

use crate::{BackingAddr, MemoryType};

bitflags::bitflags! {
    /// Who may touch a mapping, in the guest's bits. Bits without a name are kept, and reported back.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
    pub struct Protection: u32 {
        /// The CPU may read.
        const READ = 0x01;
        /// The CPU may write, and read.
        const WRITE = 0x02;
        /// The CPU may execute.
        const EXECUTE = 0x04;
        /// The GPU may read.
        const GPU_READ = 0x10;
        /// The GPU may write.
        const GPU_WRITE = 0x20;
        /// AMPR and the audio processor may read.
        const ENGINES_READ = 0x140;
        /// AMPR and the audio processor may write.
        const ENGINES_WRITE = 0x280;
        /// The CPU may read and write.
        const READ_WRITE = 0x03;
        /// The CPU and the GPU may read and write.
        const SHARED = 0x33;
        const _ = !0;
    }
}

/// A kind of access by the CPU.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// A load.
    Read,
    /// A store.
    Write,
    /// An instruction fetch.
    Execute,
}

impl Protection {
    /// Whether the host lets the CPU make this access.
    ///
    /// That is a little more than the bits say. Text that is execute-only on a console can be read, since few hosts
    /// can forbid it, and the CPU has the rights of the GPU and the other engines too, as in other emulators.
    pub fn allows(self, access: Access) -> bool {
        match access {
            Access::Read => self.intersects(Self::SHARED | Self::EXECUTE | Self::ENGINES_READ | Self::ENGINES_WRITE),
            Access::Write => self.intersects(Self::WRITE | Self::GPU_WRITE | Self::ENGINES_WRITE),
            Access::Execute => self.contains(Self::EXECUTE),
        }
    }
}

impl Word for Protection {
    fn from_word(word: u64) -> Self {
        Self::from_bits_retain(word as u32)
    }

    fn to_word(self) -> u64 {
        self.bits().into()
    }
}

/// What a region is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    /// Addresses set aside, with no memory.
    Reserved,
    /// Addresses set aside for a memory pool.
    PoolReserved,
    /// A view of direct memory.
    Direct(MemoryType),
    /// Flexible memory, which counts against the title's budget.
    Flexible,
    /// Committed pool memory.
    Pooled(MemoryType),
    /// Memory that AMM has handed out, from what the title gave it.
    Supplied(MemoryType),
    /// A module's segment.
    Module,
    /// A thread's stack.
    Stack,
    /// The system's own memory.
    System,
}

impl Usage {
    /// Whether there is memory behind the addresses.
    pub fn is_committed(self) -> bool {
        !matches!(self, Self::Reserved | Self::PoolReserved)
    }
}

/// A region's name: up to 31 bytes, and zeros.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Name(pub [u8; 32]);

impl Name {
    /// A name of as much of `text` as fits.
    pub fn new(text: impl AsRef<[u8]>) -> Self {
        let (text, mut name) = (text.as_ref(), [0; 32]);
        let length = text.len().min(31);
        name[..length].copy_from_slice(&text[..length]);
        Self(name)
    }
}

impl std::fmt::Debug for Name {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let length = self.0.iter().position(|&byte| byte == 0).unwrap_or(32);
        String::from_utf8_lossy(&self.0[..length]).fmt(f)
    }
}

/// A run of pages with the same attributes, and consecutive backing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Region {
    /// Its first byte.
    pub start: GuestAddr,
    /// The byte after its last.
    pub end: GuestAddr,
    /// What lies behind its first byte, unless it is only reserved.
    pub backing: Option<BackingAddr>,
    /// What it is for.
    pub usage: Usage,
    /// Who may touch it.
    pub protection: Protection,
    /// Its name.
    pub name: Name,
    /// Which mapping it is a part of. Only parts of one mapping are ever joined again.
    pub(crate) serial: u64,
}

impl Region {
    /// Its size in bytes.
    pub fn size(&self) -> u64 {
        self.end - self.start
    }

    /// The backing that it shows.
    pub fn backing_range(&self) -> Option<Range<BackingAddr>> {
        self.backing.map(|start| start..start + self.size())
    }

    /// The part of it that lies in `range`, which must overlap it.
    pub fn clipped(mut self, range: &Range<GuestAddr>) -> Self {
        let start = self.start.max(range.start);
        self.backing = self.backing.map(|backing| backing + (start - self.start));
        Self { start, end: self.end.min(range.end), ..self }
    }

    /// Whether `next` could be the rest of this region.
    pub(crate) fn continues_into(&self, next: &Self) -> bool {
        let backing = self.backing.map(|backing| backing + self.size());
        *next == Self { start: self.end, end: next.end, backing, ..*self }
    }
}
