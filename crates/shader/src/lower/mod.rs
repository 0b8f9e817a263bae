//! Replaces what only the guest has by what Vulkan has, for one key and one device.

mod arithmetic;
mod buffers;
mod flat;
mod groups;
mod images;
mod memory;
mod missing_lanes;
mod pages;
mod pixel;
mod resolution;
mod soft_math;
mod vertex;
mod waves;

use std::cell::{Cell, RefCell};
use std::mem::offset_of;
use std::ops::Range;

use setebos_rdna2::micro::{AccessKind, Space, Val};
use smallvec::SmallVec;

pub(crate) use vertex::FAR_CORNERS;

use crate::ir::{Builder, Function, Input, Op, Type, rewrite};
use crate::layout::{PUSHED_BUFFERS, PushConstants};
use crate::limits::{self, MAX_NODES};
use crate::passes::{Hazards, check_independence, checked, settle_loop_masks, waits_for_all, waves_may_skip_barriers};
use crate::plan::{Site, Sites};
use crate::{Error, Features, Key, Module, Plan, Stage, WavePath};

/// What lowering works from, and the facts about the module that it collects.
pub(crate) struct Target<'a> {
    pub stage: &'a Stage,
    pub features: &'a Features,
    pub plan: &'a Plan,
    pub key: &'a Key,
    /// Whether device addresses are guest addresses.
    pub is_flat: bool,
    pub module: RefCell<Module>,
    /// Whether a wave that ends must go on meeting the others' barriers.
    pub drains_barriers: Cell<bool>,
}

impl Target<'_> {
    pub(crate) fn warn(&self, warning: &'static str) {
        let warnings = &mut self.module.borrow_mut().warnings;
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    fn table_address<'m>(&self, builder: &'m Builder) -> Val<'m> {
        let pixel = matches!(self.stage, Stage::Pixel(_));
        push_constant(
            builder,
            if pixel { offset_of!(PushConstants, pixel_table) } else { offset_of!(PushConstants, table) },
        )
    }

    fn table<'m>(&self, builder: &'m Builder, word: u32, ty: Type) -> Val<'m> {
        builder.op(Op::Fetch, ty, &[self.table_address(builder) + 4 * word])
    }

    /// The address of a member of the globals.
    fn global<'m>(&self, builder: &'m Builder, offset: usize) -> Val<'m> {
        self.module.borrow_mut().uses_globals = true;
        push_constant(builder, offset_of!(PushConstants, globals)) + offset as u64
    }

    /// Which of the pushed buffers are this stage's.
    pub(crate) fn pushed_buffers(&self) -> Range<usize> {
        match self.stage {
            _ if !self.features.pushed_buffers => 0..0,
            Stage::Compute(_) => 0..if self.stage.is_dispatched() { PUSHED_BUFFERS } else { 0 },
            Stage::Vertex(_) => 0..PUSHED_BUFFERS / 2,
            Stage::Pixel(_) => PUSHED_BUFFERS / 2..PUSHED_BUFFERS,
        }
    }

    /// How many lanes the waves of a group have in all.
    fn group_lanes(&self) -> u32 {
        let threads = if let Stage::Compute(compute) = self.stage { compute.thread_count() } else { 1 };
        threads.next_multiple_of(self.stage.lanes())
    }

    fn class(&self, resource: usize) -> u32 {
        self.key.0.get(resource).copied().unwrap_or(0)
    }
}

fn push_constant(builder: &Builder, offset: usize) -> Val<'_> {
    builder.input(Input::PushConstant(offset as u8))
}

/// The dwords that replace a node's, for its [`Op::Extract`]s to find.
#[derive(Default)]
struct Tuples(rustc_hash::FxHashMap<crate::ir::Value, [crate::ir::Value; 4]>);

impl Tuples {
    /// Records the dwords of an access, and gives what replaces the access itself.
    fn set<'m>(&mut self, old: &Function, value: crate::ir::Value, dwords: [Val<'m>; 4]) -> Val<'m> {
        self.0.insert(value, dwords.map(|dword| dword.id));
        if old[value].ty == Type::B64 { dwords[0].pack(dwords[1]) } else { dwords[0] }
    }

    fn extract<'m>(&self, builder: &'m Builder, old: &Function, value: crate::ir::Value, index: u8) -> Option<Val<'m>> {
        self.0.get(&old.args(value)[0]).map(|dwords| builder.val(dwords[usize::from(index)]))
    }
}

/// A node's new arguments, some masked to show an alignment that only the whole of the old function proves.
fn aligned<'m>(
    builder: &'m Builder,
    old: &Function,
    value: crate::ir::Value,
    args: &[Val<'m>],
    which: Range<usize>,
) -> SmallVec<[Val<'m>; 12]> {
    let mut args = SmallVec::<[_; 12]>::from_slice(args);
    for index in which {
        let alignment = old.alignment(old.args(value)[index]);
        if alignment > 1 && alignment > builder.function().alignment(args[index].id) {
            args[index] = args[index] & !u64::from(alignment - 1);
        }
    }
    args
}

pub(crate) fn lower(function: &Function, sites: &Sites, target: &Target<'_>) -> Result<Function, Error> {
    match target.stage {
        Stage::Compute(_) => target.module.borrow_mut().interface.exports = groups::vertex_exports(function),
        Stage::Pixel(stage) => target.module.borrow_mut().interface.corners = pixel::corners(function, stage)?,
        Stage::Vertex(_) => {}
    }
    let mut function = checked(bind_resources(function, sites, target));
    limits::check(function.values().count(), MAX_NODES, "IR nodes")?;
    let waves = choose_path(&function, target);
    let wide_lds_atomics = function.values().any(|value| match function[value].op {
        Op::Memory(access) => {
            access.space == Space::Lds && access.bytes == 8 && matches!(access.kind, AccessKind::Atomic(_))
        }
        _ => false,
    });
    let several_waves = matches!(target.stage, Stage::Compute(compute) if compute.thread_count() > function.lanes());
    target.drains_barriers.set(several_waves && waves_may_skip_barriers(&function));
    let lds_bytes = target.stage.lds_bytes();
    let shared_bytes = lds_bytes + 4 * u32::from(target.drains_barriers.get());
    if matches!(target.stage, Stage::Compute(_))
        && (wide_lds_atomics || shared_bytes > target.features.shared_memory_bytes)
    {
        target.module.borrow_mut().lds_bytes_per_group = lds_bytes;
    }
    waves.independent.iter().for_each(|proof| settle_loop_masks(&mut function, proof));
    Ok(checked(fit_host(&function, &waves, target)))
}

/// Replaces descriptors, inputs and exports.
fn bind_resources(function: &Function, sites: &Sites, target: &Target<'_>) -> Function {
    let (mut tuples, flat_sites) = (Tuples::default(), target.is_flat.then(|| flat::sites(sites, target)));
    let sites = flat_sites.as_ref().unwrap_or(sites);
    rewrite(function, Vec::new(), matches!(target.stage, Stage::Vertex(_)), |builder, value, args| {
        let node = &function[value];
        let site = || sites.get(&value).copied();
        let dwords = match (node.op, target.stage) {
            (Op::Extract(index), _) => return tuples.extract(builder, function, value, index),
            (Op::Input(input @ (Input::UserData(_) | Input::CodeAddress)), _) if target.is_flat => {
                return Some(flat::input(builder, target, input));
            }
            (Op::Image(access), _) if target.is_flat => {
                images::access(builder, target, access, site()?, &flat::touch_image(builder, target, args))
            }
            (Op::Input(Input::UserData(_) | Input::CodeAddress), _) => {
                // One with no site only feeds descriptors that the plan evaluates.
                let Some(Site::Copied(word)) = site() else { return Some(Val::constant(builder, node.ty, 0)) };
                let half = |index| target.table(builder, target.plan.copied_word(word + index), Type::B32);
                return Some(if node.ty == Type::B64 { half(0).pack(half(1)) } else { half(0) });
            }
            (Op::Input(Input::FragCoord(axis @ 0..2)), _) => return Some(resolution::position(builder, target, axis)),
            (Op::Buffer(access), _) => buffers::through_descriptor(
                builder,
                target,
                access,
                site(),
                &aligned(builder, function, value, args, 6..8),
            ),
            (Op::Memory(access), _) => buffers::through_pointer(builder, target, access, site()?, args)?,
            (Op::Image(access), _) => images::access(builder, target, access, site()?, args),
            (Op::Attribute(attribute), Stage::Pixel(stage)) => {
                return Some(pixel::attribute(builder, target, stage, attribute, args));
            }
            (Op::Export(export), Stage::Pixel(stage)) => {
                return Some(pixel::export(builder, target, stage, export, args));
            }
            (Op::Export(export), Stage::Compute(_)) => return Some(groups::export(builder, target, export, args)),
            (Op::Export(export), Stage::Vertex(stage)) => return Some(vertex::export(builder, stage, export, args)),
            _ => return None,
        };
        Some(tuples.set(function, value, dwords))
    })
}

fn choose_path(function: &Function, target: &Target<'_>) -> waves::Waves {
    let (proof, hazards) = match target.stage {
        Stage::Vertex(_) => (Ok(Default::default()), Hazards::default()),
        Stage::Pixel(_) => (check_independence(function, true), Hazards::default()),
        Stage::Compute(compute) => {
            let hazards = if compute.thread_count() > 1 {
                Hazards::find(function, target.group_lanes())
            } else {
                Hazards::default()
            };
            let proof = match hazards.waits.is_empty() {
                _ if !target.features.fast_path => Err("the fast path is switched off"),
                true => check_independence(function, false),
                false => Err("lanes may talk through memory with no barrier"),
            };
            (proof, hazards)
        }
    };
    if let Err(reason) = proof {
        let Features { min_subgroup_size, max_subgroup_size, .. } = *target.features;
        let mut module = target.module.borrow_mut();
        module.path = WavePath::General(reason);
        let size = function.lanes().min(max_subgroup_size).max(min_subgroup_size);
        module.subgroup_size = matches!(target.stage, Stage::Compute(_)).then_some(size);
    }
    waves::Waves { independent: proof.ok(), hazards }
}

/// Replaces wave operations, address spaces and the arithmetic that SPIR-V lacks.
fn fit_host(function: &Function, waves: &waves::Waves, target: &Target<'_>) -> Function {
    let (mut tuples, marks) = (Tuples::default(), pages::Marks::default());
    let starts_flushing = setebos_rdna2::initial_mode(target.stage.rsrc1()) >> 4 & 3 == 0;
    let mut flushes = starts_flushing;
    let partial = matches!(target.stage, Stage::Pixel(_)) && waves.independent.is_none();
    let mut missing_lanes = missing_lanes::MissingLanes::default();
    rewrite(function, Vec::new(), matches!(target.stage, Stage::Vertex(_)), |builder, value, args| {
        if waves.hazards.waits.contains(&value) {
            // LDS that lies in device memory is ordered as that is.
            let all = waits_for_all(function[value].op) || target.module.borrow().lds_bytes_per_group > 0;
            builder.op(Op::LaneBarrier { all }, Type::Void, &[]);
        }
        match function[value].op {
            Op::Extract(index) => tuples.extract(builder, function, value, index),
            Op::Denormals { flushed } => {
                flushes = flushed.unwrap_or(starts_flushing);
                Some(builder.word(0))
            }
            Op::Alu(alu) => arithmetic::expand(builder, target, alu, args, flushes),
            Op::Memory(access) => {
                let args = aligned(builder, function, value, args, 1..1 + usize::from(access.bytes > 4));
                let dwords = memory::access(builder, target, &marks, access, &args);
                if writes_pages(function[value].op) {
                    // A pixel that is dropped later could set no mark.
                    let rest = function.rest_of_block(value);
                    let waits = matches!(target.stage, Stage::Compute(_))
                        && rest.map(|next| function[next].op).any(writes_pages);
                    marks.flush(builder, !waits);
                }
                Some(tuples.set(function, value, dwords))
            }
            Op::Input(Input::Barycentric(kind, axis)) => Some(pixel::barycentric(builder, target, kind, axis)),
            op if partial && let Some(read) = missing_lanes.lower(builder, target, op, args) => Some(read),
            op => waves.lower(builder, target, value, op, args),
        }
    })
}

fn writes_pages(op: Op) -> bool {
    matches!(op, Op::Memory(access) if access.space == Space::Global && op.has_effect())
}
