//! Replaces an instruction with a jump to code that does its work.

use iced_x86::{
    BlockEncoder, BlockEncoderOptions, Decoder, DecoderOptions, FlowControl, Instruction, InstructionBlock, Mnemonic,
};
use setebos_abi::GuestAddr;

use super::assembler::{Assembler, JUMP, jump};
use super::thread_block;
use crate::zen2::Field;
use crate::{Extensions, os};

/// A bound on the code made for one instruction, with the neighbours that move with it.
pub const LARGEST: u64 = 160;
/// `lea rsp, [rsp - 144]`, which clears the red zone and leaves room for a vector, and its inverse.
const DESCEND: [u8; 8] = [0x48, 0x8d, 0xa4, 0x24, 0x70, 0xff, 0xff, 0xff];
const ASCEND: [u8; 8] = [0x48, 0x8d, 0xa4, 0x24, 0x90, 0x00, 0x00, 0x00];

/// Whether the host cannot run an instruction as it is.
#[inline]
pub fn is_needed(instruction: &Instruction, emulated: Extensions) -> bool {
    emulated.intersects(Extensions::of(instruction)) || thread_block::needs_trampoline(instruction)
}

/// Writes code that does the work of an instruction for which a trampoline [is needed](is_needed).
pub fn replace(instruction: &Instruction, emulated: Extensions, code: &mut Assembler) -> Option<()> {
    if !emulated.intersects(Extensions::of(instruction)) {
        return thread_block::emit(instruction, code);
    }
    emulate(instruction, &mut code.bytes);
    Some(())
}

/// Moves the instructions at the start of `room` to the end of `code`, and leaves a jump in their place. Returns how
/// many bytes moved, or `None` if they cannot.
pub fn build(room: &mut [u8], site: GuestAddr, emulated: Extensions, code: &mut Assembler) -> Option<usize> {
    let (mut body, mut moved) = (Assembler::new(code.here()), 0);
    let mut decoder = Decoder::with_ip(64, room, site.0, DecoderOptions::AMD);
    while moved < JUMP {
        let instruction = decoder.decode();
        if is_needed(&instruction, emulated) {
            replace(&instruction, emulated, &mut body)?;
        } else {
            body.put(&relocate(&instruction, body.here())?);
        }
        moved += instruction.len();
    }
    body.jump(site + moved as u64)?;
    let entry = jump(site, code.here())?;
    room[..moved].fill(0xcc);
    room[..JUMP].copy_from_slice(&entry);
    code.put(&body.bytes);
    Some(moved)
}

/// Makes an access to the thread block that has no room for a jump trap, since it would not by itself. Returns where
/// in `code` its work is done instead, if it can be.
pub fn build_behind_trap(instruction: &Instruction, bytes: &mut [u8], code: &mut Assembler) -> Option<GuestAddr> {
    bytes[..2].copy_from_slice(&[0x0f, 0x0b]); // ud2
    let (start, mut body) = (code.here(), Assembler::new(code.here()));
    thread_block::emit(instruction, &mut body)?;
    body.jump(GuestAddr(instruction.next_ip()))?;
    code.put(&body.bytes);
    Some(start)
}

/// A neighbour's bytes for its new address. A call stays where it is, or the unwinder could not find its caller.
fn relocate(instruction: &Instruction, to: GuestAddr) -> Option<Vec<u8>> {
    use FlowControl::*;
    if !matches!(instruction.flow_control(), Next | ConditionalBranch | UnconditionalBranch | Return) {
        return None;
    }
    let block = InstructionBlock::new(std::slice::from_ref(instruction), to.0);
    BlockEncoder::encode(64, block, BlockEncoderOptions::NONE).ok().map(|encoded| encoded.code_buffer)
}

fn emulate(instruction: &Instruction, code: &mut Vec<u8>) {
    let [target, source] = [0, 1].map(|operand| instruction.op_register(operand).number() as u8);
    let mut sse = Sse(code);
    match (Field::immediate(instruction), instruction.mnemonic()) {
        // Compilers use these two forms for shuffles in inner loops, so they get code of their own.
        (Some(Field { index, length }), Mnemonic::Extrq) => {
            sse.shift_left(target, 64 - length - index);
            sse.shift_right(target, 64 - length);
            sse.clear_upper(target);
        }
        (Some(Field { index, length }), _) => {
            let spare = (0..3).find(|spare| ![target, source].contains(spare)).unwrap_or(0);
            sse.0.extend(DESCEND);
            sse.0.extend([0x0f, 0x11, spare << 3 | 4, 0x24]); // movups [rsp], spare
            sse.emit(0x66, 0x6f, spare, target); // movdqa
            sse.shift_right(spare, index);
            sse.emit(0x66, 0xef, spare, source); // pxor
            sse.shift_left(spare, 64 - length);
            sse.shift_right(spare, 64 - length - index);
            sse.emit(0x66, 0xef, target, spare); // pxor
            sse.clear_upper(target);
            sse.0.extend([0x0f, 0x10, spare << 3 | 4, 0x24]); // movups spare, [rsp]
            sse.0.extend(ASCEND);
        }
        (None, _) => {
            let kept: &'static Instruction = Box::leak(Box::new(*instruction));
            code.extend([0x48, 0x8d, 0x64, 0x24, 0x80, 0x41, 0x53]); // lea rsp, [rsp - 128]; push r11
            code.extend([0x49, 0xbb]); // mov r11, instruction
            code.extend(std::ptr::from_ref(kept).expose_provenance().to_le_bytes());
            code.extend([0xff, 0x15, 0x02, 0x00, 0x00, 0x00, 0xeb, 0x08]); // call [rip + 2]; jmp over the address
            code.extend(os::emulator().to_le_bytes());
            code.extend([0x41, 0x5b, 0x48, 0x8d, 0xa4, 0x24, 0x80, 0, 0, 0]); // pop r11; lea rsp, [rsp + 128]
        }
    }
}

/// Writes SSE instructions between registers. Like those that they replace, they keep the upper halves of the vectors.
struct Sse<'a>(&'a mut Vec<u8>);

impl Sse<'_> {
    fn emit(&mut self, prefix: u8, opcode: u8, reg: u8, rm: u8) {
        self.0.extend([prefix, 0x40 | reg >> 3 << 2 | rm >> 3, 0x0f, opcode, 0xc0 | (reg & 7) << 3 | rm & 7]);
    }

    fn shift_left(&mut self, register: u8, bits: u32) {
        self.emit(0x66, 0x73, 6, register); // psllq
        self.0.push(bits as u8);
    }

    fn shift_right(&mut self, register: u8, bits: u32) {
        self.emit(0x66, 0x73, 2, register); // psrlq
        self.0.push(bits as u8);
    }

    fn clear_upper(&mut self, register: u8) {
        self.emit(0xf3, 0x7e, register, register); // movq
    }
}
