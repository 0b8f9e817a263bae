//! Checks the invariants that passes rely on:
//!
//! - Edges and predecessor lists agree, and each back edge goes to a block that dominates its source.
//! - A value dominates its uses. A phi has one argument for each predecessor, which dominates the end of that block.
//! - Operands have the types that their operation takes.

use setebos_rdna2::micro::{Alu, Wave};

use super::{BlockId, Function, Op, Type, Value};

impl Function {
    /// Describes the first broken invariant.
    pub(crate) fn verify(&self) -> Result<(), String> {
        let live = self.live();
        for (id, block) in self.blocks.iter().enumerate() {
            let linked = block.exit.targets().all(|target| self.blocks[target].predecessors.contains(&id))
                && block.predecessors.iter().all(|&from| self.blocks[from].exit.targets().any(|target| target == id));
            if !linked || block.predecessors.iter().any(|&from| from >= id && !self.dominators.contains(id, from)) {
                return Err(format!("block{id} has a bad edge"));
            }
            if block.exit.condition().is_some_and(|value| self[value].ty != Type::Bool || !self.reaches(value, id)) {
                return Err(format!("block{id} has a bad condition"));
            }
            for value in block.values().filter(|&value| live[value] && !self[value].op.floats()) {
                let (op, args) = self.parts(value);
                let dominated = if op == Op::Phi {
                    args.len() == block.predecessors.len()
                        && args.iter().zip(&block.predecessors).all(|(&arg, &from)| self.reaches(arg, from))
                } else {
                    args.iter().all(|&arg| self[arg].op.floats() || arg < value && self.reaches(arg, id))
                };
                if !dominated {
                    return Err(format!("%{} uses a value that does not reach it", value.0));
                }
                if !self.is_well_typed(value) {
                    return Err(format!("%{} has an operand of the wrong type", value.0));
                }
            }
        }
        Ok(())
    }

    fn reaches(&self, value: Value, block: BlockId) -> bool {
        self.dominators.contains(self[value].block(), block)
    }

    fn is_well_typed(&self, value: Value) -> bool {
        let ty = self[value].ty;
        let types: Vec<_> = self.args(value).iter().map(|&arg| self[arg].ty).collect();
        match (self[value].op, &*types) {
            (Op::Phi, _) => types.iter().all(|&arg| arg == ty),
            (Op::Alu(Alu::Select) | Op::Wave(Wave::Merge), _) => types == [Type::Bool, ty, ty],
            (Op::Alu(Alu::Shl | Alu::Shr | Alu::Sar | Alu::Ldexp), _) => types == [ty, Type::B32],
            (Op::Alu(alu), [first, rest @ ..]) => alu.result(*first) == ty && rest.iter().all(|arg| arg == first),
            (Op::Wave(Wave::Ballot(_)) | Op::Vote | Op::QuadVote | Op::Demote, _) => types == [Type::Bool],
            (Op::Extract(_), _) => types == [Type::Dwords],
            (Op::Memory(_) | Op::Buffer(_) | Op::Image(_) | Op::Texture(_) | Op::Output(..), _) => {
                types[0] == Type::Bool
            }
            _ => true,
        }
    }
}
