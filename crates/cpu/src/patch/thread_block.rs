//! Accesses to the thread block, on a host that has no segment register to spare for it.

use iced_x86::{
    Code, Decoder, DecoderOptions, Instruction, InstructionInfoFactory, MemoryOperand, Mnemonic, OpKind, Register,
};

use super::assembler::Assembler;
use crate::os;

/// Whether it needs the block's address, and cannot be made to get that in its own bytes.
pub fn needs_trampoline(instruction: &Instruction) -> bool {
    let accesses = || instruction.segment_prefix() == Register::FS && super::accesses_memory(instruction);
    !os::LENDS_A_SEGMENT
        && (matches!(instruction.mnemonic(), Mnemonic::Rdfsbase | Mnemonic::Wrfsbase)
            || accesses() && !reads_own_address(instruction))
}

/// Whether it reads `fs:[0]`, where the block has its own address. Compilers use hardly any other form.
pub fn reads_own_address(instruction: &Instruction) -> bool {
    (instruction.segment_prefix(), instruction.memory_base(), instruction.memory_index())
        == (Register::FS, Register::None, Register::None)
        && (instruction.op0_kind(), instruction.op1_kind()) == (OpKind::Register, OpKind::Memory)
        && instruction.memory_displacement64() == 0
        && instruction.memory_size().size() <= 8
}

/// Points an instruction that [reads the block's address](reads_own_address) at the host's slot for it.
pub fn displace(bytes: &mut [u8]) {
    let mut decoder = Decoder::new(64, bytes, DecoderOptions::AMD);
    let instruction = decoder.decode();
    let offset = decoder.get_constant_offsets(&instruction).displacement_offset();
    bytes[offset..][..4].copy_from_slice(&os::THREAD_POINTER.to_le_bytes());
}

/// Does the work of an instruction that [needs a trampoline](needs_trampoline), unless it also uses the stack.
pub fn emit(instruction: &Instruction, code: &mut Assembler) -> Option<()> {
    let slot = MemoryOperand::new(Register::None, Register::None, 1, os::THREAD_POINTER.into(), 8, false, Register::GS);
    let (register, is_wide) = (instruction.op0_register(), instruction.op0_register().is_gpr64());
    match instruction.mnemonic() {
        Mnemonic::Rdfsbase => {
            let load = if is_wide { Code::Mov_r64_rm64 } else { Code::Mov_r32_rm32 };
            return code.encode(&Instruction::with2(load, register, slot).ok()?);
        }
        Mnemonic::Wrfsbase => return code.encode(&Instruction::with2(Code::Mov_rm64_r64, slot, register).ok()?),
        _ => {}
    }
    let mut factory = InstructionInfoFactory::new();
    let used = factory.info(instruction).used_registers();
    let is_free = |register: &Register| used.iter().all(|used| used.register().full_register() != *register);
    let is_plain = instruction.op_kinds().any(|kind| kind == OpKind::Memory) && super::falls_through(instruction);
    if !is_plain || !is_free(&Register::RSP) || instruction.is_ip_rel_memory_operand() {
        return None;
    }
    let spare = [Register::RSI, Register::RDI, Register::RBX, Register::RBP, Register::R8].into_iter().find(is_free)?;
    code.move_stack(-super::RED_ZONE);
    code.encode(&Instruction::with1(Code::Push_r64, spare).ok()?)?;
    code.encode(&Instruction::with2(Code::Mov_r64_rm64, spare, slot).ok()?)?;
    if instruction.memory_base() != Register::None {
        let sum = MemoryOperand::with_base_index(spare, instruction.memory_base());
        code.encode(&Instruction::with2(Code::Lea_r64_m, spare, sum).ok()?)?;
    }
    let mut access = *instruction;
    access.set_segment_prefix(Register::None);
    access.set_memory_base(spare);
    access.set_memory_displ_size(8);
    code.encode(&access)?;
    code.encode(&Instruction::with1(Code::Pop_r64, spare).ok()?)?;
    code.move_stack(super::RED_ZONE);
    Some(())
}
