//! Prints command buffers.

use std::io::{self, Write};

use setebos_abi::GuestAddr;

use crate::pm4::{self, Header, IndirectBuffer, Packet};
use crate::registers::Register;
use crate::{Error, MAX_NESTING};

/// How many buffers one listing follows. A cycle would otherwise never end.
const MAX_BUFFERS: u32 = 4096;

/// Prints a buffer, a packet to a line, and returns whether every packet decoded.
///
/// Register tables and called buffers are printed too, where `read` has the dwords at an address.
pub fn list_packets(
    words: &[u32],
    read: &dyn Fn(GuestAddr, u32) -> Option<Vec<u32>>,
    out: &mut dyn Write,
) -> io::Result<bool> {
    let mut listing = Listing { read, out, buffers: 0, sound: true };
    listing.buffer(words.to_vec(), 0)?;
    Ok(listing.sound)
}

struct Listing<'a> {
    read: &'a dyn Fn(GuestAddr, u32) -> Option<Vec<u32>>,
    out: &'a mut dyn Write,
    buffers: u32,
    sound: bool,
}

impl Listing<'_> {
    fn buffer(&mut self, mut words: Vec<u32>, depth: usize) -> io::Result<()> {
        let mut offset = 0;
        while let Some(header) = words.get(offset).copied().map(Header) {
            write!(self.out, "{:indent$}{offset:6}  ", "", indent = depth * 2)?;
            let past_end = Error::Malformed("the packet runs past the end of its buffer");
            let body = match header.dwords().and_then(|size| words[offset..].get(1..size as usize).ok_or(past_end)) {
                Ok(body) => body,
                Err(error) => return self.fail(&error),
            };
            offset += 1 + body.len();
            write!(self.out, "{:?}", header.opcode())?;
            match pm4::decode(header, body) {
                Err(error) => self.fail(&error)?,
                Ok(packet) => {
                    self.packet(&packet)?;
                    let Packet::Call(called) = packet else { continue };
                    match self.follow(called, depth)? {
                        Some(next) if called.chain => (words, offset) = (next, 0),
                        Some(inner) => self.buffer(inner, depth + 1)?,
                        None => {}
                    }
                }
            }
        }
        Ok(())
    }

    fn follow(&mut self, buffer: IndirectBuffer, depth: usize) -> io::Result<Option<Vec<u32>>> {
        self.buffers = self.buffers.saturating_add(1);
        if depth < MAX_NESTING && self.buffers <= MAX_BUFFERS {
            return Ok((self.read)(buffer.address, buffer.dwords));
        }
        writeln!(self.out, "not followed: a listing takes {MAX_BUFFERS} buffers, nested {MAX_NESTING} deep")?;
        Ok(None)
    }

    fn fail(&mut self, error: &Error) -> io::Result<()> {
        self.sound = false;
        writeln!(self.out, " error: {error}")
    }

    fn packet(&mut self, packet: &Packet<'_>) -> io::Result<()> {
        match *packet {
            Packet::Nop => {}
            Packet::SetRegisters { first, values } => {
                (0..).zip(values).try_for_each(|(index, &value)| self.register(first + index, value))?;
            }
            Packet::LoadRegisterPairs { space, address, count } => {
                write!(self.out, " {count} at {address}")?;
                let table = (self.read)(address, count * 2).unwrap_or_default();
                table.chunks_exact(2).try_for_each(|pair| self.register(space + (pair[0] & 0xffff), pair[1]))?;
            }
            _ => write!(self.out, " {packet:?}")?,
        }
        writeln!(self.out)
    }

    fn register(&mut self, register: Register, value: u32) -> io::Result<()> {
        write!(self.out, " {register:?}={value:#x}")
    }
}
