//! Display buffers, and the attributes that groups of them share.

use setebos_abi::{GuestAddr, Out, Ptr, SceResult, assert_size, export};
use setebos_gpu::{Encoding, ScanOut};
use setebos_kernel::Process;
use setebos_tiling::{Components, Layout, Surface, TileMode};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::{BUFFERS, Handle, LIBRARY, errors};
use crate::hardware::Hardware;

const GROUPS: usize = 4;

#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Attribute {
    reserved: u32,
    /// 0 for tiled, and 1 for linear.
    tiling: u32,
    aspect_ratio: u32,
    width: u32,
    height: u32,
    pitch: u32,
    options: u64,
    format: u64,
    dcc_clear_color: u64,
    dcc_control: u32,
    padding: [u32; 7],
}

/// The PlayStation 4's form.
#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct OldAttribute {
    format: u32,
    tiling: u32,
    aspect_ratio: u32,
    width: u32,
    height: u32,
    pitch: u32,
    reserved: [u32; 4],
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct BufferAddresses {
    pixels: GuestAddr,
    metadata: GuestAddr,
    reserved: [u64; 2],
}

assert_size!(Attribute, 80);
assert_size!(OldAttribute, 40);
assert_size!(BufferAddresses, 32);

impl Attribute {
    /// What a buffer with these attributes is, but for its address.
    fn describe(&self) -> SceResult<ScanOut> {
        // The upper half is the layout and the colour space, and the lower half the order.
        let (components, encoding) = match self.format >> 32 {
            0x8000_0000 => (Components::X8x4, Encoding::Srgb),
            0x8100_0000 | 0x8100_0006 => (Components::P2_10_10_10, Encoding::Srgb),
            0x8100_0704 => (Components::P2_10_10_10, Encoding::Pq),
            0xc001_0006 => (Components::X16x4, Encoding::Linear),
            _ => return Err(errors::INVALID_PIXEL_FORMAT),
        };
        let blue_first = match self.format as u32 {
            0 => true,
            0x2200_0000 => false,
            _ => return Err(errors::INVALID_PIXEL_FORMAT),
        };
        let (mode, pitch) = match self.tiling {
            0 => (TileMode::RenderTarget, 0),
            1 if self.pitch == 0 || (self.width..=16384).contains(&self.pitch) => (TileMode::Linear, self.pitch),
            1 => return Err(errors::INVALID_PITCH),
            _ => return Err(errors::INVALID_TILING_MODE),
        };
        let surface = Surface { pitch, ..Surface::flat(mode, components.bytes(), self.width, self.height) };
        Layout::new(surface).map_err(|_| errors::INVALID_RESOLUTION)?;
        Ok(ScanOut { address: GuestAddr::NULL, surface, components, blue_first, encoding })
    }
}

/// The buffers that are registered with a port.
#[derive(Default)]
pub(super) struct Buffers {
    groups: [Option<ScanOut>; GROUPS],
    /// Each buffer's group and address.
    buffers: [Option<(usize, GuestAddr)>; BUFFERS],
}

fn check_memory(process: &Process, kind: &ScanOut, address: GuestAddr) -> SceResult {
    let bytes = Layout::new(kind.surface).map_err(|_| errors::INVALID_RESOLUTION)?.total_bytes();
    process.memory().walk(address, bytes, |_, _| true).map_err(|_| errors::INVALID_MEMORY)?;
    if address.is_aligned(1 << kind.surface.mode.block_bits()) { Ok(()) } else { Err(errors::MEMORY_INVALID_ALIGNMENT) }
}

impl Buffers {
    pub fn get(&self, index: u8) -> Option<ScanOut> {
        let (group, address) = (*self.buffers.get(usize::from(index))?)?;
        Some(ScanOut { address, ..self.groups[group]? })
    }

    fn register(&mut self, group: usize, first: usize, addresses: &[GuestAddr], kind: ScanOut) -> SceResult {
        let slots = self.buffers.get_mut(first..first + addresses.len()).ok_or(errors::INVALID_VALUE)?;
        let attributes = self.groups.get_mut(group).ok_or(errors::INVALID_VALUE)?;
        if attributes.is_some() || slots.iter().any(Option::is_some) {
            return Err(errors::SLOT_OCCUPIED);
        }
        *attributes = Some(kind);
        slots.iter_mut().zip(addresses).for_each(|(slot, &address)| *slot = Some((group, address)));
        Ok(())
    }

    fn members(&self, group: u32) -> SceResult<impl Iterator<Item = (u8, GuestAddr)> + use<>> {
        self.groups.get(group as usize).copied().flatten().ok_or(errors::INVALID_INDEX)?;
        Ok((0..)
            .zip(self.buffers)
            .filter_map(move |(index, slot)| Some((index, slot.filter(|it| it.0 == group as usize)?.1))))
    }
}

/// Reads the addresses of `count` buffers, and checks their memory.
fn addresses(
    process: &Process,
    kind: &ScanOut,
    count: u32,
    read: impl Fn(u64) -> Option<GuestAddr>,
) -> SceResult<Vec<GuestAddr>> {
    if !(1..=BUFFERS).contains(&(count as usize)) {
        return Err(errors::INVALID_VALUE);
    }
    let checked =
        |index| read(index).ok_or(errors::INVALID_ADDRESS).and_then(|it| check_memory(process, kind, it).map(|()| it));
    (0..count.into()).map(checked).collect()
}

#[export]
fn sceVideoOutSetBufferAttribute2(
    out: Out<Attribute>,
    format: u64,
    tiling: u32,
    width: u32,
    height: u32,
    options: u64,
    dcc_control: u32,
    dcc_clear_color: u64,
) -> SceResult {
    let attribute =
        Attribute { format, tiling, width, height, options, dcc_control, dcc_clear_color, ..Attribute::default() };
    out.write(attribute).map_err(|_| errors::INVALID_ADDRESS)
}

#[export]
fn sceVideoOutSetBufferAttribute(
    out: Out<OldAttribute>,
    format: u32,
    tiling: u32,
    aspect_ratio: u32,
    width: u32,
    height: u32,
    pitch: u32,
) -> SceResult {
    out.write(OldAttribute { format, tiling, aspect_ratio, width, height, pitch, reserved: [0; 4] })
        .map_err(|_| errors::INVALID_ADDRESS)
}

/// Category 1 is for compressed buffers. The renderer holds those uncompressed, so their metadata is not needed.
#[export]
fn sceVideoOutRegisterBuffers2(
    process: &Process,
    hardware: &Hardware,
    handle: Handle,
    group: u32,
    first: u32,
    buffers: Ptr<BufferAddresses>,
    count: u32,
    attribute: Ptr<Attribute>,
    category: u32,
    options: GuestAddr,
) -> SceResult {
    hardware.display.check_open(handle)?;
    let kind = attribute.read().ok().filter(|_| options.is_null()).ok_or(errors::INVALID_OPTION)?.describe()?;
    if category > 1 {
        return Err(errors::INVALID_CATEGORY);
    }
    let addresses = addresses(process, &kind, count, |index| Some(buffers.at(index).read().ok()?.pixels))?;
    hardware.display.with(handle, |port| port.buffers.register(group as usize, first as usize, &addresses, kind))
}

/// Returns the group that it chose.
#[export]
fn sceVideoOutRegisterBuffers(
    process: &Process,
    hardware: &Hardware,
    handle: Handle,
    first: u32,
    buffers: Ptr<GuestAddr>,
    count: u32,
    attribute: Ptr<OldAttribute>,
) -> SceResult<u32> {
    hardware.display.check_open(handle)?;
    let OldAttribute { format, tiling, width, height, pitch, .. } =
        attribute.read().map_err(|_| errors::INVALID_OPTION)?;
    let layout: u64 = match format & !0x2200 {
        0x8000_0000 => 0x8000_0000,
        0x8800_0000 | 0x8806_0000 => 0x8100_0000,
        0x8874_0000 => 0x8100_0704,
        0xc106_0000 => 0xc001_0006,
        _ => return Err(errors::INVALID_PIXEL_FORMAT),
    };
    let format = layout << 32 | u64::from(format & 0x2200) << 16;
    let kind = Attribute { format, tiling, width, height, pitch, ..Attribute::default() }.describe()?;
    let addresses = addresses(process, &kind, count, |index| buffers.at(index).read().ok())?;
    hardware.display.with(handle, |port| {
        let group = port.buffers.groups.iter().position(Option::is_none).ok_or(errors::NO_EMPTY_SLOT)?;
        port.buffers.register(group, first as usize, &addresses, kind).map(|()| group as u32)
    })
}

#[export]
fn sceVideoOutSubmitChangeBufferAttribute2(
    process: &Process,
    hardware: &Hardware,
    handle: Handle,
    group: u32,
    attribute: Ptr<Attribute>,
    options: GuestAddr,
) -> SceResult {
    let mut members = hardware.display.with(handle, |port| port.buffers.members(group))?;
    let kind = attribute.read().ok().filter(|_| options.is_null()).ok_or(errors::INVALID_OPTION)?.describe()?;
    members.try_for_each(|(_, address)| check_memory(process, &kind, address))?;
    hardware
        .display
        .with(handle, |port| port.buffers.members(group).map(|_| port.buffers.groups[group as usize] = Some(kind)))
}

/// A group cannot go while one of its buffers is on the screen, or on its way there.
#[export]
fn sceVideoOutUnregisterBuffers(hardware: &Hardware, handle: Handle, group: u32) -> SceResult {
    hardware.display.with(handle, |port| {
        if port.buffers.members(group)?.any(|(index, _)| port.is_busy(index)) {
            return Err(errors::RESOURCE_BUSY);
        }
        port.buffers.members(group)?.for_each(|(index, _)| port.buffers.buffers[usize::from(index)] = None);
        port.buffers.groups[group as usize] = None;
        Ok(())
    })
}
