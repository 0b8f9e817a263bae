//! From a packet's dwords to its meaning.

use setebos_abi::GuestAddr;

use super::{
    Atomic, Comparison, Condition, Destination, Header, IndirectBuffer, Opcode, Packet, Predication, Release, Source,
};
use crate::registers::{self, Register};
use crate::{Error, Place, field, flag};

const TOO_SHORT: Error = Error::Malformed("the packet is too short");

/// Decodes the packet that has this header and these dwords after it.
#[inline]
pub fn decode(header: Header, body: &[u32]) -> Result<Packet<'_>, Error> {
    Ok(match header.opcode() {
        Opcode::NOP | Opcode::CONTEXT_CONTROL | Opcode::PRIME_UTCL2 => Packet::Nop,

        Opcode::SET_CONFIG_REG => set_registers(Register::CONFIG, body)?,
        Opcode::SET_CONTEXT_REG | Opcode::SET_CONTEXT_REG_INDEX => set_registers(Register::CONTEXT, body)?,
        Opcode::SET_SH_REG | Opcode::SET_SH_REG_INDEX => set_registers(Register::SHADER, body)?,
        Opcode::SET_UCONFIG_REG | Opcode::SET_UCONFIG_REG_INDEX => set_registers(Register::USER_CONFIG, body)?,
        Opcode::LOAD_CONTEXT_REG_INDEX => load_registers(Register::CONTEXT, take(body)?),
        Opcode::LOAD_SH_REG_INDEX => load_registers(Register::SHADER, take(body)?),
        Opcode::LOAD_UCONFIG_REG_INDEX => load_registers(Register::USER_CONFIG, take(body)?),
        Opcode::CONTEXT_REG_RMW => {
            let [offset, mask, value] = take(body)?;
            Packet::ModifyRegister { register: Register::CONTEXT + (offset & 0xffff), mask, value }
        }
        Opcode::CLEAR_STATE => Packet::ClearState(take::<1>(body)?[0] & 0xf),
        Opcode::INDEX_TYPE => set_register(registers::VGT_INDEX_TYPE, body)?,
        Opcode::NUM_INSTANCES => set_register(registers::VGT_NUM_INSTANCES, body)?,

        Opcode::SET_BASE => match take(body)? {
            [kind, low, high] if kind & 0xf == 1 => {
                Packet::SetBase { compute: header.is_for_compute(), address: address(low, high) }
            }
            [kind, ..] => return Err(Error::Reserved("base index", kind)),
        },
        Opcode::INDEX_BASE => take(body).map(|[low, high]| Packet::IndexBase(address(low, high)))?,
        Opcode::INDEX_BUFFER_SIZE => Packet::IndexBufferSize(take::<1>(body)?[0]),
        Opcode::DRAW_INDEX_AUTO => match take(body)? {
            [_, initiator] if flag(initiator, 6) => Packet::DrawStreamed,
            [count, _] => Packet::DrawAuto { count },
        },
        Opcode::DRAW_INDEX_2 => {
            let [length, low, high, count, _] = take(body)?;
            Packet::DrawIndexed { address: address(low, high), length, count }
        }
        Opcode::DRAW_INDEX_MULTI_INST => {
            let [count, low, high, _, _, _, objects, _] = take(body)?;
            Packet::DrawObjects { address: address(low, high), count, objects }
        }
        Opcode::DRAW_INDEX_OFFSET_2 => {
            take(body).map(|[length, first, count, _]| Packet::DrawIndexedOffset { first, length, count })?
        }
        opcode @ (Opcode::DRAW_INDIRECT | Opcode::DRAW_INDEX_INDIRECT) => {
            let [offset, vertex, instance, _] = take(body)?;
            let (indexed, locations) = (opcode == Opcode::DRAW_INDEX_INDIRECT, [vertex & 0xffff, instance & 0xffff, 0]);
            Packet::DrawIndirect { indexed, offset, locations, count: 1, count_address: None, stride: 0 }
        }
        opcode @ (Opcode::DRAW_INDIRECT_MULTI | Opcode::DRAW_INDEX_INDIRECT_MULTI) => {
            let [offset, vertex, instance, control, count, low, high, stride, _] = take(body)?;
            Packet::DrawIndirect {
                indexed: opcode == Opcode::DRAW_INDEX_INDIRECT_MULTI,
                offset,
                locations: [vertex, instance, if flag(control, 31) { control } else { 0 }].map(|word| word & 0xffff),
                count,
                count_address: flag(control, 30).then(|| address(low & !3, high)),
                stride,
            }
        }
        Opcode::DISPATCH_DIRECT => {
            take(body).map(|[x, y, z, initiator]| Packet::Dispatch { size: [x, y, z], initiator })?
        }
        Opcode::DISPATCH_INDIRECT => match *body {
            [offset, initiator] => Packet::DispatchIndirect { address: address(offset, 0), relative: true, initiator },
            [low, high, initiator, ..] => {
                Packet::DispatchIndirect { address: address(low, high), relative: false, initiator }
            }
            _ => return Err(TOO_SHORT),
        },

        Opcode::INDIRECT_BUFFER if body.len() == 13 => branch(take(body)?)?,
        Opcode::INDIRECT_BUFFER => Packet::Call(indirect_buffer(take(body)?)),
        Opcode::COND_EXEC => {
            let [low, high, _, dwords] = take(body)?;
            Packet::SkipIfZero { address: address(low & !3, high), dwords: dwords & 0x3fff }
        }
        Opcode::SET_PREDICATION => predication(take(body)?)?,
        Opcode::WAIT_REG_MEM => {
            let [control, low, high, reference, mask, _] = take(body)?;
            Packet::Wait(poll(control, [low, high], 4, reference.into(), mask.into())?)
        }
        Opcode::WAIT_REG_MEM64 => {
            let [control, low, high, reference_low, reference_high, mask_low, mask_high, _] = take(body)?;
            Packet::Wait(poll(control, [low, high], 8, wide(reference_low, reference_high), wide(mask_low, mask_high))?)
        }
        Opcode::REWIND => Packet::Rewind { valid: flag(take::<1>(body)?[0], 31) },

        Opcode::WRITE_DATA => {
            let [control, low, high] = take(body)?;
            let to = destination(field(control, 8, 4), low, high)?;
            Packet::Write { to, values: &body[3..], advance: !flag(control, 16) }
        }
        Opcode::COND_WRITE => {
            let [control, low, high, reference, mask, to_low, to_high, value] = take(body)?;
            let condition = poll(control, [low, high], 4, reference.into(), mask.into())?;
            Packet::WriteIf { condition, to: destination(field(control, 8, 2), to_low, to_high)?, value }
        }
        Opcode::COPY_DATA => copy_data(take(body)?)?,
        Opcode::DMA_DATA => dma_data(take(body)?)?,
        Opcode::ATOMIC_MEM => {
            let [control, low, high, operand_low, operand_high, expected_low, expected_high, _] = take(body)?;
            Packet::Atomic(Atomic {
                address: address(low, high),
                operation: control & 0x7f,
                operand: wide(operand_low, operand_high),
                expected: wide(expected_low, expected_high),
                retry: field(control, 8, 4) == 1,
            })
        }

        Opcode::MEM_SEMAPHORE => {
            let [low, high, control] = take(body)?;
            match field(control, 29, 3) {
                6 => Packet::Signal { address: address(low & !7, high), binary: flag(control, 20) },
                7 => Packet::Take(address(low & !7, high)),
                other => return Err(Error::Reserved("semaphore operation", other)),
            }
        }

        Opcode::EVENT_WRITE => Packet::Event {
            event: take::<1>(body)?[0] as u8 & 0x3f,
            address: take(body).ok().map(|[_, low, high]| address(low & !7, high)),
        },
        Opcode::EVENT_WRITE_EOP => take(body).and_then(|[_, low, high, a, b]| release([high, low, high, a, b, 0]))?,
        Opcode::RELEASE_MEM => release(take(body.get(1..).ok_or(TOO_SHORT)?)?)?,
        Opcode::ACQUIRE_MEM => Packet::Acquire { code: body.get(6).is_some_and(|caches| caches & 3 != 0) },
        Opcode::SURFACE_SYNC | Opcode::PFP_SYNC_ME => Packet::Acquire { code: false },
        Opcode::GET_LOD_STATS => {
            take(body).map(|[size, low, high]| Packet::LodStatistics { address: address(low & !63, high), size })?
        }
        unknown => return Err(Error::Reserved("opcode", unknown.0.into())),
    })
}

fn take<const N: usize>(body: &[u32]) -> Result<[u32; N], Error> {
    body.first_chunk().copied().ok_or(TOO_SHORT)
}

fn wide(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

fn address(low: u32, high: u32) -> GuestAddr {
    GuestAddr(wide(low, high & 0xffff))
}

fn set_register(register: Register, body: &[u32]) -> Result<Packet<'_>, Error> {
    Ok(Packet::SetRegisters { first: register, values: body.get(..1).ok_or(TOO_SHORT)? })
}

fn set_registers(space: Register, body: &[u32]) -> Result<Packet<'_>, Error> {
    let (offset, values) = body.split_first().ok_or(TOO_SHORT)?;
    Ok(Packet::SetRegisters { first: space + (offset & 0xffff), values })
}

fn load_registers(space: Register, [low, high, offset, count]: [u32; 4]) -> Packet<'static> {
    let (address, count) = (address(low & !3, high), count & 0x3fff);
    if flag(offset, 31) {
        Packet::LoadRegisterPairs { space, address, count }
    } else {
        Packet::LoadRegisters { first: space + (offset & 0xffff), address, count }
    }
}

fn indirect_buffer([low, high, control]: [u32; 3]) -> IndirectBuffer {
    IndirectBuffer { address: address(low & !3, high), dwords: field(control, 0, 20), chain: flag(control, 20) }
}

fn branch(body: [u32; 13]) -> Result<Packet<'static>, Error> {
    let [control, low, high, mask_low, mask_high, reference_low, reference_high, ref buffers @ ..] = body;
    let condition = Condition {
        source: Source::Place(Place::Memory(address(low & !7, high))),
        size: 8,
        mask: wide(mask_low, mask_high),
        comparison: Comparison::from_field(field(control, 8, 3))?,
        reference: wide(reference_low, reference_high),
    };
    let otherwise = (control & 3 == 2).then_some(indirect_buffer(take(&buffers[3..])?));
    Ok(Packet::Branch { condition, then: indirect_buffer(take(buffers)?), otherwise })
}

fn predication([control, low, high]: [u32; 3]) -> Result<Packet<'static>, Error> {
    let word_bytes = match field(control, 16, 3) {
        0 => return Ok(Packet::SetPredication(None)),
        1 => None,
        2 => return Err(Error::Unsupported("predication on stream output")),
        3 => Some(8),
        4 => Some(4),
        other => return Err(Error::Reserved("predicate operation", other)),
    };
    let (run_if_visible, accumulate) = (flag(control, 8), flag(control, 31));
    Ok(Packet::SetPredication(Some(Predication {
        address: address(low, high),
        word_bytes,
        run_if_visible,
        accumulate,
    })))
}

fn poll(control: u32, [low, high]: [u32; 2], size: u32, reference: u64, mask: u64) -> Result<Condition, Error> {
    let memory = Source::Place(Place::Memory(address(low & !3, high)));
    let source = if flag(control, 4) { memory } else { Source::Register(Register(low & 0x3ffff)) };
    Ok(Condition { source, size, mask, comparison: Comparison::from_field(control & 7)?, reference })
}

fn destination(select: u32, low: u32, high: u32) -> Result<Destination, Error> {
    match select {
        0 => Ok(Destination::Register(Register(low & 0x3ffff))),
        1 | 2 | 5 => Ok(Destination::Place(Place::Memory(address(low & !3, high)))),
        3 => Ok(Destination::Place(Place::Gds(low & 0xffff))),
        other => Err(Error::Reserved("destination", other)),
    }
}

fn copy_data([control, from_low, from_high, to_low, to_high]: [u32; 5]) -> Result<Packet<'static>, Error> {
    let from = match control & 0xf {
        0 => Source::Register(Register(from_low & 0x3ffff)),
        1 | 2 => Source::Place(Place::Memory(address(from_low & !3, from_high))),
        3 => Source::Place(Place::Gds(from_low & 0xffff)),
        5 => Source::Value(wide(from_low, from_high)),
        9 | 10 => Source::Clock,
        other => return Err(Error::Reserved("source", other)),
    };
    let size = if flag(control, 16) { 8 } else { 4 };
    Ok(Packet::Copy { to: destination(field(control, 8, 4), to_low, to_high)?, from, size })
}

fn dma_data([control, from_low, from_high, to_low, to_high, command]: [u32; 6]) -> Result<Packet<'static>, Error> {
    let to = match field(control, 20, 2) {
        1 => Destination::Place(Place::Gds(to_low)),
        // Only a prefetch into the cache.
        2 => return Ok(Packet::Nop),
        _ if flag(command, 27) => Destination::Register(Register(to_low >> 2)),
        _ => Destination::Place(Place::Memory(address(to_low, to_high))),
    };
    let from = match field(control, 29, 2) {
        1 => Source::Place(Place::Gds(from_low)),
        2 => Source::Pattern(from_low),
        _ if flag(command, 26) => Source::Register(Register(from_low >> 2)),
        _ => Source::Place(Place::Memory(address(from_low, from_high))),
    };
    Ok(Packet::Copy { to, from, size: field(command, 0, 26) })
}

fn release([control, low, high, data_low, data_high, context]: [u32; 6]) -> Result<Packet<'static>, Error> {
    let data = match field(control, 29, 3) {
        0 => None,
        1 => Some((Source::Value(data_low.into()), 4)),
        2 => Some((Source::Value(wide(data_low, data_high)), 8)),
        3 | 4 => Some((Source::Clock, 8)),
        5 => Some((Source::Place(Place::Gds((data_low & 0xffff) * 4)), (data_low >> 16) * 4)),
        other => return Err(Error::Reserved("data selection", other)),
    };
    let interrupt = field(control, 24, 3);
    let write = data.filter(|_| interrupt != 4).map(|(source, size)| (address(low & !3, high), source, size));
    Ok(Packet::Release(Release { write, interrupt: matches!(interrupt, 1 | 2 | 4..), context }))
}
