//! Barriers, subgroup operations and derivatives, in terms of ballots, shuffles and reductions.

use rspirv::spirv::{GroupOperation, Op};

use super::{Code, Compiler, Regs};
use crate::alu::{Alu, ones};
use crate::error::Result;
use crate::module::Instruction;
use crate::program::{self, GroupOp, Reg, ScalarKind, Span};
use crate::race::Scope;
use crate::{Fault, float};

/// A reduction's operation and identity.
fn reduction(op: Op, bits: u8) -> Option<(Alu, u64)> {
    let real = |value| float::encode(bits, value);
    Some(match op {
        Op::GroupNonUniformIAdd => (Alu::Add, 0),
        Op::GroupNonUniformFAdd => (Alu::FAdd, 0),
        Op::GroupNonUniformIMul => (Alu::Mul, 1),
        Op::GroupNonUniformFMul => (Alu::FMul, real(1.0)),
        Op::GroupNonUniformSMin => (Alu::SMin, ones(bits) >> 1),
        Op::GroupNonUniformUMin => (Alu::UMin, ones(bits)),
        Op::GroupNonUniformFMin => (Alu::FMin, real(f64::INFINITY)),
        Op::GroupNonUniformSMax => (Alu::SMax, 1 << (bits - 1)),
        Op::GroupNonUniformUMax => (Alu::UMax, 0),
        Op::GroupNonUniformFMax => (Alu::FMax, real(f64::NEG_INFINITY)),
        Op::GroupNonUniformBitwiseAnd | Op::GroupNonUniformLogicalAnd => (Alu::And, ones(bits)),
        Op::GroupNonUniformBitwiseOr | Op::GroupNonUniformLogicalOr => (Alu::Or, 0),
        Op::GroupNonUniformBitwiseXor | Op::GroupNonUniformLogicalXor => (Alu::Xor, 0),
        _ => return None,
    })
}

impl Code {
    fn ballot(&mut self, from: Reg) -> Reg {
        self.group(|to| GroupOp::Ballot { to, from })
    }

    fn shuffle(&mut self, from: Reg, lane: Reg) -> Reg {
        self.group(|to| GroupOp::Shuffle { to, from, lane })
    }

    fn first_lane(&mut self) -> Reg {
        let yes = self.constant(1);
        let active = self.ballot(yes);
        self.alu(Alu::LowestBit, 64, [active])
    }

    pub(super) fn elect(&mut self) -> Reg {
        let first = self.first_lane();
        self.alu(Alu::Eq, 32, [first, Reg::LANE])
    }

    fn vote(&mut self, alu: Alu, from: Reg, cluster: u32) -> Reg {
        let identity = u64::from(alu == Alu::And);
        self.group(|to| GroupOp::Reduce { to, from, alu, bits: 1, identity, span: Span::Cluster(cluster) })
    }

    /// The difference across a quad, along axis 0 or 1.
    pub(super) fn derivative(&mut self, bits: u8, value: Reg, axis: u64, fine: bool) -> Reg {
        let near = self.with(Alu::And, 32, Reg::LANE, if fine { !(1 << axis) } else { !3 });
        let far = self.with(Alu::Or, 32, near, 1 << axis);
        let ends = [far, near].map(|lane| self.shuffle(value, lane));
        self.alu(Alu::FSub, bits, ends)
    }
}

impl Compiler<'_> {
    pub(super) fn group(&mut self, it: Instruction<'_>) -> Result<bool> {
        let core = Op::GroupNonUniformElect as u32..=Op::GroupNonUniformQuadSwap as u32;
        let (op, first) = match it.op {
            Op::ControlBarrier => return self.barrier(it),
            op if (Op::DPdx as u32..=Op::FwidthCoarse as u32).contains(&(op as u32)) => return self.derivative(it),
            op if core.contains(&(op as u32)) || op == Op::GroupNonUniformRotateKHR => {
                if self.scope(it.id(0)?)? != Scope::Subgroup {
                    return Err(Fault::Unsupported("a group operation beyond the subgroup".into()));
                }
                (op, 1)
            }
            Op::GroupNonUniformQuadAllKHR | Op::GroupNonUniformQuadAnyKHR => (it.op, 0),
            Op::SubgroupBallotKHR => (Op::GroupNonUniformBallot, 0),
            Op::SubgroupFirstInvocationKHR => (Op::GroupNonUniformBroadcastFirst, 0),
            Op::SubgroupReadInvocationKHR => (Op::GroupNonUniformBroadcast, 0),
            Op::SubgroupAllKHR => (Op::GroupNonUniformAll, 0),
            Op::SubgroupAnyKHR => (Op::GroupNonUniformAny, 0),
            Op::SubgroupAllEqualKHR => (Op::GroupNonUniformAllEqual, 0),
            _ => return Ok(false),
        };
        self.subgroup_operation(Instruction { op, ..it.skip(first) })
    }

    fn barrier(&mut self, it: Instruction<'_>) -> Result<bool> {
        let mut semantics =
            self.semantics(it.id(1)?, it.id(2)?, self.settings.barrier_semantics.unwrap_or(u32::MAX))?;
        if self.entry.shares_outputs() && self.code.program.is_glsl_model {
            semantics = semantics.with_outputs();
        }
        self.code.push(match self.scope(it.id(0)?)? {
            Scope::Invocation => program::Op::Fence(semantics),
            Scope::Subgroup => program::Op::Group(Box::new(GroupOp::Barrier(semantics))),
            Scope::Workgroup => program::Op::Barrier(semantics),
            Scope::Device => return Err(Fault::Unsupported("a barrier beyond the workgroup".into())),
        });
        Ok(true)
    }

    fn derivative(&mut self, it: Instruction<'_>) -> Result<bool> {
        // The nine are in threes: x, y and the width; plain, fine and coarse.
        let (number, bits) = (it.op as u64 - Op::DPdx as u64, self.operand_bits(it, 0)?);
        let (axis, fine) = (number % 3, number / 3 != 2);
        self.each(it, |code, [value]| {
            if axis < 2 {
                return code.derivative(bits, value, axis, fine);
            }
            let both = [0, 1].map(|axis| code.derivative(bits, value, axis, fine));
            let both = both.map(|slope| code.magnitude(bits, slope));
            code.alu(Alu::FAdd, bits, both)
        })
    }

    /// The bits of a ballot that lie within the subgroup.
    fn ballot_operand(&mut self, it: Instruction<'_>, operand: usize) -> Result<Reg> {
        let halves: [Reg; 2] = self.operand(it, operand)?.first()?;
        let (bits, lanes) = (self.code.regroup(&halves, 32, 64)[0], self.code.mask(Reg::SUBGROUP_SIZE));
        Ok(self.code.alu(Alu::And, 64, [bits, lanes]))
    }

    /// The operands start after the scope.
    fn subgroup_operation(&mut self, it: Instruction<'_>) -> Result<bool> {
        let result = match it.op {
            Op::GroupNonUniformElect => self.code.elect(),
            Op::GroupNonUniformAll => self.code.vote(Alu::And, self.scalar_operand(it, 0)?, 64),
            Op::GroupNonUniformAny => self.code.vote(Alu::Or, self.scalar_operand(it, 0)?, 64),
            Op::GroupNonUniformQuadAllKHR => self.code.vote(Alu::And, self.scalar_operand(it, 0)?, 4),
            Op::GroupNonUniformQuadAnyKHR => self.code.vote(Alu::Or, self.scalar_operand(it, 0)?, 4),
            Op::GroupNonUniformAllEqual => {
                let (value, first) = (self.operand(it, 0)?, self.code.first_lane());
                let scalar = value.ty.scalar()?;
                let equal = if scalar.kind == ScalarKind::Float { Alu::FEq } else { Alu::Eq };
                let compare = |&own: &Reg| {
                    let other = self.code.shuffle(own, first);
                    self.code.alu(equal, scalar.bits, [own, other])
                };
                let same: Regs = value.regs.iter().map(compare).collect();
                let same = self.code.reduce(Alu::And, 1, &same);
                self.code.vote(Alu::And, same, 64)
            }
            Op::GroupNonUniformBallot => {
                let bits = self.code.ballot(self.scalar_operand(it, 0)?);
                let halves = self.code.regroup(&[bits], 64, 32);
                return self.define(it, [halves[0], halves[1], Reg::ZERO, Reg::ZERO]);
            }
            Op::GroupNonUniformInverseBallot | Op::GroupNonUniformBallotBitExtract => {
                let is_own = it.op == Op::GroupNonUniformInverseBallot;
                let args = [self.ballot_operand(it, 0)?, if is_own { Reg::LANE } else { self.scalar_operand(it, 1)? }];
                let moved = self.code.alu(Alu::Shr, 64, args);
                self.code.with(Alu::And, 64, moved, 1)
            }
            Op::GroupNonUniformBallotBitCount => {
                let lanes = match it.choice(0, GroupOperation::from_u32)? {
                    GroupOperation::InclusiveScan => self.code.with(Alu::Add, 32, Reg::LANE, 1),
                    GroupOperation::ExclusiveScan => Reg::LANE,
                    _ => Reg::SUBGROUP_SIZE,
                };
                let args = [self.ballot_operand(it, 1)?, self.code.mask(lanes)];
                let counted = self.code.alu(Alu::And, 64, args);
                self.code.alu(Alu::PopCount, 64, [counted])
            }
            Op::GroupNonUniformBallotFindLSB | Op::GroupNonUniformBallotFindMSB => {
                let alu = if it.op == Op::GroupNonUniformBallotFindLSB { Alu::LowestBit } else { Alu::HighestBit };
                let bits = self.ballot_operand(it, 0)?;
                self.code.alu(alu, 64, [bits])
            }
            _ => {
                let bits = self.ty(it.ty)?.bits()?;
                if let Some((alu, identity)) = reduction(it.op, bits) {
                    let span = self.span(it)?;
                    let reduce = |from, to| GroupOp::Reduce { to, from, alu, bits, identity, span };
                    return self.each(it.skip(1), |code, [from]| code.group(|to| reduce(from, to)));
                }
                let lane = self.source_lane(it)?;
                return self.each(it, |code, [value]| code.shuffle(value, lane));
            }
        };
        self.define(it, [result])
    }

    fn span(&self, it: Instruction<'_>) -> Result<Span> {
        Ok(match it.choice(0, GroupOperation::from_u32)? {
            GroupOperation::Reduce => Span::Cluster(64),
            GroupOperation::InclusiveScan => Span::Inclusive,
            GroupOperation::ExclusiveScan => Span::Exclusive,
            GroupOperation::ClusteredReduce => Span::Cluster(self.constant(it.id(2)?)?.clamp(1, 64) as u32),
            _ => return Err(Fault::Unsupported("partitioned reductions".into())),
        })
    }

    /// The lane that a broadcast, shuffle or rotation reads.
    fn source_lane(&mut self, it: Instruction<'_>) -> Result<Reg> {
        if it.op == Op::GroupNonUniformBroadcastFirst {
            return Ok(self.code.first_lane());
        }
        let given = self.scalar_operand(it, 1)?;
        let (alu, args) = match it.op {
            Op::GroupNonUniformShuffleXor => (Alu::Xor, [Reg::LANE, given]),
            Op::GroupNonUniformShuffleUp => (Alu::Sub, [Reg::LANE, given]),
            Op::GroupNonUniformShuffleDown => (Alu::Add, [Reg::LANE, given]),
            Op::GroupNonUniformQuadBroadcast => (Alu::Or, [self.code.with(Alu::And, 32, Reg::LANE, !3), given]),
            Op::GroupNonUniformQuadSwap => (Alu::Xor, [Reg::LANE, self.code.with(Alu::Add, 32, given, 1)]),
            Op::GroupNonUniformRotateKHR => {
                let size = if it.operands.len() > 2 { self.scalar_operand(it, 2)? } else { Reg::SUBGROUP_SIZE };
                let moved = self.code.alu(Alu::Add, 32, [Reg::LANE, given]);
                let [own, moved] = [Reg::LANE, moved].map(|lane| self.code.alu(Alu::URem, 32, [lane, size]));
                (Alu::Add, [self.code.alu(Alu::Sub, 32, [Reg::LANE, own]), moved])
            }
            _ => return Ok(given),
        };
        Ok(self.code.alu(alu, 32, args))
    }
}
