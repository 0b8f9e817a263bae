//! A wave, and the machine that performs micro-operations on it at once.

use std::cell::{Cell, RefCell};

use super::Dispatch;
use super::memory::Spaces;
use super::texture::TextureUnit;
use crate::execute::buffer::Buffer;
use crate::execute::format::FORMAT_COUNT;
use crate::micro::{
    self, Access, AccessKind, Alu, ImageAccess, Machine, Op, Register, Registers, Special, Type, Val, Value, image_arg,
};

const MAX_LANES: usize = 64;

pub(super) struct Wave {
    pub pc: u64,
    lanes: usize,
    index: u32,
    scalars: [u32; 256],
    vectors: Vec<[u32; MAX_LANES]>,
    /// Each lane's, for `scratch_*` and flat accesses. Buffer scratch is in guest memory.
    scratch: Vec<Vec<u8>>,
    /// The values of the current instruction: the type, and where its bits start, and whether each lane has its own.
    values: Vec<(Type, usize, bool)>,
    bits: Vec<u64>,
}

impl Wave {
    pub(super) fn launch(dispatch: &Dispatch<'_>, group: [u32; 3], index: u32, waves: u32) -> Self {
        let (lanes, rsrc2) = (if dispatch.wave64 { 64 } else { 32 }, dispatch.rsrc2);
        let scratch_bytes = if rsrc2 & 1 == 0 { 0 } else { (dispatch.tmpring_size >> 12 & 0x1fff) * 1024 };
        let mut scalars = [0; 256];
        let user_data = (0..rsrc2 as usize >> 1 & 31).map(|index| dispatch.user_data.get(index).copied().unwrap_or(0));
        // Groups run one at a time, so each uses the ring from its start.
        let system = [
            (7, group[0]),
            (8, group[1]),
            (9, group[2]),
            (10, u32::from(index == 0) << 31 | index << 6 | waves),
            (0, index * scratch_bytes),
        ];
        let system = system.into_iter().filter(|(bit, _)| rsrc2 >> bit & 1 != 0).map(|(_, value)| value);
        scalars.iter_mut().zip(user_data.chain(system)).for_each(|(register, value)| *register = value);
        scalars[usize::from(Register::MODE.0)] = crate::initial_mode(dispatch.rsrc1);

        let mut vectors = vec![[0; MAX_LANES]; crate::vector_count(dispatch.rsrc1, dispatch.wave64) as usize];
        let [width, height, depth] = dispatch.threads;
        for (lane, thread) in (index * lanes..).take(lanes as usize).enumerate() {
            let id = [thread % width, thread / width % height, thread / width / height];
            (0..=(rsrc2 as usize >> 11 & 3).min(2)).for_each(|axis| vectors[axis][lane] = id[axis]);
            let place = |axis: usize| group[axis].wrapping_mul(dispatch.threads[axis]).wrapping_add(id[axis]);
            let launched =
                id[2] < depth && dispatch.thread_limit.is_none_or(|limit| (0..3).all(|axis| place(axis) < limit[axis]));
            scalars[usize::from(Register::EXEC_LO.0) + lane / 32] |= u32::from(launched) << (lane % 32);
        }
        let scratch = vec![vec![0; (scratch_bytes / lanes) as usize]; lanes as usize];
        Self {
            pc: dispatch.entry,
            lanes: lanes as usize,
            index,
            scalars,
            vectors,
            scratch,
            values: Vec::new(),
            bits: Vec::new(),
        }
    }

    fn get(&self, value: Value, lane: usize) -> u64 {
        let (_, first, varying) = self.values[value.0 as usize];
        self.bits[first + if varying { lane } else { 0 }]
    }

    /// Makes a value from each lane's bits, or only from lane 0's.
    fn make(&mut self, ty: Type, varying: bool, bits: impl Fn(&Self, usize) -> u64) -> Value {
        let first = self.bits.len();
        for lane in 0..if varying { self.lanes } else { 1 } {
            let bits = bits(self, lane);
            self.bits.push(bits);
        }
        let varying = self.bits[first..].iter().any(|&bits| bits != self.bits[first]);
        self.values.push((ty, first, varying));
        Value(self.values.len() as u32 - 1)
    }

    fn alu(&mut self, alu: Alu, ty: Type, args: &[Value]) -> Value {
        let operand = self.values[args[usize::from(alu == Alu::Select)].0 as usize].0;
        // MODE has two bits for each width: whether denormal inputs are kept, and whether denormal results are.
        let mode = self.scalars[usize::from(Register::MODE.0)];
        let flush = |ty: Type, bit: u32, bits: u64| match ty {
            Type::B32 if mode >> (4 + bit) & 1 == 0 && bits & 0x7f80_0000 == 0 => bits & 1 << 31,
            Type::B64 if mode >> (6 + bit) & 1 == 0 && bits >> 52 & 0x7ff == 0 => bits & 1 << 63,
            _ => bits,
        };
        let to_integer =
            matches!(alu, Alu::U32FromFloat | Alu::I32FromFloat | Alu::F16FromF32 | Alu::F16FromF32TowardZero);
        let floats = if alu == Alu::Ldexp { 1 } else { 3 * usize::from(alu.is_float()) };
        self.make(ty, args.iter().any(|arg| self.values[arg.0 as usize].2), |wave, lane| {
            let mut bits = [0; 3];
            for (index, &arg) in args.iter().enumerate() {
                bits[index] = if index < floats { flush(operand, 0, wave.get(arg, lane)) } else { wave.get(arg, lane) };
            }
            let result = alu.evaluate(operand, bits);
            if floats > 0 && !to_integer { flush(ty, 1, result) } else { result }
        })
    }

    fn across(&mut self, op: micro::Wave, ty: Type, args: &[Value]) -> Value {
        use micro::Wave::*;
        let uniform = matches!(op, Ballot(_) | ReadLane | ReadFirstLane);
        self.make(ty, !uniform, |wave, lane| {
            let arg = |index: usize, lane: usize| wave.get(args[index], lane);
            match op {
                LaneId => lane as u64,
                Ballot(half) => (0..32).map(|bit| arg(0, 32 * usize::from(half) + bit) << bit).sum(),
                LaneBit => arg(lane / 32, lane) >> (lane % 32) & 1,
                Merge => arg(if arg(0, lane) != 0 { 1 } else { 2 }, lane),
                Under => arg(1, lane),
                ReadLane => arg(0, arg(1, 0) as usize),
                ReadFirstLane => arg(0, (0..wave.lanes).find(|&lane| arg(1, lane) != 0).unwrap_or(0)),
                WriteLane => arg(usize::from(arg(2, 0) == lane as u64), lane),
                Shuffle(span) => arg(0, lane - lane % usize::from(span) + arg(1, lane) as usize % usize::from(span)),
            }
        })
    }

    /// Four values in a row, named by the first.
    fn dwords(&mut self, bits: impl Fn(&Self, usize, usize) -> u64) -> Value {
        [0, 1, 2, 3].map(|dword| self.make(Type::B32, true, |wave, lane| bits(wave, lane, dword)))[0]
    }
}

/// A wave, during one instruction.
pub(super) struct Running<'a, 's> {
    wave: RefCell<&'a mut Wave>,
    spaces: RefCell<&'a mut Spaces<'s>>,
    clock: u64,
    lacking: Cell<Option<&'static str>>,
}

impl<'a, 's> Running<'a, 's> {
    pub(super) fn new(wave: &'a mut Wave, spaces: &'a mut Spaces<'s>, clock: u64) -> Self {
        wave.values.clear();
        wave.bits.clear();
        Self { wave: RefCell::new(wave), spaces: RefCell::new(spaces), clock, lacking: Cell::new(None) }
    }

    /// Says what the instruction asked for in vain.
    pub(super) fn finish(&self) -> Result<(), &'static str> {
        self.lacking.get().map_or(Ok(()), Err)
    }

    fn val(&self, id: Value) -> Val<'_> {
        Val { machine: self, id, ty: self.wave.borrow().values[id.0 as usize].0 }
    }

    fn image(&self, access: ImageAccess, args: &[Value]) -> Value {
        let word = |index: usize| self.wave.borrow().get(args[index], 0) as u32;
        let image: [u32; 8] = std::array::from_fn(|index| word(image_arg::IMAGE + index));
        if image[1] >> 20 & 0x1ff >= FORMAT_COUNT {
            self.lacking.set(Some("an image format that buffers have too"));
        }
        let locate = |place: [Val<'_>; 5]| {
            let texel = |wave: &Wave, lane| {
                self.spaces.borrow_mut().memory.texel(&image, place.map(|part| wave.get(part.id, lane) as u32))
            };
            let address = self.wave.borrow_mut().make(Type::B64, true, |wave, lane| texel(wave, lane).unwrap_or(0));
            self.val(address)
        };
        let (sampler, args) =
            (std::array::from_fn(|index| word(image_arg::SAMPLER + index)), args.iter().map(|&arg| self.val(arg)));
        let texel = TextureUnit { access, args: &args.collect::<Vec<_>>(), image, sampler, locate: &locate }.run();
        self.wave.borrow_mut().dwords(|wave, lane, dword| wave.get(texel[dword].id, lane))
    }

    /// Lanes take their turns in order.
    fn access(&self, access: Access, ty: Type, args: &[Value]) -> Value {
        let mut results = [[0; 4]; MAX_LANES];
        let size = usize::from(access.bytes.min(if ty == Type::B64 { 8 } else { 4 }));
        let lanes = if access.scalar { 1 } else { self.wave.borrow().lanes };
        for (lane, result) in results.iter_mut().enumerate().take(lanes) {
            let arg = |index: usize| self.wave.borrow().get(args[index], lane);
            for (dword, result) in
                result.iter_mut().enumerate().take(usize::from(access.bytes) / size).filter(|_| arg(0) != 0)
            {
                let address = (arg(1) & !(size as u64 - 1)).wrapping_add(4 * dword as u64);
                let exchange = |new| {
                    self.spaces.borrow_mut().exchange(
                        access.space,
                        &mut self.wave.borrow_mut().scratch[lane],
                        address,
                        size,
                        new,
                    )
                };
                *result = match access.kind {
                    AccessKind::Load => exchange(None),
                    AccessKind::Store => exchange(Some(arg(2 + dword))),
                    AccessKind::Atomic(atomic) => {
                        let [old, a, b] = [exchange(None), arg(2), arg(3)].map(|bits| Val::constant(self, ty, bits));
                        exchange(atomic.update(old, a, b).known())
                    }
                };
            }
        }
        self.wave.borrow_mut().dwords(|_, lane, dword| results[lane % lanes][dword])
    }
}

impl Machine for Running<'_, '_> {
    fn constant(&self, ty: Type, bits: u64) -> Value {
        self.wave.borrow_mut().make(ty, false, |_, _| bits)
    }

    fn apply(&self, op: Op, ty: Type, args: &[Value]) -> Value {
        let result = match op {
            Op::Alu(alu) => self.wave.borrow_mut().alu(alu, ty, args),
            Op::Wave(micro::Wave::Under) => args[1],
            Op::Wave(wave) => self.wave.borrow_mut().across(wave, ty, args),
            Op::Extract(index) => Value(args[0].0 + u32::from(index)),
            Op::Memory(access) => self.access(access, ty, args),
            Op::Buffer(access) => {
                let buffer = Buffer::from_descriptor([1, 2, 3, 4].map(|index| self.val(args[index])));
                let rest: Vec<_> = args[..1].iter().chain(&args[5..]).map(|&arg| self.val(arg)).collect();
                match buffer.perform(access, &rest) {
                    [low, high, ..] if ty == Type::B64 => low.pack(high).id,
                    dwords => self.wave.borrow_mut().dwords(|wave, lane, dword| wave.get(dwords[dword].id, lane)),
                }
            }
            Op::Special(Special::Clock) => self.constant(ty, self.clock),
            Op::Special(Special::WaveInGroup) => self.wave.borrow_mut().make(ty, false, |wave, _| wave.index.into()),
            Op::Barrier | Op::Fence => self.constant(ty, 0),
            Op::Image(access) => self.image(access, args),
            Op::Attribute(_) | Op::Export(_) => {
                self.lacking.set(Some("a graphics stage"));
                self.wave.borrow_mut().dwords(|_, _, _| 0)
            }
        };
        if ty == Type::B64 {
            self.wave.borrow_mut().values[result.0 as usize].0 = ty;
        }
        result
    }

    fn known(&self, value: Value) -> Option<u64> {
        let wave = self.wave.borrow();
        (!wave.values[value.0 as usize].2).then(|| wave.get(value, 0))
    }
}

impl Registers for Running<'_, '_> {
    fn read(&self, register: Register) -> Value {
        let number = usize::from(register.0 & 255);
        self.wave.borrow_mut().make(
            if register == Register::SCC { Type::Bool } else { Type::B32 },
            register.is_vector(),
            |wave, lane| {
                u64::from(if register.is_vector() {
                    wave.vectors.get(number).unwrap_or(&wave.vectors[0])[lane]
                } else {
                    wave.scalars[number]
                })
            },
        )
    }

    fn write(&self, register: Register, value: Value) {
        let (wave, number) = (&mut **self.wave.borrow_mut(), usize::from(register.0 & 255));
        if !register.is_vector() {
            wave.scalars[number] = wave.get(value, 0) as u32;
        } else if number < wave.vectors.len() {
            (0..wave.lanes).for_each(|lane| wave.vectors[number][lane] = wave.get(value, lane) as u32);
        }
    }

    fn next_pc(&self) -> Value {
        self.wave.borrow_mut().make(Type::B64, false, |wave, _| wave.pc)
    }

    fn vector_count(&self) -> u32 {
        self.wave.borrow().vectors.len() as u32
    }
}
