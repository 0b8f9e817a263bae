//! Runs each instruction's meaning on the IR builder, with registers as SSA values.

use std::cell::Cell;

use setebos_rdna2::execute::execute;
use setebos_rdna2::micro::{self, Machine, Register, Registers};
use setebos_rdna2::{Control, Instruction};
use smallvec::SmallVec;

use super::blocks::{Dispatch, GuestBlock};
use super::code::Code;
use super::discover::{Role, Step};
use super::entry;
use super::loop_writes::{self, Written};
use crate::ir::{Builder, Exit, Function, Input, Op, Type, Value};
use crate::limits::{self, MAX_NODES};
use crate::{Error, Stage};

/// The low half of the last indirect jump's target, and the dispatcher's selector, in numbers that no guest register has.
pub(super) const TARGET: Register = Register(254);
const SELECTOR: Register = Register(255);

/// The bits of MODE that keep denormal singles.
const SINGLE_DENORMALS: u32 = 0x30;

type File = [Value; Register::COUNT];

struct Wave {
    builder: Builder,
    registers: [Cell<Value>; Register::COUNT],
    next_offset: Cell<i64>,
    vector_count: u32,
}

/// Each indirect jump that is reached: its step, and the halves of its target.
type Jumps = Vec<(usize, [Value; 2])>;

pub(super) fn lift(
    code: &mut Code<'_>,
    steps: &[Step],
    blocks: &[GuestBlock],
    stage: &Stage,
) -> Result<(Function, Jumps), Error> {
    match attempt(code, steps, blocks, stage, &loop_writes::guess(steps, blocks))? {
        (lifted, true) => Ok(lifted),
        _ => Ok(attempt(code, steps, blocks, stage, &vec![Written::ALL; blocks.len()])?.0),
    }
}

/// Gives phis only to the registers that each loop is taken to write, and says whether it writes no others.
fn attempt(
    code: &mut Code<'_>,
    steps: &[Step],
    blocks: &[GuestBlock],
    stage: &Stage,
    written: &[Written],
) -> Result<((Function, Jumps), bool), Error> {
    let builder = Builder::new(blocks.len(), stage.is_wave64(), 4 * steps.len());
    if matches!(stage, Stage::Vertex(_)) {
        builder.assume_single_lane();
    }
    let registers = std::array::from_fn(|_| Cell::new(Value(0)));
    let wave = Wave { builder, registers, next_offset: Cell::new(0), vector_count: stage.vector_count() };
    let written_mode = steps.iter().fold(0, |bits, step| bits | step.instruction.mode_bits());
    let mut ends: Vec<Option<Box<File>>> = vec![None; blocks.len()];
    // Each loop's header, and the registers in it and on the way to it. Those that differ are its phis.
    let (mut headers, mut jumps) = (Vec::new(), Jumps::new());
    for (id, block) in blocks.iter().enumerate() {
        if !wave.builder.enter(id, block.loop_header) {
            continue;
        }
        if id == 0 {
            wave.start(stage);
        } else if block.loop_header {
            let files = wave.files(&ends, id);
            let start: File = std::array::from_fn(|number| {
                let (register, first) = (Register(number as u16), files[0][number]);
                let changes = written[id].contains(register) || files[1..].iter().any(|file| file[number] != first);
                if changes && wave.is_in_file(register) {
                    wave.builder.open_phi(type_of(register), register.is_vector())
                } else {
                    first
                }
            });
            wave.load(&start);
            headers.push((id, start, *files[0]));
        } else {
            wave.join(&ends, id);
        }
        // The bits that nothing writes stay known.
        let (mode, initial) = (wave.builder.val(wave.read(Register::MODE)), setebos_rdna2::initial_mode(stage.rsrc1()));
        if wave.builder.function()[mode.id].op == Op::Phi {
            wave.write(Register::MODE, (mode & written_mode | initial & !written_mode).id);
        }
        if written_mode & SINGLE_DENORMALS != 0 {
            wave.note_denormals();
        }
        let mut taken = None;
        for (index, step) in block.steps.iter().map(|&index| (index, &steps[index])) {
            if let Role::Test(target) = step.role {
                let expected = wave.builder.input(Input::CodeAddress) + code.offset(target) as u64;
                taken = Some((wave.builder.val(wave.read(TARGET)) & !3).eq(expected.low()).id);
                continue;
            }
            wave.next_offset.set(code.offset(step.address).wrapping_add(step.instruction.bytes() as i64));
            if let (Role::Jump(_), Control::Indirect { target, .. }) = (step.role, step.instruction.control()) {
                let half = |index| target.register().map(|low| wave.read(Register::scalar(u32::from(low.0) + index)));
                let undefined = || wave.builder.add(Op::Undef, Type::B32, &[]);
                let halves = [0, 1].map(|index| half(index).unwrap_or_else(undefined));
                wave.write(TARGET, halves[0]);
                jumps.push((index, halves));
            }
            taken = wave
                .run(&step.instruction, stage)
                .map_err(|needs| code.refuse(step.address, &step.instruction, needs))?;
            if step.instruction.mode_bits() & SINGLE_DENORMALS != 0 {
                wave.note_denormals();
            }
            limits::check(wave.builder.function().values().size_hint().0, MAX_NODES, "IR nodes")?;
        }
        match block.dispatch {
            Some(Dispatch::Select(value)) => wave.write(SELECTOR, wave.builder.word(value).id),
            Some(Dispatch::Test(value)) => taken = Some(wave.builder.val(wave.read(SELECTOR)).eq(value).id),
            None => {}
        }
        let exit = match (block.next, taken) {
            ([Some(no), Some(yes)], Some(condition)) => Exit::Branch { condition, yes, no },
            ([Some(next), _], _) => Exit::Jump(next),
            _ => Exit::Return,
        };
        wave.builder.exit(id, exit);
        ends[id] = Some(Box::new(std::array::from_fn(|register| wave.registers[register].get())));
    }
    let mut right = true;
    for (header, start, before) in headers {
        let files = wave.files(&ends, header);
        for number in (0..Register::COUNT).filter(|&number| wave.is_in_file(Register(number as u16))) {
            if start[number] == before[number] {
                right &= files.iter().all(|file| file[number] == start[number]);
            } else {
                let args: SmallVec<[_; 4]> = files.iter().map(|file| file[number]).collect();
                wave.builder.close_phi(start[number], &args);
            }
        }
    }
    Ok(((wave.builder.finish(), jumps), right))
}

fn type_of(register: Register) -> Type {
    if register == Register::SCC { Type::Bool } else { Type::B32 }
}

impl Wave {
    fn is_in_file(&self, register: Register) -> bool {
        register.0 <= Register::FLAT_SCRATCH_HI.0 && register != Register::NULL
            || register.0 >= TARGET.0 && self.exists(register)
    }

    fn load(&self, file: &File) {
        self.registers.iter().zip(file).for_each(|(register, &value)| register.set(value));
    }

    /// The registers on each edge into a block so far.
    fn files<'e>(&self, ends: &'e [Option<Box<File>>], block: usize) -> SmallVec<[&'e File; 4]> {
        self.builder.incoming(block).iter().filter_map(|edge| ends[edge.source].as_deref()).collect()
    }

    fn start(&self, stage: &Stage) {
        // Made first, so that the entry block is never empty.
        let undefined = self.builder.add(Op::Undef, Type::B32, &[]);
        self.registers.iter().for_each(|register| register.set(undefined));
        self.write(Register::SCC, self.builder.constant(Type::Bool, 0));
        entry::registers(&self.builder, stage, &mut |register, value| self.write(register, value.id));
    }

    fn join(&self, ends: &[Option<Box<File>>], block: usize) {
        let files = self.files(ends, block);
        // Few registers differ, so they are compared in runs.
        const RUN: usize = 16;
        self.load(files[0]);
        for first in (0..Register::COUNT).step_by(RUN) {
            if files[1..].iter().all(|file| file[first..][..RUN] == files[0][first..][..RUN]) {
                continue;
            }
            for register in (first..first + RUN).map(|number| Register(number as u16)).filter(|&it| self.is_in_file(it))
            {
                let args: SmallVec<[_; 4]> = files.iter().map(|file| file[usize::from(register.0)]).collect();
                self.write(register, self.builder.phi(type_of(register), &args));
            }
        }
    }

    fn note_denormals(&self) {
        let flushed = (self.builder.val(self.read(Register::MODE)) & SINGLE_DENORMALS).known().map(|bits| bits == 0);
        self.builder.add(Op::Denormals { flushed }, Type::Void, &[]);
    }

    fn run(&self, instruction: &Instruction, stage: &Stage) -> Result<Option<Value>, &'static str> {
        use setebos_rdna2::opcode::{Meaning, VectorForm};
        match (instruction.opcode.meaning, stage) {
            (Meaning::Export, _) if stage.is_dispatched() => return Err("a graphics stage"),
            (Meaning::Vector(VectorForm::Interpolate(_), ..), Stage::Compute(_) | Stage::Vertex(_)) => {
                return Err("the pixel stage");
            }
            _ => {}
        }
        Ok(execute(self, instruction).map_err(|unsupported| unsupported.0)?.map(|value| value.id))
    }

    /// A vector register beyond those allocated is `v0` to read, and ignores writes.
    fn exists(&self, register: Register) -> bool {
        u32::from(register.0) < 256 + self.vector_count
    }
}

impl Machine for Wave {
    fn constant(&self, ty: Type, bits: u64) -> Value {
        self.builder.constant(ty, bits)
    }

    fn apply(&self, op: micro::Op, ty: Type, args: &[Value]) -> Value {
        self.builder.apply(op, ty, args)
    }

    fn known(&self, value: Value) -> Option<u64> {
        self.builder.known(value)
    }
}

impl Registers for Wave {
    fn read(&self, register: Register) -> Value {
        self.registers[if self.exists(register) { register.0.into() } else { 256 }].get()
    }

    fn write(&self, register: Register, value: Value) {
        self.registers[usize::from(register.0)].set(value);
    }

    fn next_pc(&self) -> Value {
        (self.builder.input(Input::CodeAddress) + self.next_offset.get() as u64).id
    }

    fn vector_count(&self) -> u32 {
        self.vector_count
    }
}
