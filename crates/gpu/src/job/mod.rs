//! Jobs: files that give the GPU memory and command buffers, and say what memory must hold afterwards.

mod compare;
mod encoding;
mod image;
mod run;

use std::ops::Range;

use serde::{Deserialize, Serialize};
use setebos_abi::GuestAddr;

pub use self::compare::{ElementType, Mismatch};
pub use self::image::MemoryImage;
pub use self::run::{Outcome, RunError, Runner};
use crate::QueueId;

/// The version of the format.
pub const VERSION: u32 = 1;
/// What the addresses and sizes of maps are multiples of.
pub const MAP_ALIGNMENT: u64 = 0x1000;

/// A job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    /// [`VERSION`].
    pub version: u32,
    /// What it is called.
    #[serde(default)]
    pub name: String,
    /// What happens, in order.
    pub steps: Vec<Step>,
}

/// One step of a job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "each variant's line explains its fields")]
pub enum Step {
    /// Maps zeroed memory.
    Map(Region),
    /// Removes an earlier map.
    Unmap(Region),
    /// The CPU writes.
    Write {
        #[serde(with = "encoding::address")]
        address: GuestAddr,
        #[serde(with = "encoding::bytes")]
        data: Vec<u8>,
    },
    /// Runs a command buffer. It has finished before the next step that is not a submit.
    Submit {
        #[serde(with = "encoding::queue")]
        queue: QueueId,
        #[serde(with = "encoding::address")]
        address: GuestAddr,
        dwords: u32,
    },
    /// The CPU reads, and compares.
    Expect(Expect),
    /// Ends a frame.
    Mark { label: String },
    /// Says what shaders are about to reach, so that they do not miss it the first time.
    Resident(Residency),
}

/// What shaders reach in ways that only running them shows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Residency {
    /// The memory that they follow pointers to. It need not be mapped.
    pub regions: Vec<Region>,
    /// The descriptors that they pick, each with the bits of its [tag](setebos_shader::layout::DescriptorTag).
    pub descriptors: Vec<([u32; 8], u32)>,
}

/// A range of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Region {
    /// The first byte.
    #[serde(with = "encoding::address")]
    pub address: GuestAddr,
    /// How many bytes.
    pub size: u64,
}

impl Region {
    /// The same bytes as a range.
    pub fn range(self) -> Range<GuestAddr> {
        self.address..self.address + self.size
    }
}

/// What some memory must hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Expect {
    /// The first byte.
    #[serde(with = "encoding::address")]
    pub address: GuestAddr,
    /// The type of the elements.
    #[serde(rename = "type")]
    pub element: ElementType,
    /// The elements.
    #[serde(with = "encoding::bytes")]
    pub data: Vec<u8>,
    /// The greatest difference that passes.
    #[serde(default)]
    pub tolerance: f64,
    /// For floats, the greatest distance in representable values that passes.
    #[serde(default)]
    pub ulps: u64,
    /// How many elements may miss.
    #[serde(default)]
    pub outliers: u64,
}

/// Why a file is not a job.
#[derive(Debug, thiserror::Error)]
pub enum JobError {
    /// It is not JSON of the right shape.
    #[error("not a job: {0}")]
    Syntax(#[from] serde_json::Error),
    /// It has another version.
    #[error("the job has version {0}, and only version {VERSION} is known")]
    Version(u32),
    /// A step makes no sense.
    #[error("step {0}: {1}")]
    Step(usize, &'static str),
}

impl Job {
    /// Reads a job, and checks that its steps only touch memory that it has mapped.
    pub fn parse(json: &[u8]) -> Result<Self, JobError> {
        let job: Self = serde_json::from_slice(json)?;
        if job.version != VERSION {
            return Err(JobError::Version(job.version));
        }
        let mut memory = MemoryImage::default();
        for (index, step) in job.steps.iter().enumerate() {
            memory.check(step).map_err(|problem| JobError::Step(index, problem))?;
        }
        Ok(job)
    }

    /// The job as JSON.
    pub fn to_json(&self) -> Result<Vec<u8>, JobError> {
        Ok(serde_json::to_vec_pretty(self)?)
    }

    /// The steps between the last two marks, or all of them if there are fewer marks.
    pub fn last_frame(&self) -> &[Step] {
        let mut marks = (0..self.steps.len()).rev().filter(|&index| matches!(self.steps[index], Step::Mark { .. }));
        match (marks.next(), marks.next()) {
            (Some(end), Some(start)) => &self.steps[start + 1..end],
            _ => &self.steps,
        }
    }
}
