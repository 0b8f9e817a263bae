//! Which accesses to buffers and images other invocations may depend on, in Vulkan's memory model.

use setebos_rdna2::micro::Space;
use spirv::Scope;

use crate::ir::{Function, Op, PerValue, Value};

/// How a function's accesses to buffers and images are ordered.
pub(super) struct Ordering {
    /// Whether it stores to them.
    pub stores: bool,
    /// Whether its fences must order those stores for other groups, to which it talks.
    pub fences: bool,
    /// The first value that may follow a store.
    after_store: Value,
    /// The last barrier, if any must order a store.
    last_barrier: Option<Value>,
    /// For each block, the first value to which a loop may lead back from there.
    earliest: Vec<Value>,
}

/// What one access needs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sharing {
    Private,
    /// Barriers order it, but it is a load that no store precedes or a store that no barrier follows.
    Ordered,
    /// It is also made available or visible.
    Within(Scope),
}

impl Ordering {
    /// `drains` says that more barriers follow the function's end.
    pub(super) fn new(function: &Function, live: &PerValue<bool>, drains: bool) -> Self {
        let (mut first_store, mut last_barrier, mut communicates, mut fences) = (None, None, false, false);
        for value in function.values().filter(|&value| live[value]) {
            let op = function[value].op;
            let coherent = match op {
                Op::Memory(access) if access.space == Space::Host => Some(access.coherent),
                Op::Texture(texture) => Some(texture.coherent),
                _ => None,
            };
            first_store = first_store.or((coherent.is_some() && op.has_effect()).then_some(value));
            communicates |= coherent == Some(true);
            fences |= op == Op::Fence;
            if matches!(op, Op::Barrier | Op::LaneBarrier { all: true }) {
                last_barrier = Some(if drains { END } else { value });
            }
        }
        let stores = first_store.is_some();
        let mut ordering = Self {
            stores,
            fences: fences && communicates && stores,
            after_store: END,
            last_barrier: last_barrier.filter(|_| stores),
            earliest: earliest(function),
        };
        ordering.after_store = first_store.map_or(END, |store| ordering.first_after(function, store));
        ordering
    }

    fn first_after(&self, function: &Function, value: Value) -> Value {
        value.min(self.earliest[function[value].block()])
    }

    pub(super) fn sharing(&self, function: &Function, access: Value, coherent: bool) -> Sharing {
        match self.last_barrier {
            _ if coherent => Sharing::Within(Scope::QueueFamily),
            Some(barrier) => {
                let shared = match function[access].op.has_effect() {
                    true => self.first_after(function, access) <= barrier,
                    false => access >= self.after_store,
                };
                if shared { Sharing::Within(Scope::Workgroup) } else { Sharing::Ordered }
            }
            None if self.fences => Sharing::Ordered,
            None => Sharing::Private,
        }
    }
}

const END: Value = Value(u32::MAX);

/// It takes any later block to be reachable.
fn earliest(function: &Function) -> Vec<Value> {
    let count = function.blocks.len();
    let mut headers = vec![count; count];
    let mut lowest = count;
    for (id, block) in function.blocks.iter().enumerate().rev() {
        lowest = block.exit.targets().filter(|&target| target <= id).fold(lowest, usize::min);
        headers[id] = lowest;
    }
    for id in 0..count {
        if headers[id] < id {
            headers[id] = headers[headers[id]];
        }
    }
    headers.into_iter().map(|header| function.blocks.get(header).map_or(END, |block| block.start())).collect()
}
