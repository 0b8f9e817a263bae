//! What each packet does: state and draws here, the rest in the sibling modules.

use setebos_abi::GuestAddr;
use setebos_shader::IndirectUserData;
use zerocopy::IntoBytes;

use super::{Engine, Flow, QueueId, State};
use crate::pm4::Packet;
use crate::registers::*;
use crate::state::Stages;
use crate::{Dispatch, DispatchSize, Draw, DrawArguments, Error, Flip, IndexBuffer, IndirectDraws, Place, field};

/// The top byte of the annotation with which AGC announces a flip.
const FLIP_ANNOTATION: u32 = 0xc7;
/// The number of display buffers. A flip to any other index blanks the screen.
const DISPLAY_BUFFERS: u32 = 16;

impl State {
    /// Carries out the packet that lies at `at`.
    pub(super) fn execute(&mut self, engine: &mut Engine, packet: Packet<'_>, at: GuestAddr) -> Result<Flow, Error> {
        match packet {
            Packet::Nop => {}
            Packet::SetRegisters { first, values } => {
                (0..).zip(values).try_for_each(|(index, &value)| self.set(first + index, value))?;
            }
            Packet::ModifyRegister { register, mask, value } => {
                if register == VGT_STRMOUT_DRAW_OPAQUE_BUFFER_FILLED_SIZE {
                    self.recall_size(engine)?;
                }
                self.set(register, self.registers[register] & !mask | value & mask)?;
            }
            Packet::LoadRegisters { first, address, count: 1 }
                if self.defer_load(engine, first, Place::Memory(address))? => {}
            Packet::LoadRegisters { first, address, count } => {
                self.load_table(engine, address, count)?;
                (0..count).try_for_each(|index| self.set(first + index, self.table[index as usize]))?;
            }
            Packet::LoadRegisterPairs { space, address, count } => {
                self.load_table(engine, address, count * 2)?;
                for index in (0..self.table.len()).step_by(2) {
                    self.set(space + (self.table[index] & 0xffff), self.table[index + 1])?;
                }
            }
            Packet::ClearState(command) => self.clear_state(engine, command)?,

            Packet::SetBase { compute: true, address } => self.dispatch_base = Some(address),
            Packet::SetBase { compute: false, address } => self.draw_base = address,
            Packet::IndexBase(address) => self.index_base = address,
            Packet::IndexBufferSize(length) => self.index_length = length,
            Packet::DrawAuto { count } => self.draw(engine, None, self.direct(count))?,
            Packet::DrawStreamed => self.draw(engine, None, self.streamed())?,
            Packet::DrawIndexed { address, length, count } => {
                self.draw(engine, Some(self.indices(address, 0, length)?), self.direct(count))?;
            }
            Packet::DrawObjects { address, count, objects } => {
                engine.renderer.warn("instances were numbered in order, and not by their object ids");
                let arguments = DrawArguments::Direct { count, instances: objects };
                self.draw(engine, Some(self.indices(address, 0, count)?), arguments)?;
            }
            Packet::DrawIndexedOffset { first, length, count } => {
                // AGC gives the number of indices to draw as the length, whatever the offset.
                let length = length.max(first.saturating_add(count));
                self.draw(engine, Some(self.indices(self.index_base, first, length)?), self.direct(count))?;
            }
            Packet::DrawIndirect { indexed, offset, locations, count, count_address, stride } => {
                let indices = indexed.then(|| self.indices(self.index_base, 0, self.index_length)).transpose()?;
                let bank = if Stages::read(&self.registers).tessellation {
                    SPI_SHADER_USER_DATA_HS
                } else {
                    SPI_SHADER_USER_DATA_GS
                };
                let [base_vertex, start_instance, draw_index] =
                    locations.map(|location| bank.position(Register::SHADER + location).map(|at| at as u8));
                let user_data = IndirectUserData { base_vertex, start_instance, draw_index };
                let address = self.draw_base + offset.into();
                let draws = IndirectDraws { address, stride, count, count_address, user_data };
                self.draw(engine, indices, DrawArguments::Indirect(draws))?;
            }
            Packet::Dispatch { size, initiator } => {
                engine.renderer.dispatch(&self.registers, &Dispatch { size: DispatchSize::Direct(size), initiator })?;
            }
            Packet::DispatchIndirect { address, relative, initiator } => {
                let base = if relative { self.dispatch_base.unwrap_or(self.draw_base) } else { GuestAddr::NULL };
                let size = DispatchSize::Indirect(base + address.0);
                engine.renderer.dispatch(&self.registers, &Dispatch { size, initiator })?;
            }

            Packet::Call(buffer) => return Ok(Flow::Enter(buffer)),
            Packet::Branch { condition, then, otherwise } => {
                let chosen = if self.test(engine, &condition)? { Some(then) } else { otherwise };
                return Ok(chosen.map_or(Flow::Next, Flow::Enter));
            }
            Packet::SkipIfZero { address, dwords } => {
                return Ok(if engine.read_word(address, 4)? == 0 { Flow::Skip(dwords) } else { Flow::Next });
            }
            Packet::SetPredication(predication) => self.predicate(engine, predication)?,
            Packet::Wait(condition) => return self.wait(engine, &condition, at),
            Packet::Rewind { valid } => return Ok(if valid { Flow::Next } else { Flow::Park(at) }),

            Packet::Write { to, values, advance } => self.write(engine, to, values, advance)?,
            Packet::WriteIf { condition, to, value } => {
                if self.test(engine, &condition)? {
                    self.write(engine, to, &[value], true)?;
                }
            }
            Packet::Copy { to, from, size } => self.copy(engine, to, from, size)?,
            Packet::Atomic(atomic) => return engine.atomic(&atomic),
            Packet::Signal { address, binary } => {
                return engine.change_semaphore(address, |old| Some(if binary { 1 } else { old.wrapping_add(1) }));
            }
            Packet::Take(address) => return engine.change_semaphore(address, |old| old.checked_sub(1)),
            Packet::Event { event, address } => engine.event(event, address)?,
            Packet::Release(release) => self.release(engine, &release)?,
            Packet::Acquire { code } => {
                engine.renderer.barrier();
                if code {
                    engine.renderer.forget_code();
                }
            }
            Packet::LodStatistics { address, size } => engine.lod_statistics(address, size)?,
        }
        Ok(Flow::Next)
    }

    #[inline]
    pub(super) fn set(&mut self, register: Register, value: u32) -> Result<(), Error> {
        match register {
            SQ_THREAD_TRACE_USERDATA_2 if value >> 24 == FLIP_ANNOTATION => {
                let index = field(value, 3, 5);
                let buffer = (index < DISPLAY_BUFFERS).then_some(index as u8);
                self.flip = Flip { buffer, mode: field(value, 8, 8) as u8, argument: 0 };
            }
            // The flip's argument follows in two writes, low half first.
            SQ_THREAD_TRACE_USERDATA_3 => self.flip.argument = self.flip.argument >> 32 | u64::from(value) << 32,
            VGT_STRMOUT_DRAW_OPAQUE_BUFFER_FILLED_SIZE => self.size_is_kept = false,
            _ => {}
        }
        self.registers.set(register, value)
    }

    fn load_table(&mut self, engine: &mut Engine, address: GuestAddr, dwords: u32) -> Result<(), Error> {
        self.table.resize(dwords as usize, 0);
        if dwords == 0 { Ok(()) } else { engine.renderer.read(address, self.table.as_mut_bytes()) }
    }

    fn clear_state(&mut self, engine: &mut Engine, command: u32) -> Result<(), Error> {
        if let 1 | 3 = command {
            self.recall_size(engine)?;
            self.saved_context = Some(self.registers.context().into());
        }
        match command {
            0 | 3 => self.registers.clear_state(),
            1 => {}
            2 => self
                .registers
                .restore_context(&self.saved_context.take().ok_or(Error::Malformed("no state was saved"))?),
            _ => return Err(Error::Reserved("state command", command)),
        }
        self.size_is_kept = false;
        Ok(())
    }

    pub(super) fn direct(&self, count: u32) -> DrawArguments {
        // The hardware takes no instances to mean one.
        DrawArguments::Direct { count, instances: self.registers[VGT_NUM_INSTANCES].max(1) }
    }

    fn indices(&self, base: GuestAddr, first: u32, length: u32) -> Result<IndexBuffer, Error> {
        let index_bytes = match self.registers[VGT_INDEX_TYPE] & 3 {
            0 => 2,
            1 => 4,
            2 => 1,
            other => return Err(Error::Reserved("index type", other)),
        };
        let address = base + u64::from(first) * u64::from(index_bytes);
        Ok(IndexBuffer { address, length: length.saturating_sub(first), index_bytes })
    }

    fn draw(
        &mut self,
        engine: &mut Engine,
        indices: Option<IndexBuffer>,
        arguments: DrawArguments,
    ) -> Result<(), Error> {
        if self.id != QueueId::Graphics {
            return Err(Error::Malformed("only the graphics queue can draw"));
        }
        let outcome = engine.renderer.draw(&mut self.registers, &Draw { indices, arguments });
        engine.pass_draw(&self.registers);
        outcome
    }
}
