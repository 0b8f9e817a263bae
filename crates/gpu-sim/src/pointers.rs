//! The pointers that shaders follow, in the guest's terms.

use std::mem::offset_of;
use std::ops::Range;

use setebos_abi::GuestAddr;
use setebos_gpu::descriptor::ImageDescriptor;
use setebos_shader::layout::{FlatInputs, Globals};
use setebos_shader::{Role, Stage};
use setebos_spirv_sim::limits::BUFFER_BYTES;
use setebos_spirv_sim::{self as sim, Source};
use setebos_tiling::Layout;
use zerocopy::IntoBytes;

use crate::launch::{Engine, Launch};
use crate::memory::Guest;

/// What one shader of a draw or dispatch followed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trace {
    /// The shader's address.
    pub shader: GuestAddr,
    /// `compute`, `vertex`, `hull`, `primitive` or `pixel`.
    pub stage: &'static str,
    /// The pointers, in the order of their first use.
    pub pointers: Vec<Pointer>,
}

/// An address through which a shader accessed memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pointer {
    /// The address as it is stored, before any offset.
    pub value: GuestAddr,
    /// What it leads to.
    pub kind: Kind,
    /// Where it is stored, from its lowest bits up. It is empty for an address that is written in the code.
    pub stored: Vec<Stored>,
    /// From the lowest byte that was accessed to the highest. For an image, all of it.
    pub reached: Range<GuestAddr>,
    /// Whether the shader stored through it. Stores to an image do not count.
    pub written: bool,
    /// Whether it depends on what is not known without drawing, such as a pixel's inputs. It may then reach further.
    pub uncertain: bool,
    /// Whether it leads to memory.
    pub mapped: bool,
}

/// What a pointer leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Plain memory. It is an address, or the base of a V#.
    Memory,
    /// An image. It is the base of a T#.
    Image,
}

/// A part of a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stored {
    /// Its first byte.
    pub store: Store,
    /// How many bytes.
    pub bytes: u8,
    /// The bit of the pointer at which the first byte lies.
    pub shift: i8,
}

/// Somewhere that a shader gets a value from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Store {
    /// Guest memory.
    Memory(GuestAddr),
    /// A byte offset in the global data share.
    Gds(u32),
    /// The user data of a shader: this one, or one that ran before and copied it.
    UserData {
        /// The number of that shader's [`Trace`], from 0.
        trace: usize,
        /// A byte offset from the first register.
        offset: u32,
    },
    /// The address of a shader's own code.
    Code {
        /// The number of that shader's [`Trace`].
        trace: usize,
    },
}

impl Engine {
    pub(crate) fn trace(&self, guest: &mut Guest<'_, '_>, launch: &Launch<'_>, found: Vec<sim::Pointer>) -> Trace {
        let stage = match &launch.stage {
            Stage::Compute(stage) if stage.role == Role::Hull => "hull",
            Stage::Compute(stage) if stage.role == Role::Primitive => "primitive",
            Stage::Compute(_) => "compute",
            Stage::Vertex(_) => "vertex",
            Stage::Pixel(_) => "pixel",
        };
        // The rest lead to our own tables, are null, or are only what an unknown input was taken to be.
        let is_guests =
            |it: &sim::Pointer| it.reached.start < BUFFER_BYTES && !(it.wild && (it.uncertain || it.value == 0));
        let pointers = found.into_iter().filter(is_guests).map(|it| self.pointer(guest, &it)).collect();
        Trace { shader: launch.entry, stage, pointers }
    }

    fn pointer(&self, guest: &mut Guest<'_, '_>, it: &sim::Pointer) -> Pointer {
        let stored =
            |&Source { place, bytes, shift }: &Source| Some(Stored { store: self.store(place)?, bytes, shift });
        let image =
            it.sources.first().filter(|source| source.shift == 8).and_then(|source| self.image(guest, source.place));
        let image = image.filter(|image| image.contains(&GuestAddr(it.reached.start)));
        Pointer {
            value: GuestAddr(it.value),
            kind: if image.is_some() { Kind::Image } else { Kind::Memory },
            stored: it.sources.iter().filter_map(stored).collect(),
            reached: image.unwrap_or(GuestAddr(it.reached.start)..GuestAddr(it.reached.end)),
            written: it.written,
            uncertain: it.uncertain,
            mapped: !it.wild,
        }
    }

    fn store(&self, sim::Place { buffer, offset }: sim::Place) -> Option<Store> {
        if buffer == self.areas.guest.buffer {
            return Some(Store::Memory(GuestAddr(offset)));
        } else if buffer == self.areas.globals.buffer {
            let offset = offset.checked_sub(offset_of!(Globals, gds) as u64)?;
            return (offset < self.gds.len() as u64).then_some(Store::Gds(offset as u32));
        }
        let trace = self.inputs.partition_point(|&start| start <= offset).checked_sub(1)?;
        match (offset - self.inputs[trace]) as usize {
            offset if buffer != self.areas.tables.buffer || offset >= size_of::<FlatInputs>() => None,
            offset if offset >= offset_of!(FlatInputs, code) => Some(Store::Code { trace }),
            offset => Some(Store::UserData { trace, offset: offset as u32 }),
        }
    }

    /// The memory of the image whose T# is at a place.
    fn image(&self, guest: &mut Guest<'_, '_>, place: sim::Place) -> Option<Range<GuestAddr>> {
        let mut words = [0_u32; 8];
        match self.store(place)? {
            Store::Memory(address) => guest.read(address, words.as_mut_bytes()).ok()?,
            _ => self.device.read(place, words.as_mut_bytes()).ok()?,
        }
        let descriptor = ImageDescriptor(words);
        let (address, surface) = descriptor.dimension().and_then(|_| descriptor.surface().ok())?;
        Some(address..address + Layout::new(surface).ok()?.total_bytes())
    }
}
