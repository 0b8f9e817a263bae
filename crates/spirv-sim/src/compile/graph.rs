//! Reads a data graph.

use rspirv::spirv::{Op, Tosa0010001Op};

use super::Compiler;
use super::types::Kind;
use crate::error::Result;
use crate::graph::{Graph, Node, NodeKind};
use crate::module::{Id, Instruction};
use crate::{Fault, limits};

impl Compiler<'_> {
    pub(super) fn graph(&mut self, id: Id) -> Result<Graph> {
        let (header, entry) = (self.module.definition(id)?, self.module.instruction(self.entry.index));
        // The interface follows the name, whose last byte is zero: first the inputs, and then the outputs.
        let interface = entry.rest(2 + entry.rest(1).iter().take_while(|&&word| word >> 24 != 0).count());
        let inputs = self.module.definition(header.ty)?.word(0)? as usize;
        let constants = self.module.instructions(0).take(header.index).filter(|it| {
            matches!(it.op, Op::GraphConstantARM | Op::ConstantComposite)
                && self.ty(it.ty).is_ok_and(|ty| matches!(ty.kind, Kind::Tensor { .. }))
        });
        let body = self.module.instructions(header.index + 1).take_while(|it| it.op != Op::GraphEndARM);
        let mut graph = Graph::default();
        for it in constants.chain(body).collect::<Vec<_>>() {
            self.code.site = it.index;
            let binding = |first: usize, index: Id| {
                let variable = interface.get(first.saturating_add(self.constant(index)? as usize));
                let handle =
                    self.constants(Id(*variable.ok_or_else(|| Fault::malformed("it is not in the interface"))?))?;
                Ok(handle.first().copied().unwrap_or(u64::MAX))
            };
            let (id, kind) = match it.op {
                Op::GraphConstantARM => (it.result, NodeKind::Constant(it.word(0)?)),
                Op::ConstantComposite => (it.result, NodeKind::Literal(self.tensor_literal(it, 0)?)),
                Op::GraphInputARM => (it.result, NodeKind::Input(binding(0, it.id(0)?)?)),
                Op::GraphSetOutputARM => (it.id(0)?, NodeKind::Output(binding(inputs, it.id(1)?)?)),
                Op::ExtInst
                    if self.import(it.id(0)?)?.starts_with("TOSA.") && it.word(1)? == Tosa0010001Op::CONV2D as u32 =>
                {
                    it.id(11)?;
                    (
                        it.result,
                        NodeKind::Convolution([2, 3, 4, 7, 8, 9, 10, 11].map(|operand| Id(it.operands[operand]))),
                    )
                }
                _ => return Err(Fault::Unsupported("an operator of a graph other than CONV2D".into())),
            };
            match &self.ty(self.module.definition(id)?.ty)?.kind {
                Kind::Tensor { element, shape: Some(shape) } if !shape.contains(&0) => {
                    self.code.charge(1 + shape.len() as u64)?;
                    graph.nodes.push(Node { site: it.index, id, element: *element, shape: shape.clone(), kind });
                }
                _ => return Err(Fault::Unsupported("a tensor with no shape, in a graph".into())),
            }
        }
        Ok(graph)
    }

    /// The elements of a constant, whose constituents are scalars or tensors of a lower rank.
    fn tensor_literal(&mut self, it: Instruction<'_>, depth: u64) -> Result<Vec<u64>> {
        Fault::check_limit(depth, limits::NESTING, "nested constants")?;
        self.code.charge(1 + it.operands.len() as u64)?;
        let mut values = Vec::new();
        for &id in it.operands {
            match self.module.definition(Id(id))? {
                inner if inner.op == Op::ConstantComposite => values.extend(self.tensor_literal(inner, depth + 1)?),
                _ => values.push(self.constant(Id(id))?),
            }
        }
        Ok(values)
    }
}
