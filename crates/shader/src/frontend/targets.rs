//! Finds the target of an indirect jump, by running the path that leads to it on whatever is known.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;
use setebos_rdna2::Operand;
use setebos_rdna2::execute::execute;
use setebos_rdna2::micro::{AccessKind, Alu, Machine, Op, Register, Registers, Space, Type, Value, Wave};

use super::code::Code;
use super::discover::{Role, Step};
use crate::Stage;
use crate::limits::MAX_INSTRUCTIONS;

#[derive(Clone, Copy)]
enum Known {
    Nothing,
    /// With one bit for each dword of user data that it came from.
    Bits(Type, u64, u64),
    /// What is at an address.
    Loaded(u64, u64),
    /// A vector register with one lane written, over what it was.
    Lane {
        lane: u64,
        value: Value,
        rest: Value,
    },
}

const NOTHING: Value = Value(0);

type Spills = FxHashMap<[u64; 2], Value>;

pub(super) struct Tracker {
    values: Vec<Known>,
    initial: Vec<Value>,
    registers: Vec<Value>,
    /// The vector registers that are spilled to the stack, by their two offsets.
    spills: Spills,
    /// The last step that `registers` reflects.
    position: Option<usize>,
    budget: usize,
    pub(super) user_data_used: u64,
}

impl Tracker {
    pub(super) fn new(stage: &Stage, user_data: &[u32]) -> Self {
        let mut values = vec![Known::Nothing];
        let mut initial = vec![NOTHING; Register::COUNT];
        initial[usize::from(Register::MODE.0)] = Value(values.len() as u32);
        values.push(Known::Bits(Type::B32, setebos_rdna2::initial_mode(stage.rsrc1()).into(), 0));
        for (number, index) in stage.user_registers() {
            let Some(&word) = user_data.get(usize::from(index)) else { continue };
            initial[number as usize] = Value(values.len() as u32);
            values.push(Known::Bits(Type::B32, word.into(), 1 << index));
        }
        Self {
            values,
            registers: Vec::new(),
            spills: Spills::default(),
            initial,
            position: None,
            budget: 4 * MAX_INSTRUCTIONS,
            user_data_used: 0,
        }
    }

    /// The address in a pair of registers just before a step.
    pub(super) fn target(&mut self, code: &mut Code<'_>, steps: &[Step], step: usize, pair: Operand) -> Option<u64> {
        let earlier = std::iter::successors(steps[step].parent, |&step| steps[step].parent);
        let path: Vec<_> = earlier.take_while(|&step| Some(step) != self.position).collect();
        if self.position.is_none() || steps[*path.last().unwrap_or(&step)].parent.is_none() {
            self.registers.clone_from(&self.initial);
            self.spills.clear();
        }
        self.budget = self.budget.checked_sub(path.len())?;
        self.position = steps[step].parent;
        let run = Run {
            values: RefCell::new(&mut self.values),
            registers: Cell::from_mut(&mut self.registers[..]).as_slice_of_cells(),
            spills: RefCell::new(&mut self.spills),
            code: RefCell::new(code),
            next_pc: Cell::new(0),
        };
        for step in path.into_iter().rev().map(|step| &steps[step]).filter(|step| !matches!(step.role, Role::Test(_))) {
            run.next_pc.set(step.address.wrapping_add(step.instruction.bytes()));
            execute(&run, &step.instruction).ok()?;
        }
        let half = |index| run.bits(run.read(Register::scalar(u32::from(pair.register()?.0) + index)));
        let ((low, first), (high, second)) = (half(0)?, half(1)?);
        self.user_data_used |= first | second;
        Some(low | (high & 0xffff) << 32)
    }
}

struct Run<'a, 'c> {
    values: RefCell<&'a mut Vec<Known>>,
    registers: &'a [Cell<Value>],
    spills: RefCell<&'a mut Spills>,
    code: RefCell<&'a mut Code<'c>>,
    next_pc: Cell<u64>,
}

impl Run<'_, '_> {
    fn get(&self, value: Value) -> Known {
        self.values.borrow()[value.0 as usize]
    }

    fn make(&self, known: Known) -> Value {
        let mut values = self.values.borrow_mut();
        values.push(known);
        Value(values.len() as u32 - 1)
    }

    /// Memory is read only now, so that only what a target depends on counts as code.
    fn bits(&self, value: Value) -> Option<(u64, u64)> {
        match self.get(value) {
            Known::Bits(_, bits, sources) => Some((bits, sources)),
            Known::Loaded(address, sources) => Some((self.code.borrow_mut().data(address)?.into(), sources)),
            _ => None,
        }
    }

    fn evaluate(&self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        Some(match (op, args) {
            (Op::Alu(alu), _) => {
                let (mut operands, mut sources, mut width) = ([0; 3], 0, ty);
                for (index, &arg) in args.iter().enumerate() {
                    let Known::Bits(ty, bits, from) = self.get(arg) else { return self.through_halves(alu, args) };
                    (operands[index], sources) = (bits, sources | from);
                    width = if index == usize::from(alu == Alu::Select) { ty } else { width };
                }
                self.make(Known::Bits(ty, alu.evaluate(width, operands), sources))
            }
            (Op::Memory(access), &[_, address]) if access.scalar && access.kind == AccessKind::Load => {
                let Known::Bits(_, address, sources) = self.get(address) else { return None };
                (access.space == Space::Global).then(|| self.make(Known::Loaded(address, sources)))?
            }
            (Op::Buffer(access), &[_, _, _, _, _, _, offset, scalar_offset, ref data @ ..]) if !access.scalar => {
                let place = [self.known(offset)?, self.known(scalar_offset)?];
                match data.first() {
                    Some(&value) => self.spills.borrow_mut().insert(place, value)?,
                    None => *self.spills.borrow().get(&place)?,
                }
            }
            (Op::Extract(0), &[value])
            | (Op::Wave(Wave::Under), &[_, value])
            | (Op::Wave(Wave::Merge), &[_, value, _])
                if matches!(self.get(value), Known::Lane { .. }) =>
            {
                value
            }
            (Op::Extract(index), &[dwords]) => {
                let Known::Loaded(address, sources) = self.get(dwords) else { return None };
                self.make(Known::Loaded(address.wrapping_add(4 * u64::from(index)), sources))
            }
            (Op::Wave(Wave::ReadFirstLane), &[value, _]) if !matches!(self.get(value), Known::Lane { .. }) => value,
            (Op::Wave(Wave::WriteLane), &[rest, value, lane]) => {
                self.make(Known::Lane { lane: self.known(lane)?, value, rest })
            }
            (Op::Wave(Wave::ReadLane), &[mut register, wanted]) => loop {
                let Known::Lane { lane, value, rest } = self.get(register) else { return None };
                if lane == self.known(wanted)? {
                    break value;
                }
                register = rest;
            },
            _ => return None,
        })
    }

    /// Lets a loaded pair be moved without being read.
    fn through_halves(&self, alu: Alu, args: &[Value]) -> Option<Value> {
        let Known::Loaded(address, sources) = self.get(args[0]) else { return None };
        match alu {
            Alu::Low => Some(args[0]),
            Alu::High => Some(self.make(Known::Loaded(address.wrapping_add(4), sources))),
            Alu::Pack => matches!(self.get(args[1]), Known::Loaded(high, _) if high == address.wrapping_add(4))
                .then_some(args[0]),
            _ => None,
        }
    }
}

impl Machine for Run<'_, '_> {
    fn constant(&self, ty: Type, bits: u64) -> Value {
        self.make(Known::Bits(ty, bits, 0))
    }

    fn apply(&self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.evaluate(op, ty, args).unwrap_or(NOTHING)
    }

    fn known(&self, value: Value) -> Option<u64> {
        if let Known::Bits(_, bits, 0) = self.get(value) { Some(bits) } else { None }
    }
}

impl Registers for Run<'_, '_> {
    fn read(&self, register: Register) -> Value {
        self.registers[usize::from(register.0)].get()
    }

    fn write(&self, register: Register, value: Value) {
        self.registers[usize::from(register.0)].set(value);
    }

    fn next_pc(&self) -> Value {
        self.constant(Type::B64, self.next_pc.get())
    }

    fn vector_count(&self) -> u32 {
        1
    }
}
