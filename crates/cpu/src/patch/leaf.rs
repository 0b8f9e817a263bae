//! Keeps a leaf function's red zone from a host that writes its faults just below the stack pointer.
//!
//! The function is copied, and the copy runs with the stack pointer [`DEPTH`] bytes lower. An access by the stack
//! pointer gets a larger displacement, so loops cost no more than they did. Around an instruction that uses the stack
//! pointer in any other way, it is put back. The original stays whole but for the jump at its start.

use iced_x86::{Code, Decoder, DecoderOptions, FlowControl, Instruction, Mnemonic, OpKind, Register};
use setebos_abi::GuestAddr;

use super::assembler::{Assembler, JUMP};
use super::detours::Detour;
use super::{RED_ZONE, accesses_memory, rewrite, trampoline};
use crate::Extensions;
use crate::fault::decode;

/// The red zone, and below it room for the target of an indirect jump.
const DEPTH: i32 = RED_ZONE + 16;

/// What a function's instructions show of its need for a copy.
#[derive(Default)]
pub struct Survey {
    calls: bool,
    has_frame: bool,
    uses_red_zone: bool,
    may_fault: bool,
}

impl Survey {
    /// `may_trap` says that the instruction is one that the patcher may have to leave to a trap.
    #[inline]
    pub fn note(&mut self, instruction: &Instruction, may_trap: bool) {
        if self.calls {
            return;
        }
        self.calls = instruction.mnemonic() == Mnemonic::Call;
        self.has_frame |= instruction.op0_register() == Register::RBP
            && (instruction.op1_register() == Register::RSP || instruction.memory_base() == Register::RSP);
        // What lies below a frame pointer may be above the stack pointer, but a needless copy does no harm.
        let base = instruction.memory_base();
        let is_local = base == Register::RSP || base == Register::RBP && self.has_frame;
        self.uses_red_zone |= is_local && (instruction.memory_displacement64() as i64) < 0;
        self.may_fault |= may_trap || !is_local && accesses_memory(instruction);
    }

    /// A call would overwrite the red zone itself, so compilers use it only in functions that make none.
    pub fn needs_copy(&self) -> bool {
        self.uses_red_zone && self.may_fault && !self.calls
    }
}

struct Copier<'a> {
    original: &'a [u8],
    start: GuestAddr,
    emulated: Extensions,
    code: Assembler,
    detours: Vec<Detour>,
    /// Where each branch within the function ends in the copy, and its target in the original.
    branches: Vec<(usize, GuestAddr)>,
    /// Where each reference to the table of indirect jumps ends.
    table_uses: Vec<usize>,
}

/// The copy for the address `at` of the function at `start`, unless it has an instruction that cannot be moved. Its
/// size does not depend on `at`.
pub fn copy(original: &[u8], start: GuestAddr, emulated: Extensions, at: GuestAddr) -> Option<(Vec<u8>, Vec<Detour>)> {
    let (code, (detours, branches, table_uses)) = (Assembler::new(at), Default::default());
    let mut copier = Copier { original, start, emulated, code, detours, branches, table_uses };
    // The copy of each instruction, by its offset.
    let mut places = vec![None; Some(original.len()).filter(|&size| size >= JUMP)?];
    copier.code.move_stack(-DEPTH);
    for instruction in Decoder::with_ip(64, original, start.0, DecoderOptions::AMD) {
        places[(instruction.ip() - start.0) as usize] = Some(copier.code.here());
        copier.note(&instruction, DEPTH);
        copier.instruction(instruction)?;
    }
    copier.leave(start + original.len() as u64)?;

    let Copier { mut code, detours, branches, table_uses, .. } = copier;
    for (end, target) in branches {
        code.link(end, places[(target - start) as usize]?);
    }
    if !table_uses.is_empty() {
        let table = code.here();
        table_uses.into_iter().for_each(|end| code.link(end, table));
        places.iter().for_each(|place| code.put(&place.map_or(0, |place| (place - table) as u32).to_le_bytes()));
    }
    code.bytes.resize(code.bytes.len().next_multiple_of(16), 0xcc);
    Some((code.bytes, detours))
}

/// The instruction for a stack pointer that is `depth` bytes lower.
fn lowered(mut instruction: Instruction, depth: i32) -> Instruction {
    if instruction.memory_base().full_register() == Register::RSP {
        instruction.set_memory_displacement64(instruction.memory_displacement64().wrapping_add(depth as u64));
        instruction.set_memory_displ_size(1);
    }
    instruction
}

fn uses_stack_pointer(instruction: &Instruction) -> bool {
    let names_it = |operand| instruction.op_register(operand).full_register() == Register::RSP;
    instruction.is_stack_instruction()
        || instruction.mnemonic() == Mnemonic::Leave
        || (0..instruction.op_count()).any(names_it)
}

impl Copier<'_> {
    fn note(&mut self, instruction: &Instruction, depth: i32) {
        self.detours.push(Detour {
            original: GuestAddr(instruction.ip()),
            copy: self.code.here(),
            depth: depth as u64,
        });
    }

    fn instruction(&mut self, mut instruction: Instruction) -> Option<()> {
        let address = GuestAddr(instruction.ip());
        let mut bytes = self.original.get((address - self.start) as usize..)?.get(..instruction.len())?.to_vec();
        if rewrite::system_call(&instruction, &mut bytes) {
            self.code.put(&bytes);
            return Some(());
        }
        let is_emulated = self.emulated.intersects(Extensions::of(&instruction));
        if rewrite::thread_access(&instruction, &mut bytes)
            | (is_emulated && rewrite::in_place(&instruction, &mut bytes))
        {
            instruction = decode(&bytes, address);
        }
        match instruction.flow_control() {
            _ if instruction.is_invalid() => None,
            FlowControl::UnconditionalBranch | FlowControl::ConditionalBranch => self.branch(&instruction, &bytes),
            FlowControl::IndirectBranch => self.indirect_jump(&instruction),
            FlowControl::Call | FlowControl::IndirectCall | FlowControl::XbeginXabortXend => None,
            _ if uses_stack_pointer(&instruction) => {
                self.code.move_stack(DEPTH);
                self.note(&instruction, 0);
                self.plain(&instruction, &bytes)?;
                self.code.move_stack(-DEPTH);
                Some(())
            }
            _ => self.plain(&lowered(instruction, DEPTH), &bytes),
        }
    }

    fn plain(&mut self, instruction: &Instruction, bytes: &[u8]) -> Option<()> {
        if trampoline::is_needed(instruction, self.emulated) {
            trampoline::replace(instruction, self.emulated, &mut self.code)
        } else if matches!(instruction.memory_base().full_register(), Register::RSP | Register::RIP | Register::EIP) {
            self.code.encode(instruction)
        } else {
            self.code.put(bytes);
            Some(())
        }
    }

    fn leave(&mut self, target: GuestAddr) -> Option<()> {
        self.code.move_stack(DEPTH);
        self.code.jump(target)
    }

    fn branch(&mut self, instruction: &Instruction, bytes: &[u8]) -> Option<()> {
        let target = GuestAddr(instruction.near_branch64());
        let is_inside = target - self.start < self.original.len() as u64;
        let is_jcc = instruction.is_jcc_short_or_near();
        if instruction.op0_kind() != OpKind::NearBranch64 {
            return None;
        }
        // Conditions are numbered from 1, in the order of their opcodes.
        let condition = (instruction.condition_code() as u8).wrapping_sub(1);
        let length = if is_inside { JUMP } else { Assembler::MOVE_STACK + JUMP } as u8;
        match instruction.flow_control() {
            FlowControl::ConditionalBranch if is_jcc && is_inside => {
                self.code.put(&[0x0f, 0x80 | condition, 0, 0, 0, 0])
            }
            FlowControl::ConditionalBranch if is_jcc => self.code.put(&[0x70 | condition ^ 1, length]),
            // `loop` and `jrcxz` are only ever short: they branch over a jump that skips the long one.
            FlowControl::ConditionalBranch => self.code.put(&[bytes.split_last()?.1, &[2, 0xeb, length]].concat()),
            _ => {}
        }
        if !is_inside {
            return self.leave(target);
        }
        if !is_jcc {
            self.code.put(&[0xe9, 0, 0, 0, 0]);
        }
        self.branches.push((self.code.bytes.len(), target));
        Some(())
    }

    /// A jump table holds addresses in the original, so each is looked up as it is used.
    fn indirect_jump(&mut self, jump: &Instruction) -> Option<()> {
        const RESTORE: [u8; 6] = [0x58, 0x04, 0x7f, 0x9e, 0x59, 0x58]; // pop rax; add al, 127; sahf; pop rcx; pop rax
        if jump.code() != Code::Jmp_rm64 || jump.segment_prefix() == Register::FS || uses_stack_pointer(jump) {
            return None;
        }
        let mut load = lowered(*jump, DEPTH + 16);
        load.set_code(Code::Mov_r64_rm64);
        load.set_op1_kind(jump.op0_kind());
        load.set_op1_register(jump.op0_register());
        load.set_op0_kind(OpKind::Register);
        load.set_op0_register(Register::RCX);

        let code = &mut self.code;
        code.put(&[0x50, 0x51]); // push rax; push rcx
        code.encode(&load)?;
        code.put(&[0x9f, 0x0f, 0x90, 0xc0, 0x50]); // lahf; seto al; push rax
        code.put(&[0x48, 0x8d, 0x05, 0, 0, 0, 0]); // lea rax, [original]
        code.link(code.bytes.len(), self.start);
        code.put(&[0x48, 0x29, 0xc1, 0x48, 0x81, 0xf9]); // sub rcx, rax; cmp rcx, size
        code.put(&i32::try_from(self.original.len()).ok()?.to_le_bytes());
        code.put(&[0x0f, 0x83, 0, 0, 0, 0]); // jae elsewhere
        let outside = code.bytes.len();
        code.put(&[0x48, 0x8d, 0x05, 0, 0, 0, 0]); // lea rax, [table]
        self.table_uses.push(code.bytes.len());
        code.put(&[0x48, 0x63, 0x0c, 0x88, 0x85, 0xc9]); // movsxd rcx, [rax + 4 * rcx]; test ecx, ecx
        code.put(&[0x0f, 0x84, 0, 0, 0, 0]); // jz elsewhere
        let unknown = code.bytes.len();
        code.put(&[0x48, 0x01, 0xc1, 0x48, 0x89, 0x4c, 0x24, 0x18]); // add rcx, rax; mov [rsp + 24], rcx
        code.put(&RESTORE);
        code.put(&[0xff, 0x24, 0x24]); // jmp [rsp]
        [outside, unknown].into_iter().for_each(|end| code.link(end, code.here()));
        code.put(&RESTORE);
        code.move_stack(DEPTH);
        code.encode(jump)
    }
}
