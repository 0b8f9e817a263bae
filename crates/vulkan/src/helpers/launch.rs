//! Writes the records of a [`Launch`](setebos_shader::layout::Launch) for primitives that the GPU has assembled. It
//! gives each wave what [`setebos_gpu::geometry`] would.

use std::mem::offset_of;

use rspirv::spirv::ExecutionModel;
use setebos_shader::Role;
use setebos_shader::layout::{LAUNCH_SCALARS, LAUNCH_VECTORS, Patch};
use zerocopy::{Immutable, IntoBytes};

use super::GROUP;
use super::assembly::{self, Call, Totals, find_call};
use super::builder::{Shader, Type, Value, member};
use super::patches::NO_PATCH;

/// One pass. The kernel has a row of invocations for each of its groups.
#[derive(Clone, Copy, Default, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct Parameters {
    pub assembly: assembly::Parameters,
    pub records: u64,
    /// Receives the [`Commands`].
    pub commands: u64,
    /// For a hull shader, receives as many patches for each group as it has room for.
    pub patches: u64,
    pub first_group: u32,
    pub groups: u32,
    /// How many vertices the host draws for each group.
    pub drawn: u32,
    pub lanes: u32,
    pub waves: u32,
    pub input_lanes: u32,
    pub group_bytes: u32,
    pub corners: u32,
    /// Whether vertex ids include the call's offset.
    pub offsets: u32,
    /// The threads that the second of the merged shaders has for each primitive.
    pub together: u32,
    /// The most vertices that one run of the geometry shader emits, or zero if there is none.
    pub outputs: u32,
    pub item_size: u32,
    pub pass_through: u32,
    pub buffer_bytes: u32,
    pub factor_bytes: u32,
    pub padding: u32,
}

/// Vulkan's arguments for running a pass's groups, and for drawing what they leave.
#[repr(C, align(16))]
pub(crate) struct Commands {
    pub draw: [u32; 4],
    pub dispatch: [u32; 3],
}

/// The primitives of one group.
struct Group<'a> {
    s: &'a Shader,
    parameters: Value<'a>,
    call: Value<'a>,
    /// Its number in the pass, and among the groups of its call.
    numbers: [Value<'a>; 2],
}

/// What a thread starts with, and what its wave has in `s2` and `s4`, given the threads of the two merged shaders.
struct Start<'a> {
    vectors: [Value<'a>; LAUNCH_VECTORS],
    scalars: [Value<'a>; 2],
    threads: [Value<'a>; 2],
}

pub(super) fn shader(role: Role) -> Vec<u32> {
    let s = Shader::new(ExecutionModel::GLCompute);
    let ([thread, number, _], parameters, one) = (s.grid(GROUP), s.pushed_address(0), s.uint(1));
    let first = member!(parameters, Parameters.first_group);
    let all = member!(parameters.field(offset_of!(assembly::Parameters, totals), Type::U64), Totals.groups);
    let groups = all.less(first).min(member!(parameters, Parameters.groups));
    s.when(!(thread | number).is_set(), || {
        let (commands, zero) = (member!(parameters, Parameters.commands), s.uint(0));
        commands.write_words(&[groups * member!(parameters, Parameters.drawn), one, zero, zero, groups, one, one]);
    });
    s.when(number.below(groups), || {
        let [draw_index, call] = find_call(&s, parameters, offset_of!(Call, first_group), first + number);
        let group =
            Group { s: &s, parameters, call, numbers: [number, first + number - member!(call, Call.first_group)] };
        let Start { vectors, scalars: [s2, s4], threads } =
            if role == Role::Hull { group.hull(thread) } else { group.primitive(thread) };
        let record =
            member!(parameters, Parameters.records) + (number * member!(parameters, Parameters.group_bytes)).wide();
        let (lanes, waves) = (member!(parameters, Parameters.lanes), member!(parameters, Parameters.waves));
        s.when(thread.below(waves), || {
            let [low, high] = threads.map(|count| count.less(thread * lanes).min(lanes));
            let s3 = low | high << s.uint(8) | thread << s.uint(24) | waves << s.uint(28);
            let scalars: [_; LAUNCH_SCALARS] =
                [s2, s3, s4, member!(call, Call.vertex_offset), member!(call, Call.first_instance), draw_index];
            record.element::<[u32; LAUNCH_SCALARS]>(thread).write_words(&scalars);
        });
        s.when(thread.below(member!(parameters, Parameters.input_lanes)), || {
            record
                .element::<[u32; LAUNCH_SCALARS]>(waves)
                .element::<[u32; LAUNCH_VECTORS]>(thread)
                .write_words(&vectors);
        });
    });
    s.finish()
}

impl<'a> Group<'a> {
    fn capacity(&self) -> Value<'a> {
        self.parameters.field(offset_of!(assembly::Parameters, capacity), Type::U32)
    }

    /// The vertex id at a place in the call's part of the list.
    fn vertex(&self, place: Value<'a>) -> Value<'a> {
        let Self { parameters, call, .. } = *self;
        let list = parameters.field(offset_of!(assembly::Parameters, list), Type::U64);
        list.element::<u32>(member!(call, Call.first_vertex) + place).read(Type::U32)
            + member!(call, Call.vertex_offset) * member!(parameters, Parameters.offsets)
    }

    fn primitive(&self, thread: Value<'a>) -> Start<'a> {
        let Self { s, parameters, call, numbers: [number, in_call] } = *self;
        let (zero, rounds) = (s.uint(0), parameters.field(offset_of!(assembly::Parameters, rounds), Type::U32));
        let (corners, together) = (member!(parameters, Parameters.corners), member!(parameters, Parameters.together));
        let (each, start) = (member!(call, Call.primitives), in_call / rounds * self.capacity());
        let left = each.wide() * member!(call, Call.instances).wide() - start.wide();
        let count = left.min(self.capacity().wide()).to(Type::U32.0);
        let (vertices, threads) = (count * corners, count * together);

        let owner = start + thread / corners;
        let [id, instance] = [self.vertex(owner % each * corners + thread % corners), owner / each]
            .map(|value| thread.below(vertices).select(value, zero));

        let primitive = thread / together;
        let labels = parameters.field(offset_of!(assembly::Parameters, labels), Type::U64);
        let label =
            labels.element::<u32>(member!(call, Call.first_primitive) + (start + primitive) % each).read(Type::U32);
        let vertex = |corner: u32| s.uint(corner).below(corners).select(primitive * corners + s.uint(corner), zero);
        let scaled = |corner: u32| vertex(corner) * member!(parameters, Parameters.item_size);
        let pair = |first: u32| scaled(first) & s.uint(0xffff) | scaled(first + 1) << s.uint(16);
        let export = (0..3).fold(zero, |word, at| {
            word + ((vertex(at) | (label >> s.uint(at) & s.uint(1)) << s.uint(9)) << s.uint(10 * at))
        });
        let outputs = member!(parameters, Parameters.outputs);
        let v0 = member!(parameters, Parameters.pass_through).is_set().select(export, pair(0));
        let v3 =
            outputs.is_set().select(in_call % rounds * together + thread % together, (label & s.uint(7)) << s.uint(8));
        let [v0, v1, v2, v3, v4] =
            [v0, pair(2), label >> s.uint(3), v3, pair(4)].map(|value| thread.below(threads).select(value, zero));

        let [most_vertices, most_primitives] =
            [vertices, threads].map(|own| outputs.is_set().select(threads * outputs, own));
        Start {
            vectors: [v0, v1, v2, v3, v4, id, zero, zero, instance],
            scalars: [number & s.uint(0xfff) | most_vertices << s.uint(12) | most_primitives << s.uint(22), zero],
            threads: [vertices, threads],
        }
    }

    fn hull(&self, thread: Value<'a>) -> Start<'a> {
        let Self { s, parameters, call, numbers: [number, in_call] } = *self;
        let (inputs, outputs) = (member!(parameters, Parameters.corners), member!(parameters, Parameters.together));
        let (zero, each, capacity) = (s.uint(0), member!(call, Call.primitives), self.capacity());
        let (instance, first) = (in_call / each.div_ceil(capacity), in_call % each.div_ceil(capacity) * capacity);
        let (count, factor_bytes) = ((each - first).min(capacity), member!(parameters, Parameters.factor_bytes));
        let (ring_offset, factors) =
            (number * member!(parameters, Parameters.buffer_bytes), number * capacity * factor_bytes);
        s.when(thread.below(capacity), || {
            let factors = thread.below(count).select(factors + thread * factor_bytes, s.uint(NO_PATCH));
            let patch = member!(parameters, Parameters.patches).element::<Patch>(number * capacity + thread);
            patch.write_words(&[ring_offset, thread, first + thread, factors]);
        });
        let (vertices, patch) = (count * inputs, thread / outputs);
        let id = thread.below(vertices).select(self.vertex(first * inputs + thread % vertices), zero);
        Start {
            vectors: [
                first + patch,
                patch | (thread % outputs) << s.uint(8),
                id,
                thread,
                zero,
                instance,
                zero,
                zero,
                zero,
            ],
            scalars: [ring_offset, factors],
            threads: [vertices, count * outputs],
        }
    }
}
