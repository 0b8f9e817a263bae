//! `libSceNpUniversalDataSystem`, through which a title reports events. Those that bear on no trophy go nowhere.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use setebos_abi::{Plain, Ptr, SceError, SceResult, Str, export, word};
use setebos_kernel::Process;

use super::progress::Progress;
use super::{Contexts, Id, queries};

const LIBRARY: &str = "libSceNpUniversalDataSystem";

pub const INVALID_ARGUMENT: SceError = SceError(0x8055_3102);

const MAX_NAME: u64 = 256;

word! {
    /// An event, or an object or array of properties. To the title it is an opaque pointer.
    struct Node(u64);
}

/// All that matters of an event, which is also its own object of properties.
#[derive(Clone, Default)]
struct Properties {
    name: String,
    numbers: BTreeMap<String, i64>,
    /// The event or object that it is destroyed with.
    owner: Option<Node>,
}

struct State {
    issued: u64,
    nodes: BTreeMap<Node, Properties>,
}

static STATE: Mutex<State> = Mutex::new(State { issued: 0, nodes: BTreeMap::new() });

impl State {
    fn add_node(&mut self, properties: Properties) -> Node {
        self.issued += 1;
        self.nodes.insert(Node(self.issued), properties);
        Node(self.issued)
    }

    fn node(&mut self, node: Node) -> SceResult<&mut Properties> {
        self.nodes.get_mut(&node).ok_or(INVALID_ARGUMENT)
    }
}

fn write<T: Plain>(out: Ptr<T>, value: T) -> SceResult {
    crate::write(out, value, INVALID_ARGUMENT)
}

/// Events take none of the title's memory.
#[export(also = "sceNpUniversalDataSystemTerminate")]
fn sceNpUniversalDataSystemInitialize() {}

#[export]
fn sceNpUniversalDataSystemCreateEvent(name: Str, properties: Node, out: Ptr<Node>, own: Ptr<Node>) -> SceResult {
    let (name, mut state) = (name.name(MAX_NAME).map_err(|_| INVALID_ARGUMENT)?, STATE.lock());
    let numbers = if properties == Node(0) { BTreeMap::new() } else { state.node(properties)?.numbers.clone() };
    let event = state.add_node(Properties { name, numbers, owner: None });
    write(out, event).and(if own.is_null() { Ok(()) } else { write(own, event) })
}

#[export(also = "sceNpUniversalDataSystemCreateEventPropertyArray")]
fn sceNpUniversalDataSystemCreateEventPropertyObject(out: Ptr<Node>) -> SceResult {
    write(out, STATE.lock().add_node(Properties::default()))
}

#[export(
    also = "sceNpUniversalDataSystemDestroyEventPropertyObject",
    also = "sceNpUniversalDataSystemDestroyEventPropertyArray"
)]
fn sceNpUniversalDataSystemDestroyEvent(node: Node) -> SceResult {
    let mut state = STATE.lock();
    state.nodes.retain(|_, properties| properties.owner != Some(node));
    state.nodes.remove(&node).map(drop).ok_or(INVALID_ARGUMENT)
}

macro_rules! numbers {
    ($($name:ident: $type:ty,)*) => {$(
        #[export]
        fn $name(object: Node, key: Str, value: $type) -> SceResult {
            let key = key.name(MAX_NAME).map_err(|_| INVALID_ARGUMENT)?;
            STATE.lock().node(object).map(|object| _ = object.numbers.insert(key, value as i64))
        }
    )*};
}

numbers! {
    sceNpUniversalDataSystemEventPropertyObjectSetInt32: i32,
    sceNpUniversalDataSystemEventPropertyObjectSetUInt32: u32,
    sceNpUniversalDataSystemEventPropertyObjectSetInt64: isize,
    sceNpUniversalDataSystemEventPropertyObjectSetUInt64: u64,
    sceNpUniversalDataSystemEventPropertyObjectSetFloat32: f32,
    sceNpUniversalDataSystemEventPropertyObjectSetFloat64: f64,
}

/// Declares setters of values that only the network would read.
macro_rules! unread {
    ($($name:ident)*) => {$(
        #[export(offline)]
        fn $name(node: Node) -> SceResult {
            STATE.lock().node(node).map(drop)
        }
    )*};
}

unread! {
    sceNpUniversalDataSystemEventPropertyObjectSetString sceNpUniversalDataSystemEventPropertyObjectSetBool
    sceNpUniversalDataSystemEventPropertyObjectSetBinary sceNpUniversalDataSystemEventPropertyArraySetString
    sceNpUniversalDataSystemEventPropertyArraySetBool sceNpUniversalDataSystemEventPropertyArraySetBinary
    sceNpUniversalDataSystemEventPropertyArraySetInt32 sceNpUniversalDataSystemEventPropertyArraySetUInt32
    sceNpUniversalDataSystemEventPropertyArraySetInt64 sceNpUniversalDataSystemEventPropertyArraySetUInt64
    sceNpUniversalDataSystemEventPropertyArraySetFloat32 sceNpUniversalDataSystemEventPropertyArraySetFloat64
}

#[export(also = "sceNpUniversalDataSystemEventPropertyArraySetObject", offline)]
fn sceNpUniversalDataSystemEventPropertyArraySetArray(parent: Node, _value: Node, out: Ptr<Node>) -> SceResult {
    let mut state = STATE.lock();
    let owner = state.node(parent)?.owner.or(Some(parent));
    if out.is_null() { Ok(()) } else { write(out, state.add_node(Properties { owner, ..Properties::default() })) }
}

#[export(also = "sceNpUniversalDataSystemEventPropertyObjectSetObject", offline)]
fn sceNpUniversalDataSystemEventPropertyObjectSetArray(
    parent: Node,
    _key: Str,
    value: Node,
    out: Ptr<Node>,
) -> SceResult {
    sceNpUniversalDataSystemEventPropertyArraySetArray(parent, value, out)
}

#[export]
fn sceNpUniversalDataSystemPostEvent(
    process: &Process,
    all: &Contexts,
    context: Id,
    _handle: Id,
    event: Node,
) -> SceResult {
    let unlocked = all.with(context, INVALID_ARGUMENT, |set, slot| {
        // The lock keeps two threads from changing the slot at once.
        let (mut state, now) = (STATE.lock(), crate::rtc::EPOCH + process.clock().real_time().as_micros() as i64);
        let (event, before) = (state.node(event)?, Progress::load(slot));
        let mut progress = before.clone();
        let unlocked = progress.apply(set, &event.name, &event.numbers, now);
        if progress != before {
            progress.store(slot).unwrap_or_else(|error| process.warn("a trophy was not kept", error));
        }
        Ok(unlocked)
    })?;
    for trophy in unlocked {
        tracing::info!("trophy {trophy} is unlocked");
        queries::announce(context, trophy);
    }
    Ok(())
}
