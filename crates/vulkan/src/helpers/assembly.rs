//! Assembles primitives on the GPU, so that it need not hand back the indices and arguments that it wrote.
//!
//! Restarts make a primitive's place depend on all the indices before it. So the indices are cut into chunks, which are
//! summed up side by side, given their places one after the other, and then assembled side by side.

use std::mem::offset_of;

use rspirv::spirv::ExecutionModel;
use setebos_gpu::geometry::{Assembly, Corner, Pattern};
use zerocopy::{Immutable, IntoBytes};

use super::GROUP;
use super::builder::{Scalar, Shader, Type, Value, member};

/// How many indices a chunk has.
pub(crate) const CHUNK: u32 = 256;
/// What sums saturate at. Two of them add without overflow.
const SATURATED: u32 = 1 << 30;

/// The kernels, in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Step {
    /// One invocation reads the arguments into [`Call`]s.
    Read { indexed: bool },
    /// One for each chunk sums it up.
    Survey(Assembly, IndexBytes),
    /// One gives each chunk and call its place.
    Place(Assembly),
    /// One for each chunk writes its primitives.
    Write(Assembly, IndexBytes),
}

/// The size of an index, unless vertices are simply counted.
pub(crate) type IndexBytes = Option<u32>;

#[derive(Clone, Copy, Default, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct Parameters {
    pub arguments: u64,
    /// A dword that limits the number of calls.
    pub count: u64,
    pub indices: u64,
    pub totals: u64,
    pub calls: u64,
    pub chunks: u64,
    /// Receives the vertices of all primitives.
    pub list: u64,
    /// Receives each primitive's number times 8, plus its edges.
    pub labels: u64,
    /// Two dwords, which rise to the chunks and the groups that the packet wanted. The first is then never zero.
    pub needs: u64,
    /// A dword that counts the packets that wanted more than the most.
    pub overflows: u64,
    pub stride: u32,
    pub max_calls: u32,
    pub max_chunks: u32,
    pub max_groups: u32,
    /// How many indices there are. Any beyond them read as zero.
    pub length: u32,
    /// Whether `restart` ends a run.
    pub restarts: u32,
    pub restart: u32,
    /// The most primitives in a group.
    pub capacity: u32,
    /// How many groups take the same primitives.
    pub rounds: u32,
    /// Whether each instance starts a group.
    pub apart: u32,
}

#[repr(C)]
pub(crate) struct Totals {
    pub calls: u32,
    pub chunks: u32,
    pub groups: u32,
    wanted_chunks: u32,
}

/// One draw. It starts with Vulkan's arguments for drawing its part of the list.
#[repr(C)]
pub(crate) struct Call {
    vertices: u32,
    /// Zero if it does not fit.
    drawn_instances: u32,
    pub first_vertex: u32,
    pub vertex_offset: u32,
    pub first_instance: u32,
    pub instances: u32,
    count: u32,
    first_index: u32,
    first_chunk: u32,
    pub primitives: u32,
    pub first_primitive: u32,
    pub first_group: u32,
}

/// What a chunk holds, and later what comes before it in its call.
#[repr(C)]
pub(crate) struct Chunk {
    /// The length of the run that is open.
    run: u32,
    /// The primitives of the runs that are closed, and the numbers that they take. A chunk's first is left out.
    primitives: u32,
    ids: u32,
    /// The indices before the first restart, or `u32::MAX` if there is none.
    head: u32,
}

/// The number of the last call whose field at `offset` is at most `value`, and its address.
pub(super) fn find_call<'a>(s: &'a Shader, parameters: Value<'a>, offset: usize, value: Value<'a>) -> [Value<'a>; 2] {
    let (calls, found) = (member!(parameters, Parameters.calls), s.local(s.uint(0)));
    let last = member!(member!(parameters, Parameters.totals), Totals.calls) - s.uint(1);
    s.repeat(s.uint(21), |round| {
        let probe = (found.get() + (s.uint(1 << 20) >> round)).min(last);
        found.set(value.below(calls.element::<Call>(probe).field(offset, Type::U32)).select(found.get(), probe));
    });
    [found.get(), calls.element::<Call>(found.get())]
}

/// The primitives of a run, and the numbers that they take.
fn made<'a>(s: &'a Shader, pattern: &Pattern, length: Value<'a>) -> [Value<'a>; 2] {
    let stops = (length + s.uint(pattern.step)).less(s.uint(pattern.size)) / s.uint(pattern.step);
    let any = stops.min(s.uint(1));
    let lines = if pattern.closes { stops + any } else { stops };
    [lines * s.uint(pattern.outlines.len() as u32), if pattern.numbers_runs { any } else { lines }]
}

/// The indices of one call.
#[derive(Clone, Copy)]
struct Indices<'a> {
    s: &'a Shader,
    bytes: IndexBytes,
    parameters: Value<'a>,
    call: Value<'a>,
}

impl<'a> Indices<'a> {
    fn get(self, position: Value<'a>) -> Value<'a> {
        let (Self { s, parameters, call, .. }, Some(bytes)) = (self, self.bytes) else { return position };
        let first = member!(call, Call.first_index);
        let present = position.below(member!(parameters, Parameters.length).less(first));
        let offset = present.select(first + position, s.uint(0)).wide() * s.uint(bytes).wide();
        // They need not be aligned.
        let address = member!(parameters, Parameters.indices) + offset;
        let byte = |at: u32| address.field(at as usize, Type::of_bytes(1)).to(Scalar::Uint(32)) << s.uint(8 * at);
        present.select((1..bytes).fold(byte(0), |value, at| value | byte(at)), s.uint(0))
    }

    fn restarts(self, position: Value<'a>) -> Value<'a> {
        let parameters = self.parameters;
        member!(parameters, Parameters.restarts).is_set()
            & self.get(position).same(member!(parameters, Parameters.restart))
    }
}

/// Writes a kernel that has an invocation for each chunk. `body` gets its address, indices, start and length.
fn for_chunks(bytes: IndexBytes, body: impl for<'a> FnOnce(Value<'a>, Indices<'a>, Value<'a>, Value<'a>)) -> Vec<u32> {
    let s = Shader::new(ExecutionModel::GLCompute);
    let ([x, y, _], parameters) = (s.grid(GROUP), s.pushed_address(0));
    let number = x * s.uint(GROUP[1]) + y;
    s.when(number.below(member!(member!(parameters, Parameters.totals), Totals.chunks)), || {
        let [_, call] = find_call(&s, parameters, offset_of!(Call, first_chunk), number);
        let start = (number - member!(call, Call.first_chunk)) * s.uint(CHUNK);
        let chunk = member!(parameters, Parameters.chunks).element::<Chunk>(number);
        body(
            chunk,
            Indices { s: &s, bytes, parameters, call },
            start,
            (member!(call, Call.count) - start).min(s.uint(CHUNK)),
        );
    });
    s.finish()
}

/// Writes a kernel that has one invocation.
fn once(body: impl for<'a> FnOnce(&'a Shader, Value<'a>)) -> Vec<u32> {
    let s = Shader::new(ExecutionModel::GLCompute);
    let ([x, y, _], parameters) = (s.grid(GROUP), s.pushed_address(0));
    s.when(!(x | y).is_set(), || body(&s, parameters));
    s.finish()
}

pub(super) fn shader(step: Step) -> Vec<u32> {
    match step {
        Step::Read { indexed } => once(|s, parameters| read(s, parameters, indexed)),
        Step::Survey(assembly, bytes) => for_chunks(bytes, |chunk, indices, start, length| {
            survey(&assembly.pattern(), chunk, indices, start, length)
        }),
        Step::Place(assembly) => once(|s, parameters| place(s, parameters, &assembly.pattern())),
        Step::Write(assembly, bytes) => {
            for_chunks(bytes, |chunk, indices, start, length| write(&assembly.pattern(), chunk, indices, start, length))
        }
    }
}

fn read<'a>(s: &'a Shader, parameters: Value<'a>, indexed: bool) {
    let calls = member!(parameters, Parameters.count).read(Type::U32).min(member!(parameters, Parameters.max_calls));
    let (wanted, most, zero) = (s.local(s.uint(0)), member!(parameters, Parameters.max_chunks), s.uint(0));
    s.repeat(calls, |number| {
        let words =
            member!(parameters, Parameters.arguments) + number.wide() * member!(parameters, Parameters.stride).wide();
        let [count, instances, first_index, vertex_offset, first_instance] = if indexed {
            words.words()
        } else {
            let [count, instances, first, first_instance] = words.words();
            [count, instances, zero, first, first_instance]
        };
        let (count, first_chunk) = (instances.is_set().select(count, zero), wanted.get().min(most));
        let kept = count.min((most - first_chunk) * s.uint(CHUNK));
        let call = member!(parameters, Parameters.calls).element::<Call>(number);
        call.at(offset_of!(Call, vertex_offset)).write_words(&[
            vertex_offset,
            first_instance,
            instances,
            kept,
            first_index,
            first_chunk,
        ]);
        wanted.set((wanted.get() + count.div_ceil(s.uint(CHUNK))).min(s.uint(SATURATED)));
    });
    member!(parameters, Parameters.totals).write_words(&[calls, wanted.get().min(most), zero, wanted.get()]);
}

fn survey<'a>(pattern: &Pattern, chunk: Value<'a>, indices: Indices<'a>, start: Value<'a>, length: Value<'a>) {
    let (s, none) = (indices.s, indices.s.uint(u32::MAX));
    let [after, primitives, ids, head] = [s.uint(0), s.uint(0), s.uint(0), none].map(|value| s.local(value));
    s.repeat(length * member!(indices.parameters, Parameters.restarts), |offset| {
        s.when(indices.restarts(start + offset), || {
            let [more, numbers] = made(s, pattern, head.get().same(none).select(s.uint(0), offset - after.get()));
            primitives.set(primitives.get() + more);
            ids.set(ids.get() + numbers);
            head.set(head.get().min(offset));
            after.set(offset + s.uint(1));
        });
    });
    chunk.write_words(&[length - after.get(), primitives.get(), ids.get(), head.get()]);
}

fn place<'a>(s: &'a Shader, parameters: Value<'a>, pattern: &Pattern) {
    let (totals, most, zero) =
        (member!(parameters, Parameters.totals), member!(parameters, Parameters.max_groups), s.uint(0));
    let [first_primitive, wanted] = [zero; 2].map(|value| s.local(value));
    s.repeat(member!(totals, Totals.calls), |number| {
        let call = member!(parameters, Parameters.calls).element::<Call>(number);
        let [run, primitives, ids] = [zero; 3].map(|value| s.local(value));
        s.repeat(member!(call, Call.count).div_ceil(s.uint(CHUNK)), |number| {
            let chunk =
                member!(parameters, Parameters.chunks).element::<Chunk>(member!(call, Call.first_chunk) + number);
            let [tail, inner, inner_ids, head] = chunk.words();
            chunk.write_words(&[run.get(), primitives.get(), ids.get()]);
            let whole = head.same(s.uint(u32::MAX));
            let [closed, numbers] = made(s, pattern, whole.select(zero, run.get() + head));
            primitives.set(primitives.get() + closed + inner);
            ids.set(ids.get() + numbers + inner_ids);
            run.set(whole.select(run.get() + tail, tail));
        });
        let (count, instances) = (primitives.get() + made(s, pattern, run.get())[0], member!(call, Call.instances));
        let capacity = member!(parameters, Parameters.capacity);
        let batches = (member!(parameters, Parameters.apart).is_set()).select(
            count.div_ceil(capacity).wide() * instances.wide(),
            (count.wide() * instances.wide()).div_ceil(capacity.wide()),
        );
        let end = wanted.get().wide() + batches * member!(parameters, Parameters.rounds).wide();
        let (end, corners) = (end.min(s.uint(SATURATED).wide()).to(Scalar::Uint(32)), s.uint(pattern.corners));
        call.write_words(&[count * corners, most.below(end).select(zero, instances), first_primitive.get() * corners]);
        call.at(offset_of!(Call, primitives)).write_words(&[count, first_primitive.get(), wanted.get()]);
        first_primitive.set(first_primitive.get() + count);
        wanted.set(end);
    });
    totals.at(offset_of!(Totals, groups)).write(wanted.get().min(most));
    let (needs, chunks) = (member!(parameters, Parameters.needs), member!(totals, Totals.wanted_chunks));
    let [known_chunks, known_groups] = needs.words();
    needs.write_words(&[known_chunks.max(chunks).max(s.uint(1)), known_groups.max(wanted.get())]);
    s.when(member!(parameters, Parameters.max_chunks).below(chunks) | most.below(wanted.get()), || {
        let overflows = member!(parameters, Parameters.overflows);
        overflows.write(overflows.read(Type::U32) + s.uint(1));
    });
}

fn write<'a>(pattern: &Pattern, chunk: Value<'a>, indices: Indices<'a>, start: Value<'a>, length: Value<'a>) {
    let Indices { s, parameters, call, .. } = indices;
    let (zero, one, [size, step]) = (s.uint(0), s.uint(1), [pattern.size, pattern.step].map(|it| s.uint(it)));
    let [run, primitives, ids] = chunk.words().map(|value| s.local(value));
    let emit = |number: Value<'a>, places: &[Value<'a>], id: Value<'a>, edges: Value<'a>| {
        let number = member!(call, Call.first_primitive) + primitives.get() + number;
        let vertices: Vec<_> = places.iter().map(|&place| indices.get(place)).collect();
        member!(parameters, Parameters.list).element::<u32>(number * s.uint(pattern.corners)).write_words(&vertices);
        member!(parameters, Parameters.labels).element::<u32>(number).write((ids.get() + id) << s.uint(3) | edges);
    };
    s.repeat(length, |offset| {
        let (position, restarts) = (start + offset, indices.restarts(start + offset));
        let [closed, numbers] = made(s, pattern, restarts.select(run.get(), zero));
        primitives.set(primitives.get() + closed);
        ids.set(ids.get() + numbers);
        run.set(restarts.select(zero, run.get() + one));
        let (room, end) = (run.get() - size, position + one);
        s.when(!run.get().below(size) & !(room % step).is_set(), || {
            let ends = |ahead: u32| {
                !(end + s.uint(ahead)).below(member!(call, Call.count)) | indices.restarts(end + s.uint(ahead))
            };
            // No pattern that asks whether a stop is the last moves further than this.
            let last = (1..pattern.step.min(2)).fold(ends(0), |any, ahead| any | ends(ahead));
            let (stop, window, hub) = (room / step, end - size, end - run.get());
            let place = |corner: Corner| match corner {
                Corner::At(offset) => window + s.uint(offset),
                Corner::Hub => hub,
                Corner::Before => stop.is_set().select(window - s.uint(2), hub + one),
                Corner::After => last.select(position, end),
            };
            let corners = pattern.vertices[0].iter().zip(&pattern.vertices[1]);
            let places: Vec<_> =
                corners.map(|(&even, &odd)| (stop & one).is_set().select(place(odd), place(even))).collect();
            let (first, id) =
                (stop * s.uint(pattern.outlines.len() as u32), if pattern.numbers_runs { zero } else { stop });
            for ((half, outline), places) in (0..).zip(&pattern.outlines).zip(places.chunks(pattern.corners as usize)) {
                let ends = stop.is_set().select(zero, s.uint(outline.first)) | last.select(s.uint(outline.last), zero);
                emit(first + s.uint(half), places, id, s.uint(outline.always) | ends);
            }
            if pattern.closes {
                s.when(last, || emit(stop + one, &[position, hub], stop + one, s.uint(0b111)));
            }
        });
    });
}
