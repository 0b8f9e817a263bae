//! Guesses which registers each loop writes, so that the others need no phi. The lifter checks the guess.

use setebos_rdna2::micro::Register;
use setebos_rdna2::opcode::{Meaning, ScalarForm, ScalarMemory, VectorForm};
use setebos_rdna2::{Fields, Instruction, Operand};

use super::blocks::GuestBlock;
use super::discover::Step;
use super::lift::TARGET;

/// A loop of more blocks is taken to write everything, which keeps nested ones from taking long.
const MAX_LOOP_BLOCKS: usize = 1024;

/// A set of registers.
#[derive(Clone, Copy, Default)]
pub(super) struct Written([u64; Register::COUNT / 64]);

impl Written {
    pub(super) const ALL: Self = Self([u64::MAX; Register::COUNT / 64]);

    pub(super) fn contains(&self, register: Register) -> bool {
        self.0[usize::from(register.0 / 64)] >> (register.0 % 64) & 1 != 0
    }

    fn add(&mut self, first: Operand, count: u32) {
        for number in (usize::from(first.0)..Register::COUNT).take(count as usize) {
            self.0[number / 64] |= 1 << (number % 64);
        }
    }

    fn add_instruction(&mut self, instruction: &Instruction) {
        let (exec, mask) = (Operand(Register::EXEC_LO.0), 1 + u32::from(instruction.wave64));
        self.add(Operand(Register::MODE.0), u32::from(instruction.mode_bits() != 0));
        match (instruction.opcode.meaning, &instruction.fields) {
            (
                Meaning::Scalar(ScalarForm::Relative(_), ..)
                | Meaning::Vector(VectorForm::Relative(_) | VectorForm::Swap(_), ..),
                _,
            ) => {
                *self = Self::ALL;
            }
            (Meaning::Scalar(form, signature, _), Fields::Scalar(fields)) => {
                let reads = matches!(form, ScalarForm::CompareImmediate { .. } | ScalarForm::Hint | ScalarForm::Fence);
                self.add(fields.dst, signature.result.filter(|_| !reads).map_or(0, |kind| kind.dwords()));
                self.add(exec, if matches!(form, ScalarForm::SaveExec | ScalarForm::WriteExec) { mask } else { 0 });
            }
            (Meaning::Vector(VectorForm::Compare { exec: true }, ..), _) => self.add(exec, mask),
            (Meaning::Vector(form, signature, _), Fields::Vector(fields)) => {
                self.add(fields.dst, signature.result.map_or(0, |kind| kind.dwords()));
                self.add(fields.mask_dst, if form.writes_mask() || signature.result.is_none() { mask } else { 0 });
            }
            (Meaning::ScalarMemory(meaning), Fields::ScalarMemory(fields)) => match meaning {
                ScalarMemory::Pointer(_, dwords) | ScalarMemory::Buffer(_, dwords) => {
                    self.add(fields.data, dwords.into())
                }
                _ => self.add(fields.data, 4),
            },
            (Meaning::Transfer(transfer), Fields::Buffer(fields)) => self.add(fields.data, transfer.dwords()),
            (Meaning::Transfer(transfer), Fields::Flat(fields)) => self.add(fields.dst, transfer.dwords()),
            (Meaning::Image(image), Fields::Image(fields)) => self.add(fields.data, image.components(fields.dmask)),
            (_, Fields::DataShare(fields)) => self.add(fields.dst, 4),
            _ => {}
        }
    }
}

/// For each block that heads a loop, what that loop seems to write.
pub(super) fn guess(steps: &[Step], blocks: &[GuestBlock]) -> Vec<Written> {
    let (mut written, mut last) = (vec![Written::default(); blocks.len()], vec![0; blocks.len()]);
    for (id, block) in blocks.iter().enumerate() {
        block.next.into_iter().flatten().filter(|&next| next <= id).for_each(|header| last[header] = id);
    }
    let mut end = 0;
    for (id, block) in blocks.iter().enumerate() {
        end = end.max(last[id]);
        if id <= end {
            written[id].add(Operand(Register::SCC.0), 1);
            // The dispatcher's selector follows it.
            written[id].add(Operand(TARGET.0), 2);
            block.steps.iter().for_each(|&step| written[id].add_instruction(&steps[step].instruction));
        }
    }
    for header in (0..blocks.len()).filter(|&block| blocks[block].loop_header) {
        let (mut end, mut next) = (last[header], header + 1);
        while next <= end && next < header + MAX_LOOP_BLOCKS {
            let other = written[next];
            written[header].0.iter_mut().zip(other.0).for_each(|(all, one)| *all |= one);
            (end, next) = (end.max(last[next]), next + 1);
        }
        if next <= end {
            written[header] = Written::ALL;
        }
    }
    written
}
