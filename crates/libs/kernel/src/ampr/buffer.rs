//! The command buffer object.

use setebos_abi::{BadAddress, Errno, GuestAddr, KernelResult, Out, Ptr, assert_size, export};
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes};

use super::LIBRARY;
use super::command::Command;

/// The largest buffer, in bytes.
pub const LARGEST: u32 = 64 << 20;
/// A read has been recorded that a gather or a scatter can go on from.
pub const HAS_READ: u32 = 0x1_0000;
/// A mapping has been begun and not ended.
pub const MAPPING: u32 = 0x2_0000;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Header {
    pub flags: u32,
    pub used: u32,
    commands: u32,
    size: u32,
    pub bytes: Ptr<u8>,
}

assert_size!(Header, 0x18);

pub type Buffer = Ptr<Header>;

pub fn header(buffer: Buffer) -> KernelResult<Header> {
    buffer.read().map_err(|_| Errno::EINVAL)
}

/// Records a command. A full buffer is left as it was.
pub fn append(buffer: Buffer, command: Command) -> KernelResult {
    let (header, size) = (header(buffer)?, command.size()?);
    if size > header.size.saturating_sub(header.used).into() {
        return Err(Errno::EBUSY);
    }
    header.bytes.at(header.used.into()).write_slice(&command.encode()?)?;
    Ok(buffer.write(Header { used: header.used + size as u32, commands: header.commands.wrapping_add(1), ..header })?)
}

/// Records a command that needs one flag, or none, and then changes the flags.
pub fn append_with(buffer: Buffer, command: Command, needed: (u32, Errno), change: fn(u32) -> u32) -> KernelResult {
    if header(buffer)?.flags & needed.0 != needed.0 {
        return Err(needed.1);
    }
    append(buffer, command)?;
    Ok(buffer.update(|header| header.flags = change(header.flags))?)
}

#[export]
fn sceAmprCommandBufferConstructor(buffer: Out<Header>) -> KernelResult {
    buffer.write_optional(Header::new_zeroed())
}

/// The two words are where a console keeps the state of mapping and of gathering. Ours is in the flags.
#[export]
fn sceAmprAprCommandBufferConstructor(_buffer: Buffer, mapping: Out<u64>, gathering: Out<u64>) -> KernelResult {
    mapping.write_optional(0)?;
    gathering.write_optional(0)
}

/// A buffer owns nothing but the title's own memory.
#[export(
    also = "sceAmprAprCommandBufferDestructor",
    also = "sceAmprAmmCommandBufferDestructor",
    also = "sceAmprAmmCommandBufferConstructor"
)]
fn sceAmprCommandBufferDestructor(_buffer: Buffer) {}

#[export]
fn sceAmprCommandBufferSetBuffer(buffer: Buffer, bytes: Ptr<u8>, size: u32) -> KernelResult {
    if bytes.host(size.into()).is_err()
        || !bytes.addr().is_aligned(4)
        || !(4..=LARGEST).contains(&size)
        || !size.is_multiple_of(4)
    {
        return Err(Errno::EINVAL);
    }
    if header(buffer)?.bytes.is_null() {
        Ok(buffer.write(Header { bytes, size, ..Header::new_zeroed() })?)
    } else {
        Err(Errno::EBUSY)
    }
}

#[export]
fn sceAmprCommandBufferReset(buffer: Buffer) -> KernelResult {
    let Header { bytes, size, .. } = buffer.read().ok().filter(|header| !header.bytes.is_null()).ok_or(Errno::EPERM)?;
    Ok(buffer.write(Header { bytes, size, ..Header::new_zeroed() })?)
}

/// Takes its memory back, and returns that.
#[export]
fn sceAmprCommandBufferClearBuffer(buffer: Buffer) -> Result<GuestAddr, BadAddress> {
    buffer.update(|header| std::mem::replace(header, Header::new_zeroed()).bytes.addr())
}

#[export]
fn sceAmprCommandBufferGetBufferBaseAddress(buffer: Buffer) -> Result<GuestAddr, BadAddress> {
    Ok(buffer.read()?.bytes.addr())
}

#[export]
fn sceAmprCommandBufferGetSize(buffer: Buffer) -> Result<u32, BadAddress> {
    Ok(buffer.read()?.size)
}

#[export]
fn sceAmprCommandBufferGetCurrentOffset(buffer: Buffer) -> Result<u32, BadAddress> {
    Ok(buffer.read()?.used)
}

#[export]
fn sceAmprCommandBufferGetNumCommands(buffer: Buffer) -> Result<u32, BadAddress> {
    Ok(buffer.read()?.commands)
}

#[export]
fn sceAmprCommandBufferGetType(buffer: Buffer) -> Result<u32, BadAddress> {
    Ok(buffer.read()?.flags)
}
