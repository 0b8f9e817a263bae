//! Translates one shader and runs it.

use std::mem::offset_of;

use setebos_abi::GuestAddr;
use setebos_gpu::registers::{COMPUTE_USER_DATA, Registers};
use setebos_gpu::state::{Grid, compute_stage};
use setebos_gpu::{Counters, Dispatch, DispatchSize, Error, Place};
use setebos_shader::layout::{DescriptorSlot, FlatInputs, Globals, MISSES, PushConstants, PushedBuffers};
use setebos_shader::{Evaluation, Features, FloatControls, Source, Stage};
use setebos_spirv_sim::{self as sim, Device, Race, Report};
use zerocopy::IntoBytes;

use crate::binder::Resources;
use crate::memory::{Areas, Guest, Pages, overlay};
use crate::{Options, Trace};

/// How often a shader may run again, with the descriptors that it did not find the last time.
const MAX_RUNS: usize = 256;

/// One shader of a draw or a dispatch.
pub(crate) struct Launch<'a> {
    pub entry: GuestAddr,
    pub stage: Stage,
    pub user_data: &'a [u32],
    pub thread_limit: Option<[u32; 3]>,
    /// Its size and inputs.
    pub run: sim::Dispatch,
}

pub(crate) struct Engine {
    pub device: Device,
    pub areas: Areas,
    pub gds: Vec<u8>,
    pub counters: Counters,
    /// The first race of the last shader.
    pub race: Option<Error>,
    options: Options,
    /// Whether pointers are looked for.
    is_tracing: bool,
    /// How much of the tables is used. While pointers are looked for, each stays: it may be where one came from.
    staged: u64,
    /// Where the [`FlatInputs`] of each launch are.
    pub inputs: Vec<u64>,
}

fn failure(fault: sim::Fault) -> Error {
    Error::Device(fault.to_string())
}

impl Engine {
    pub fn new(options: Options, is_tracing: bool) -> Result<Self, Error> {
        let mut device = Device::default();
        let areas = Areas::new(&mut device, is_tracing).map_err(failure)?;
        let gds = vec![0; Place::GDS_BYTES as usize];
        Ok(Self {
            device,
            areas,
            gds,
            counters: Counters::new(),
            race: None,
            options,
            is_tracing,
            staged: 0,
            inputs: Vec::new(),
        })
    }

    /// Forgets all but the counters.
    pub fn reset(&mut self) -> Result<(), Error> {
        *self = Self { counters: std::mem::take(&mut self.counters), ..Self::new(self.options, self.is_tracing)? };
        Ok(())
    }

    pub fn count(&mut self, name: &str, amount: u64) {
        *self.counters.entry(name.to_owned()).or_default() += amount;
    }

    pub fn warn(&mut self, warning: &str) {
        let name = format!("warning: {warning}");
        if !self.counters.contains_key(&name) {
            tracing::warn!("{warning}");
        }
        self.count(&name, 1);
    }

    /// Puts bytes in the tables, at a multiple of 16.
    pub fn stage(&mut self, bytes: &[u8]) -> Result<sim::Place, Error> {
        let place = self.areas.tables.buffer.at(self.staged);
        self.staged += bytes.len().next_multiple_of(16) as u64;
        self.device.write(place, bytes).map_err(failure).map(|()| place)
    }

    /// A device that has every optional feature.
    fn features(&self) -> Features {
        let Options { subgroup_size: size, fast_path, .. } = self.options;
        let controls = FloatControls {
            preserve_denormals: true,
            flush_denormals: true,
            preserve_specials: true,
            round_to_even: true,
        };
        Features {
            min_subgroup_size: size,
            max_subgroup_size: size,
            fast_path,
            pushed_buffers: !self.is_tracing,
            int64_image_atomics: true,
            float_controls: [controls; 3],
            ..Features::default()
        }
    }

    /// Runs a dispatch, unless it is empty. What it wrote is among the device's changes.
    pub fn dispatch(
        &mut self,
        guest: &mut Guest<'_, '_>,
        registers: &Registers,
        dispatch: &Dispatch,
    ) -> Result<Option<Trace>, Error> {
        let mut size = [0; 3];
        match dispatch.size {
            DispatchSize::Direct(given) => size = given,
            DispatchSize::Indirect(address) => guest.read(address, size.as_mut_bytes())?,
        }
        let Grid { first, groups, thread_limit } = Grid::new(registers, dispatch.initiator, size);
        if groups.contains(&0) {
            return Ok(None);
        }
        let (entry, stage) = compute_stage(registers, dispatch.initiator, thread_limit.is_some())?;
        let (stage, user_data) = (Stage::Compute(stage), registers.slice(COMPUTE_USER_DATA));
        let run = sim::Dispatch { first_group: first, groups, ..sim::Dispatch::default() };
        self.count("dispatches", 1);
        self.launch(guest, Launch { entry, stage, user_data, thread_limit, run }).map(Some)
    }

    pub fn launch(&mut self, guest: &mut Guest<'_, '_>, launch: Launch<'_>) -> Result<Trace, Error> {
        let Launch { entry, ref stage, user_data, .. } = launch;
        let refused = |error| Error::Shader(entry, error);
        let failed = |error: sim::Error| Error::Device(format!("shader at {entry}: {error}"));
        let shader =
            setebos_shader::Program::new(Source { memory: guest, entry, user_data }, stage).map_err(refused)?;
        let (mut resources, mut evaluation) = (Resources::new(guest, self.areas.guest), Evaluation::default());
        shader.plan().evaluate(user_data, entry, &mut resources, &mut evaluation);
        let translate =
            if self.is_tracing { setebos_shader::Program::translate_flat } else { setebos_shader::Program::translate };
        let module = translate(&shader, evaluation.key(), &self.features()).map_err(refused)?;
        let settings = sim::Settings { barrier_semantics: self.options.barrier_semantics, ..sim::Settings::default() };
        let program =
            sim::Module::from_words(module.words).and_then(|it| sim::Program::new(it, &settings, &self.device));
        let program = program.map_err(failed)?;

        let mut run = sim::Dispatch {
            push_constants: Some(self.push_constants(&launch, &evaluation)?),
            subgroup_size: self.options.subgroup_size,
            provenance: self.is_tracing,
            robust: self.is_tracing,
            races: self.options.races,
            limits: self.options.limits,
            ..launch.run.clone()
        };
        let mut runs = 0;
        let (report, misses) = loop {
            run.bindings.clone_from(&resources.heap);
            self.device.refresh();
            let mut pages =
                Pages { guest: resources.guest, areas: self.areas, gds: &self.gds, descriptors: &resources.looked_up };
            let report = self.device.run_with(&program, &run, &mut pages).map_err(failed)?;
            let misses = self.misses();
            runs += 1;
            if runs == MAX_RUNS || misses.descriptors().filter(|&(words, tag)| resources.learn(words, tag)).count() == 0
            {
                break (report, misses);
            }
        };
        let missed = [
            (offset_of!(Globals, page_misses), "a shader touched unmapped memory"),
            (offset_of!(Globals, descriptor_misses), "a descriptor that a shader picked read as null"),
        ];
        let missed = missed.into_iter().filter(|&(counter, _)| misses.word(counter) != 0).map(|(_, warning)| warning);
        missed.chain(resources.warnings).chain(module.warnings).for_each(|warning| self.warn(warning));
        self.review(entry, &report);
        Ok(self.trace(guest, &launch, report.pointers))
    }

    fn push_constants(&mut self, launch: &Launch<'_>, evaluation: &Evaluation) -> Result<sim::Place, Error> {
        let mut inputs = FlatInputs { user_data: [0; _], code: launch.entry.0 };
        inputs.user_data.iter_mut().zip(launch.user_data).for_each(|(to, &from)| *to = from);
        if !self.is_tracing {
            (self.staged, self.inputs) = (0, Vec::new());
        }
        let start = self.stage(&[inputs.as_bytes(), evaluation.table().as_bytes()].concat())?.offset;
        self.inputs.push(start);
        let table = self.areas.tables.address + start + size_of::<FlatInputs>() as u64;
        let mut constants = [0; size_of::<PushConstants>()];
        for (offset, bytes) in [
            (offset_of!(PushConstants, table), table.as_bytes()),
            (offset_of!(PushConstants, pixel_table), table.as_bytes()),
            (offset_of!(PushConstants, globals), self.areas.globals.address.as_bytes()),
            (offset_of!(PushConstants, lds), self.areas.lds.address.as_bytes()),
            (offset_of!(PushConstants, launch), self.areas.unknown.address.as_bytes()),
            (offset_of!(PushConstants, thread_limit), launch.thread_limit.unwrap_or([u32::MAX; 3]).as_bytes()),
        ] {
            overlay(&mut constants, 0, bytes, offset as u64);
        }
        let buffers: PushedBuffers = evaluation.pushed_buffers();
        self.stage(&[&constants, buffers.as_bytes()].concat())
    }

    fn misses(&self) -> Misses {
        let mut misses = Misses(vec![0; offset_of!(Globals, gds) / 4]);
        for (place, bytes) in self.device.changes().filter(|(place, _)| place.buffer == self.areas.globals.buffer) {
            overlay(misses.0.as_mut_bytes(), 0, bytes, place.offset);
        }
        misses
    }

    fn review(&mut self, entry: GuestAddr, report: &Report) {
        self.count("steps", report.steps);
        // While pointers are looked for, what is unknown is so by design, and each pointer says if that affects it.
        let is_tracing = self.is_tracing;
        let is_news = |warning: &&&str| !is_tracing || warning.contains("budget");
        report.warnings.keys().filter(is_news).for_each(|warning| self.warn(warning));
        // A shader reads a page's dirty bit before it sets it, and a stale answer only repeats the atomic.
        let mut races = report.races.iter().filter(|race| race.place.buffer != self.areas.leaves.buffer);
        let Some(Race { place, variable, parties: [first, second], cause, .. }) = races.next() else { return };
        let memory = if variable.is_some() { "LDS" } else { self.device.name(place.buffer) };
        let [first, second] = [first, second].map(|it| format!("{} in {}", it.site, it.invocation));
        self.race = Some(Error::Device(format!(
            "shader at {entry}: a race at {:#x} in {memory}, between {first} and {second}: {cause}",
            place.offset
        )));
    }
}

/// The start of the globals, where shaders report what they missed.
struct Misses(Vec<u32>);

impl Misses {
    fn word(&self, offset: usize) -> u32 {
        self.0[offset / 4]
    }

    fn descriptors(&self) -> impl Iterator<Item = ([u32; 8], u32)> {
        (0..MISSES.min(self.word(offset_of!(Globals, descriptor_misses)) as usize)).map(|miss| {
            let slot = offset_of!(Globals, missed_descriptors) + miss * size_of::<DescriptorSlot>();
            (
                std::array::from_fn(|index| self.word(slot + 4 * index)),
                self.word(slot + offset_of!(DescriptorSlot, tag)),
            )
        })
    }
}
