//! Finds the accesses whose resources are known before the shader runs, and the scalar code that yields them.

use rustc_hash::{FxHashMap, FxHashSet};
use setebos_rdna2::micro::{AccessKind, Alu, BufferAccess, BufferKind, ImageAccess, ImageKind, Lod, Space, image_arg};

use super::{BufferPlan, BufferSource, Plan, Slot, Step};
use crate::ir::{Function, Input, Op, PerValue, Type, Value};
use crate::{Dimension, ImageUse};

/// What the plan provides for a node.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Site {
    /// An input, at this one of the words that are copied to the table.
    Copied(u32),
    /// The buffer of an access through a V#.
    Buffer(usize),
    /// A load through a pointer, as an offset in a buffer.
    Pointer { buffer: usize, offset: u32 },
    /// The image and sampler of an access. One that is `None` is looked up at run time.
    Image { image: Option<usize>, sampler: Option<usize>, usage: ImageUse },
}

pub(crate) type Sites = FxHashMap<Value, Site>;

/// Loads through one pointer share a buffer if they lie in the same window of this many bytes.
const POINTER_WINDOW: i64 = 1 << 12;

struct Slicer<'f> {
    function: &'f Function,
    /// The values that the CPU can compute.
    planned: PerValue<bool>,
    slots: PerValue<Option<Slot>>,
    plan: Plan,
    sites: Sites,
    buffers: FxHashMap<BufferSource, usize>,
    /// The descriptors of the images that are stored to.
    stored: FxHashSet<&'f [Value]>,
}

pub(crate) fn slice(function: &Function) -> (Plan, Sites) {
    let values = function.live_values();
    let mut slicer = Slicer {
        function,
        planned: function.table(false),
        slots: function.table(None),
        plan: Plan::default(),
        sites: Sites::default(),
        buffers: FxHashMap::default(),
        stored: FxHashSet::default(),
    };
    for value in function.values() {
        let (op, args) = function.parts(value);
        let computable = match op {
            Op::Input(input) => matches!(input, Input::UserData(_) | Input::CodeAddress),
            Op::Const(_) | Op::Alu(_) | Op::Extract(_) => true,
            Op::Memory(access) => op.is_pure() && access.space == Space::Global,
            Op::Buffer(_) => op.is_pure(),
            _ => false,
        };
        slicer.planned[value] = computable && slicer.all_planned(args);
        if matches!(op, Op::Image(_)) && op.has_effect() {
            slicer.stored.insert(&args[image_arg::IMAGE..image_arg::SAMPLER]);
        }
    }
    // From the effects backwards, so that loads which only yield descriptors need no buffer.
    let mut needed = function.table(false);
    let mut pending: Vec<_> = values.iter().copied().filter(|&value| function[value].op.has_effect()).collect();
    pending.extend(function.blocks.iter().filter_map(|block| block.exit.condition()));
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut needed[value], true) {
            let provided = slicer.provide(value);
            let args = function.args(value).iter().enumerate();
            pending.extend(args.filter(|&(index, _)| index >= 32 || provided >> index & 1 == 0).map(|(_, &arg)| arg));
        }
    }
    slicer.finish()
}

impl Slicer<'_> {
    fn all_planned(&self, values: &[Value]) -> bool {
        values.iter().all(|&value| self.planned[value])
    }

    /// Reserves a register for a value. Its step is made at the end.
    fn slot(&mut self, value: Value) -> Slot {
        *self.slots[value].get_or_insert_with(|| {
            let count = if self.function[value].ty == Type::Dwords { 4 } else { 1 };
            self.plan.initial.extend(std::iter::repeat_n(self.function.known(value).unwrap_or(0), count));
            (self.plan.initial.len() - count) as Slot
        })
    }

    /// As [`slot`](Self::slot), but a dword of a load is the load's own register.
    fn operand(&mut self, value: Value) -> Slot {
        match self.function.parts(value) {
            (Op::Extract(index), &[load]) => self.slot(load) + Slot::from(index),
            _ => self.slot(value),
        }
    }

    fn operands<const N: usize>(&mut self, values: &[Value]) -> [Slot; N] {
        std::array::from_fn(|index| values.get(index).map_or(0, |&value| self.operand(value)))
    }

    /// Plans what it can of a node, and gives one bit for each argument that the shader can then do without.
    fn provide(&mut self, value: Value) -> u32 {
        let (op, args) = self.function.parts(value);
        let (site, provided) = match op {
            Op::Input(Input::UserData(_) | Input::CodeAddress) => (self.copy(value), 0),
            Op::Buffer(access) if self.all_planned(&args[1..5]) => (self.buffer(access, args), 0b1_1110),
            Op::Memory(access) if self.planned[value] => (self.pointer(args[1], access.bytes), 0b10),
            Op::Memory(access) if access.space == Space::Global => {
                self.hint_pointer(args[1]);
                return 0;
            }
            Op::Image(access) => self.image(access, args),
            _ => return 0,
        };
        self.sites.insert(value, site);
        provided
    }

    fn copy(&mut self, value: Value) -> Site {
        let (word, slot) = (self.plan.copied.len() as u32, self.slot(value));
        self.plan.copied.push(slot);
        if self.function[value].ty == Type::B64 {
            let high = self.plan.initial.len() as Slot;
            self.plan.initial.push(0);
            self.plan.steps.push(Step::Alu { to: high, alu: Alu::High, ty: Type::B64, args: [slot; 3] });
            self.plan.copied.push(high);
        }
        Site::Copied(word)
    }

    fn find_buffer(&mut self, source: BufferSource) -> (usize, &mut BufferPlan) {
        let index = *self.buffers.entry(source).or_insert_with(|| {
            let (written, formatted, wide) = (false, false, false);
            self.plan.buffers.push(BufferPlan { source, written, formatted, wide, fixed: true, end: 0 });
            self.plan.buffers.len() - 1
        });
        (index, &mut self.plan.buffers[index])
    }

    /// Splits a sum into a constant and the rest, if there is one.
    fn split(&self, value: Value) -> (Option<Value>, u64) {
        match self.function.parts(value) {
            (Op::Const(bits), _) => (None, bits),
            (Op::Alu(Alu::Add), &[rest, constant]) => {
                self.function.known(constant).map_or((Some(value), 0), |bits| (Some(rest), bits))
            }
            _ => (Some(value), 0),
        }
    }

    fn buffer(&mut self, access: BufferAccess, args: &[Value]) -> Site {
        let descriptor = self.operands(&args[1..5]);
        let [index, offset, scalar_offset] = [5, 6, 7].map(|arg| self.split(args[arg]));
        let source = if access.scalar { BufferSource::Scalar(descriptor) } else { BufferSource::Vector(descriptor) };
        let (number, buffer) = self.find_buffer(source);
        let bytes = match access.data {
            BufferKind::Raw(bytes) => bytes.into(),
            BufferKind::Formatted { format, .. } => {
                buffer.formatted |= format.is_none();
                16
            }
        };
        let end = u32::try_from(offset.1 + scalar_offset.1 + bytes).ok().filter(|&end| end < 1 << 31);
        buffer.wide |= matches!(access.data, BufferKind::Raw(8..));
        buffer.written |= access.kind != AccessKind::Load;
        buffer.fixed &= index == (None, 0) && offset.0.is_none() && scalar_offset.0.is_none() && end.is_some();
        buffer.end = buffer.end.max(end.unwrap_or(0));
        Site::Buffer(number)
    }

    fn pointer(&mut self, address: Value, bytes: u8) -> Site {
        let (base, offset) = match self.split(address) {
            (Some(base), offset) if i32::try_from(offset as i64).is_ok() => (base, offset as i64),
            _ => (address, 0),
        };
        let (slot, first) = (self.operand(base), offset - offset.rem_euclid(POINTER_WINDOW));
        let (buffer, plan) = self.find_buffer(BufferSource::Pointer(slot, first as i32));
        let offset = (offset - first) as u32;
        plan.end = plan.end.max(offset + u32::from(bytes));
        Site::Pointer { buffer, offset }
    }

    /// Looks for the pair of loaded or given dwords from which an address is reached by adding.
    fn hint_pointer(&mut self, address: Value) {
        let function = self.function;
        let (mut leaves, mut pending) = (Vec::new(), vec![address]);
        for _ in 0..32 {
            let Some(value) = pending.pop() else { break };
            match function.parts(value) {
                (Op::Extract(_) | Op::Input(Input::UserData(_)), _) if self.planned[value] => leaves.push(value),
                (Op::Alu(Alu::Add | Alu::And | Alu::Pack | Alu::Low | Alu::High), args) => pending.extend(args),
                _ => {}
            }
        }
        let follows = |low: Value, high: Value| match (function.parts(low), function.parts(high)) {
            ((Op::Extract(a), first), (Op::Extract(b), second)) => first == second && a + 1 == b,
            ((Op::Input(Input::UserData(a)), _), (Op::Input(Input::UserData(b)), _)) => a + 1 == b,
            _ => false,
        };
        let pair = leaves.iter().find_map(|&low| Some([low, *leaves.iter().find(|&&high| follows(low, high))?]));
        if let Some(pair) = pair.map(|pair| self.operands(&pair))
            && self.plan.pointers.len() < 64
            && !self.plan.pointers.contains(&pair)
        {
            self.plan.pointers.push(pair);
        }
    }

    fn image(&mut self, access: ImageAccess, args: &[Value]) -> (Site, u32) {
        let (descriptor, sampler) =
            (&args[image_arg::IMAGE..image_arg::SAMPLER], &args[image_arg::SAMPLER..image_arg::OFFSET]);
        let sampled = matches!(access.kind, ImageKind::Sample | ImageKind::Gather(_) | ImageKind::QueryLod);
        let written = matches!(access.kind, ImageKind::Store | ImageKind::Atomic(_));
        let dimension = Dimension::from_bits(access.dimension.into());
        let usage = ImageUse {
            dimension: if dimension == Dimension::Cube && !sampled { Dimension::D2Array } else { dimension },
            storage: !sampled && self.stored.contains(descriptor),
            written,
            atomic: matches!(access.kind, ImageKind::Atomic(_)),
            wide: access.wide,
            compare: access.compare,
        };
        let image = self.all_planned(descriptor).then(|| {
            let level = (usage.storage && access.lod == Lod::Explicit && self.planned[args[image_arg::LOD]])
                .then(|| self.operand(args[image_arg::LOD]));
            let entry = (self.operands(descriptor), usage, level);
            position_or_push(&mut self.plan.images, entry)
        });
        let sampler = (sampled && self.all_planned(sampler)).then(|| {
            let entry = (self.operands(sampler), access.compare);
            position_or_push(&mut self.plan.samplers, entry)
        });
        let provided = image.map_or(0, |_| 0xff << image_arg::IMAGE) | sampler.map_or(0, |_| 0xf << image_arg::SAMPLER);
        (Site::Image { image, sampler, usage }, provided)
    }

    /// Makes a step for each value that has a register, last first, which gives registers to those that it needs.
    fn finish(mut self) -> (Plan, Sites) {
        let function = self.function;
        for value in function.values().rev() {
            let Some(to) = self.slots[value] else { continue };
            let step = match function.parts(value) {
                (Op::Input(Input::UserData(index)), _) => Step::UserData { to, index },
                (Op::Input(_), _) => Step::CodeAddress { to },
                (Op::Alu(alu), args) => {
                    let ty = function[args[usize::from(alu == Alu::Select)]].ty;
                    Step::Alu { to, alu, ty, args: self.operands(args) }
                }
                (Op::Memory(access), args) => {
                    Step::Load { to, dwords: access.bytes / 4, address: self.operand(args[1]) }
                }
                (Op::Buffer(BufferAccess { data: BufferKind::Raw(bytes), .. }), args) => Step::BufferLoad {
                    to,
                    dwords: bytes / 4,
                    descriptor: self.operands(&args[1..4]),
                    offset: self.operand(args[6]),
                },
                _ => continue,
            };
            self.plan.steps.push(step);
        }
        self.plan.steps.reverse();
        (self.plan, self.sites)
    }
}

fn position_or_push<T: PartialEq>(list: &mut Vec<T>, entry: T) -> usize {
    list.iter().position(|other| *other == entry).unwrap_or_else(|| {
        list.push(entry);
        list.len() - 1
    })
}
