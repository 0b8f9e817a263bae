//! The reference interpreter: runs a compute dispatch on the CPU, a wave at a time.
//!
//! It shares each opcode's meaning with the compiler, and nothing else: it has no IR, no analysis and no host limits.

mod memory;
mod texture;
mod wave;

use crate::execute::execute;
use crate::opcode::{Meaning, ScalarForm};
use crate::{Control, DecodeError, DecodeFault, Instruction, MAX_INSTRUCTION_DWORDS, decode};
use memory::Spaces;
use wave::{Running, Wave};

pub use memory::{GDS_BYTES, Memory};

/// A compute dispatch. Fields named after a register hold its raw value.
#[derive(Clone, Debug, Default)]
pub struct Dispatch<'a> {
    /// The address of the first instruction.
    pub entry: u64,
    /// Whether waves have 64 lanes.
    pub wave64: bool,
    /// `COMPUTE_PGM_RSRC1`.
    pub rsrc1: u32,
    /// `COMPUTE_PGM_RSRC2`.
    pub rsrc2: u32,
    /// `COMPUTE_TMPRING_SIZE`.
    pub tmpring_size: u32,
    /// `COMPUTE_USER_DATA_0` and on.
    pub user_data: &'a [u32],
    /// Threads in a full group.
    pub threads: [u32; 3],
    /// The id of the first group.
    pub start: [u32; 3],
    /// How many groups run.
    pub groups: [u32; 3],
    /// With partial groups, the end of the dispatch in threads.
    pub thread_limit: Option<[u32; 3]>,
    /// How many instructions may run before the dispatch counts as hung. The default is [`DEFAULT_STEP_LIMIT`].
    pub step_limit: Option<u64>,
}

/// See [`Dispatch::step_limit`].
pub const DEFAULT_STEP_LIMIT: u64 = 200_000_000;

/// Why a dispatch stopped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The group is empty or too large.
    #[error("a group has {0} threads, not 1 to 1,024")]
    Threads(u64),
    /// Control reached unmapped memory.
    #[error("the shader runs into unmapped memory at {0:#x}")]
    Unmapped(u64),
    /// Control reached words that are no instruction, at this offset from the entry.
    #[error("at offset {0:#x}: {1}")]
    Decode(i64, DecodeError),
    /// An instruction cannot run.
    #[error("at offset {offset:#x}: `{text}` needs {needs}")]
    Instruction {
        /// Its offset from the entry.
        offset: i64,
        /// Its disassembly.
        text: String,
        /// What is lacking.
        needs: &'static str,
    },
    /// It ran past its limit.
    #[error("the dispatch is still running after {0} instructions")]
    Hung(u64),
}

/// What a dispatch did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// The instructions that its waves ran.
    pub steps: u64,
    /// The accesses to unmapped memory, which read zero and wrote nothing.
    pub faults: u64,
}

/// How many instructions a wave runs before the next has a turn, so that one can wait for another.
const TURN: u32 = 4096;

/// Runs a dispatch, one group after another. `gds` has [`GDS_BYTES`], or fewer if the rest is not used.
pub fn dispatch(dispatch: &Dispatch<'_>, memory: &mut dyn Memory, gds: &mut [u8]) -> Result<Outcome, Error> {
    let threads = dispatch.threads.iter().fold(1, |product: u64, &size| product.saturating_mul(size.into()));
    if !(1..=1024).contains(&threads) {
        return Err(Error::Threads(threads));
    }
    let lds = vec![0; (dispatch.rsrc2 >> 15 & 0x1ff).min(128) as usize * 512];
    let mut run = Run { dispatch, spaces: Spaces { memory, gds, lds, faults: 0 }, steps: 0 };
    if !dispatch.groups.contains(&0) {
        let axis = |axis: usize| (0..dispatch.groups[axis]).map(move |index| index.wrapping_add(dispatch.start[axis]));
        for group in axis(2).flat_map(|z| axis(1).flat_map(move |y| axis(0).map(move |x| [x, y, z]))) {
            run.group(group, threads as u32)?;
        }
    }
    Ok(Outcome { steps: run.steps, faults: run.spaces.faults })
}

struct Run<'a> {
    dispatch: &'a Dispatch<'a>,
    spaces: Spaces<'a>,
    steps: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Ready,
    AtBarrier,
    Ended,
}

impl Run<'_> {
    fn group(&mut self, group: [u32; 3], threads: u32) -> Result<(), Error> {
        let count = threads.div_ceil(if self.dispatch.wave64 { 64 } else { 32 });
        let mut waves: Vec<_> =
            (0..count).map(|index| (Wave::launch(self.dispatch, group, index, count), Status::Ready)).collect();
        while !waves.is_empty() {
            for (wave, status) in waves.iter_mut().filter(|(_, status)| *status == Status::Ready) {
                *status = self.turn(wave)?;
            }
            waves.retain(|(_, status)| *status != Status::Ended);
            if waves.iter().all(|(_, status)| *status == Status::AtBarrier) {
                waves.iter_mut().for_each(|(_, status)| *status = Status::Ready);
            }
        }
        Ok(())
    }

    fn fetch(&mut self, address: u64) -> Result<Instruction, Error> {
        let mut words = [0; MAX_INSTRUCTION_DWORDS];
        let mut count = 0;
        loop {
            let (next, mut bytes) = (address.wrapping_add(4 * count as u64), [0; 4]);
            if !self.spaces.memory.read(next, &mut bytes) {
                return Err(Error::Unmapped(next));
            }
            words[count] = u32::from_le_bytes(bytes);
            count += 1;
            match decode(&words[..count], self.dispatch.wave64) {
                Err(error) if error.fault == DecodeFault::Truncated && count < words.len() => {}
                result => {
                    return result
                        .map_err(|error| Error::Decode(address.wrapping_sub(self.dispatch.entry) as i64, error));
                }
            }
        }
    }

    fn turn(&mut self, wave: &mut Wave) -> Result<Status, Error> {
        let limit = self.dispatch.step_limit.unwrap_or(DEFAULT_STEP_LIMIT);
        for _ in 0..TURN {
            self.steps += 1;
            if self.steps > limit {
                return Err(Error::Hung(limit));
            }
            let offset = wave.pc.wrapping_sub(self.dispatch.entry) as i64;
            let instruction = self.fetch(wave.pc)?;
            wave.pc = wave.pc.wrapping_add(instruction.bytes());
            let running = Running::new(wave, &mut self.spaces, self.steps);
            let result = execute(&running, &instruction).map(|value| value.and_then(|value| value.known()));
            let result =
                result.map_err(|unsupported| unsupported.0).and_then(|result| running.finish().map(|()| result));
            let result = result.map_err(|needs| Error::Instruction { offset, text: instruction.to_string(), needs })?;
            match (instruction.control(), result) {
                (Control::End, _) => return Ok(Status::Ended),
                (Control::Jump(distance) | Control::Call(distance), _) | (Control::Branch(distance), Some(1)) => {
                    wave.pc = wave.pc.wrapping_add_signed(distance.into());
                }
                (Control::Indirect { .. }, Some(target)) => wave.pc = target & 0xffff_ffff_fffc,
                _ if matches!(instruction.opcode.meaning, Meaning::Scalar(ScalarForm::Barrier, ..)) => {
                    return Ok(Status::AtBarrier);
                }
                _ => {}
            }
        }
        Ok(Status::Ready)
    }
}
