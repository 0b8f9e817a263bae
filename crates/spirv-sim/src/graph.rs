//! Data graphs (`SPV_ARM_graph`), whose entry point works on whole tensors.

use rustc_hash::FxHashMap;

use crate::device::Location;
use crate::error::Result;
use crate::module::Id;
use crate::program::{Scalar, ScalarKind};
use crate::provenance::Tag;
use crate::run::Machine;
use crate::{Error, Fault, alu, float};

#[derive(Debug, Default)]
pub(crate) struct Graph {
    pub nodes: Vec<Node>,
}

/// One instruction, and the type of the tensor that it gives or takes.
#[derive(Debug)]
pub(crate) struct Node {
    pub site: usize,
    pub id: Id,
    pub element: Scalar,
    pub shape: Vec<u64>,
    pub kind: NodeKind,
}

#[derive(Debug)]
pub(crate) enum NodeKind {
    /// The bits of each element.
    Literal(Vec<u64>),
    /// By its id among the graph's constants.
    Constant(u32),
    /// By the handle of its binding.
    Input(u64),
    Output(u64),
    /// TOSA's `CONV2D`: the padding, stride, dilation, input, weights, bias, and the two zero points.
    Convolution([Id; 8]),
}

struct Tensor<'g> {
    shape: &'g [u64],
    values: Vec<f64>,
}

impl Node {
    fn count(&self) -> u64 {
        self.shape.iter().copied().fold(1, u64::saturating_mul)
    }

    fn decode(&self, bits: u64) -> f64 {
        match self.element.kind {
            ScalarKind::Float => float::decode(self.element.bits, bits),
            _ => alu::signed(self.element.bits, bits) as f64,
        }
    }
}

impl Machine<'_> {
    pub(crate) fn run_graph(&mut self, graph: &Graph) -> Result<(), Error> {
        let mut tensors = FxHashMap::default();
        for node in &graph.nodes {
            let values = self.evaluate(node, &tensors).map_err(|fault| self.program.module.error(node.site, fault))?;
            tensors.entry(node.id).or_insert(Tensor { shape: &node.shape, values });
        }
        Ok(())
    }

    /// The location of each element of a node's tensor.
    fn elements(&mut self, node: &Node) -> Result<impl Iterator<Item = Location> + use<>> {
        let start = match node.kind {
            NodeKind::Input(handle) | NodeKind::Output(handle) => self.window(handle)?.start.place(),
            NodeKind::Constant(id) if self.dispatch.graph_constants.contains_key(&id) => {
                self.dispatch.graph_constants[&id]
            }
            NodeKind::Constant(id) => self.missing(format!("graph constant {id}"))?,
            _ => return Err(Fault::malformed("a tensor in memory is needed")),
        };
        let bytes = u64::from(node.element.bytes());
        let start = self.device.locate(start, node.count().saturating_mul(bytes))?;
        Ok((0..node.count()).map(move |index| start.plus(index * bytes)))
    }

    fn evaluate(&mut self, node: &Node, tensors: &FxHashMap<Id, Tensor<'_>>) -> Result<Vec<f64>> {
        self.hold(node.count().min(1 << 56) * 8)?;
        let find = |id: &Id| tensors.get(id).ok_or_else(|| Fault::malformed("an operand is no tensor"));
        let Scalar { kind, bits } = node.element;
        match &node.kind {
            NodeKind::Literal(values) => Ok(values.iter().map(|&bits| node.decode(bits)).collect()),
            NodeKind::Input(_) | NodeKind::Constant(_) => {
                self.elements(node)?.map(|at| Ok(node.decode(self.load(at, node.element.bytes())?.0))).collect()
            }
            NodeKind::Output(_) => {
                for (at, &value) in self.elements(node)?.zip(&find(&node.id)?.values) {
                    let value =
                        if kind == ScalarKind::Float { float::encode(bits, value) } else { value as i64 as u64 };
                    self.store(at, node.element.bytes(), value, &Tag::NONE)?;
                }
                Ok(Vec::new())
            }
            NodeKind::Convolution(operands) => {
                let operands = operands.iter().map(find).collect::<Result<Vec<_>>>()?;
                let taps = operands[4].shape.iter().skip(1).copied().fold(node.count(), u64::saturating_mul);
                self.report.steps = self.report.steps.saturating_add(taps);
                self.check_limits()?;
                convolve(&node.shape, &operands).ok_or_else(|| Fault::malformed("the tensors' shapes do not fit"))
            }
        }
    }
}

fn convolve(shape: &[u64], operands: &[&Tensor<'_>]) -> Option<Vec<f64>> {
    let &[pad, stride, dilation, input, weights, bias, input_zero, weight_zero] = operands else { return None };
    let (&[batches, rows, columns, features], &[_, height, width, depth]) = (shape, input.shape) else { return None };
    let &[_, kernel_rows, kernel_columns, _] = weights.shape else { return None };
    let place = |axis: usize, output: u64, tap: u64| {
        let [step, spread] = [stride, dilation].map(|it| it.values.get(axis).copied());
        Some(output as f64 * step? + tap as f64 * spread? - pad.values.get(2 * axis)?)
    };
    let at = |tensor: &Tensor<'_>, index: [u64; 4]| {
        let flat =
            index.iter().zip(tensor.shape).try_fold(0, |flat, (at, size)| (at < size).then(|| flat * size + at))?;
        tensor.values.get(flat as usize).copied()
    };
    let element = |index: u64| {
        let (feature, pixel) = (index % features, index / features);
        let mut sum = *bias.values.get(feature as usize).or(bias.values.first())?;
        for (row, column) in (0..kernel_rows).flat_map(|row| (0..kernel_columns).map(move |column| (row, column))) {
            let (y, x) = (place(0, pixel / columns % rows, row)?, place(1, pixel % columns, column)?);
            let is_inside = (0.0..height as f64).contains(&y) && (0.0..width as f64).contains(&x);
            for channel in 0..if is_inside { depth } else { 0 } {
                let value =
                    at(input, [pixel / columns / rows, y as u64, x as u64, channel])? - input_zero.values.first()?;
                sum += value * (at(weights, [feature, row, column, channel])? - weight_zero.values.first()?);
            }
        }
        Some(sum)
    };
    (0..batches * rows * columns * features).map(element).collect()
}
