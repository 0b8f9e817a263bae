//! Makes translations and pipelines, each once, on whichever thread first asks for it.
//!
//! The command thread asks when a draw needs one. [`Background`] asks earlier: for what the last run used, for shaders
//! that the title has just created, and for an optimised form of each pipeline that was linked in a hurry.

mod background;
mod disk;
mod habits;
mod journal;
mod memo;
mod order;
mod pipelines;
mod pool;
mod shaders;
mod state;

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use ash::vk;
use parking_lot::Mutex;

pub(crate) use self::background::Background;
use self::habits::Habits;
use self::journal::Journal;
use self::memo::{Memo, Promise};
pub(crate) use self::order::Bindable;
use self::pipelines::Part;
pub(crate) use self::pipelines::{Graphics, Pipeline};
use self::shaders::Shaders;
pub(crate) use self::shaders::{Shader, Variant};
pub(crate) use self::state::{ColorState, Coverage, Fixed, Front, Output};
use crate::Result;
use crate::device::{Device, Owned};

/// A pipeline that may not have been made yet.
pub(crate) type PromisedPipeline = Promise<Result<Pipeline>>;

/// What a thread had to do, or to wait for.
#[derive(Clone, Copy, Default)]
pub(crate) struct Effort {
    /// Shaders that were analysed or translated.
    pub translations: u64,
    /// Pipelines, and parts of them, that the driver compiled.
    pub compiles: u64,
    /// Pipelines that were linked from their parts.
    pub links: u64,
    /// Any of those that were ready.
    pub cache_hits: u64,
}

pub(crate) struct Compiler {
    device: Arc<Device>,
    layout: Arc<Owned<vk::PipelineLayout>>,
    shaders: Shaders,
    pipelines: Memo<Part, Result<Pipeline>>,
    journal: Mutex<Journal>,
    habits: Mutex<Habits>,
    /// Counts what all threads have had the driver compile.
    pub compiled: AtomicU64,
}

impl Compiler {
    pub fn new(device: &Arc<Device>, layout: &Arc<Owned<vk::PipelineLayout>>) -> Arc<Self> {
        let (shaders, pipelines, journal, habits, compiled) = Default::default();
        let (device, layout) = (Arc::clone(device), Arc::clone(layout));
        Arc::new(Self { device, layout, shaders, pipelines, journal, habits, compiled })
    }
}
