//! `libSceNpUniversalDataSystem`, through which a title reports events, and `libSceNpTrophy2`.
//!
//! An unlock is an event. Unlocks are kept in a save slot of the system's own, and other events go nowhere.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use parking_lot::Mutex;
use setebos_abi::{GuestAddr, GuestFn, Plain, Ptr, SceError, SceResult, Str, export, word};
use setebos_kernel::Process;
use setebos_saves::Slot;

use crate::save_data;
use crate::user_service::UserId;

const LIBRARY: &str = "libSceNpUniversalDataSystem";

const INVALID_ARGUMENT: SceError = SceError(0x8055_3102);
const INVALID_TROPHY_ARGUMENT: SceError = SceError(0x8055_3904);

const UNLOCK_EVENT: &str = "_UnlockTrophy";
const TROPHY_KEY: &str = "_trophy_id";
const SLOT: &[u8] = b"sce_trophies";

word! {
    /// A context or a handle.
    struct Id(i32);
    /// An event, or an object or array of properties. To the title it is an opaque pointer.
    struct Node(u64);
}

/// All that matters of an event, which is also its own object of properties.
#[derive(Clone, Copy, Default)]
struct Properties {
    unlocks: bool,
    trophy: Option<i32>,
    /// The event or object that it is destroyed with.
    owner: Option<Node>,
}

struct State {
    last: i32,
    /// Contexts have a user, and handles do not.
    ids: BTreeMap<Id, Option<UserId>>,
    nodes: BTreeMap<Node, Properties>,
}

static STATE: Mutex<State> = Mutex::new(State { last: 0, ids: BTreeMap::new(), nodes: BTreeMap::new() });

impl State {
    fn next(&mut self) -> i32 {
        self.last = self.last % i32::MAX + 1;
        self.last
    }

    fn add_node(&mut self, properties: Properties) -> Node {
        let node = Node(self.next() as u64);
        self.nodes.insert(node, properties);
        node
    }

    fn node(&mut self, node: Node) -> SceResult<&mut Properties> {
        self.nodes.get_mut(&node).ok_or(INVALID_ARGUMENT)
    }
}

fn write<T: Plain>(out: Ptr<T>, value: T) -> SceResult {
    crate::write(out, value, INVALID_ARGUMENT)
}

fn slot(context: Id) -> Option<Slot> {
    save_data::slot((*STATE.lock().ids.get(&context)?)?, Ptr::NULL, SLOT).ok()
}

/// Each is an empty file with its number for a name.
fn unlocked(slot: &Slot) -> BTreeSet<i32> {
    let files = slot.current().ok().flatten().into_iter().flat_map(|version| fs::read_dir(version.files()));
    files.flatten().flatten().filter_map(|file| file.file_name().to_str()?.parse().ok()).collect()
}

fn unlock(slot: &Slot, trophy: i32) -> Result<(), Box<dyn std::error::Error>> {
    let mut transaction = slot.lease()?.begin()?;
    transaction.description.title = "Trophies".into();
    fs::write(transaction.files().join(trophy.to_string()), "")?;
    Ok(transaction.finish()?)
}

/// Declares the contexts and handles that both libraries have.
macro_rules! contexts {
    ($library:literal $invalid:ident: $create_context:ident $create_handle:ident $register:ident $abort:literal
        $destroy_context:ident $destroy_handle:literal) => {
        #[export(library = $library)]
        fn $create_context(out: Ptr<Id>, user: UserId, _service: u32, _options: u64) -> SceResult {
            create(out, Some(user), $invalid)
        }

        #[export(library = $library)]
        fn $create_handle(out: Ptr<Id>) -> SceResult {
            create(out, None, $invalid)
        }

        /// Nothing takes long enough to be aborted.
        #[export(library = $library, also = $abort)]
        fn $register(id: Id) -> SceResult {
            STATE.lock().ids.get(&id).map(drop).ok_or($invalid)
        }

        #[export(library = $library, also = $destroy_handle)]
        fn $destroy_context(id: Id) -> SceResult {
            STATE.lock().ids.remove(&id).map(drop).ok_or($invalid)
        }
    };
}

fn create(out: Ptr<Id>, user: Option<UserId>, invalid: SceError) -> SceResult {
    let mut state = STATE.lock();
    let id = Id(state.next());
    crate::write(out, id, invalid).map(|()| _ = state.ids.insert(id, user))
}

contexts!("libSceNpUniversalDataSystem" INVALID_ARGUMENT: sceNpUniversalDataSystemCreateContext
    sceNpUniversalDataSystemCreateHandle sceNpUniversalDataSystemRegisterContext "sceNpUniversalDataSystemAbortHandle"
    sceNpUniversalDataSystemDestroyContext "sceNpUniversalDataSystemDestroyHandle");

contexts!("libSceNpTrophy2" INVALID_TROPHY_ARGUMENT: sceNpTrophy2CreateContext sceNpTrophy2CreateHandle
    sceNpTrophy2RegisterContext "sceNpTrophy2AbortHandle" sceNpTrophy2DestroyContext "sceNpTrophy2DestroyHandle");

/// Events take none of the title's memory.
#[export(also = "sceNpUniversalDataSystemTerminate")]
fn sceNpUniversalDataSystemInitialize() {}

#[export]
fn sceNpUniversalDataSystemCreateEvent(name: Str, properties: Node, out: Ptr<Node>, own: Ptr<Node>) -> SceResult {
    let (unlocks, mut state) = (name.name(64).map_err(|_| INVALID_ARGUMENT)? == UNLOCK_EVENT, STATE.lock());
    let trophy = if properties == Node(0) { None } else { state.node(properties)?.trophy };
    let event = state.add_node(Properties { unlocks, trophy, owner: None });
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

#[export(
    also = "sceNpUniversalDataSystemEventPropertyObjectSetUInt32",
    also = "sceNpUniversalDataSystemEventPropertyObjectSetInt64",
    also = "sceNpUniversalDataSystemEventPropertyObjectSetUInt64"
)]
fn sceNpUniversalDataSystemEventPropertyObjectSetInt32(object: Node, key: Str, value: i32) -> SceResult {
    let is_trophy = key.name(64).map_err(|_| INVALID_ARGUMENT)? == TROPHY_KEY;
    STATE.lock().node(object).map(|object| object.trophy = is_trophy.then_some(value).or(object.trophy))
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
    sceNpUniversalDataSystemEventPropertyObjectSetFloat32 sceNpUniversalDataSystemEventPropertyObjectSetFloat64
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
fn sceNpUniversalDataSystemPostEvent(process: &Process, context: Id, _handle: Id, event: Node) -> SceResult {
    let event = *STATE.lock().node(event)?;
    let slot = slot(context).ok_or(INVALID_ARGUMENT)?;
    if let Some(trophy) = event.trophy.filter(|_| event.unlocks) {
        tracing::info!("trophy {trophy} is unlocked");
        unlock(&slot, trophy).unwrap_or_else(|error| process.warn("a trophy was not kept", error));
    }
    Ok(())
}

/// Writes zeros, and then `start` over them. The title may decline.
fn describe(out: Ptr<u32>, words: u64, start: &[u32]) -> SceResult {
    let word = |index: u64| {
        crate::write(out.at(index), start.get(index as usize).copied().unwrap_or(0), INVALID_TROPHY_ARGUMENT)
    };
    if out.is_null() { Ok(()) } else { (0..words).try_for_each(word) }
}

#[export(
    library = "libSceNpTrophy2",
    partial = "the title's list of trophies is not read, so only unlocked ones are counted"
)]
fn sceNpTrophy2GetGameInfo(context: Id, _handle: Id, details: Ptr<u32>, progress: Ptr<u32>) -> SceResult {
    let count = unlocked(&slot(context).ok_or(INVALID_TROPHY_ARGUMENT)?).len() as u32;
    describe(details, 38, &[0, count]).and(describe(progress, 6, &[count]))
}

#[export(
    library = "libSceNpTrophy2",
    partial = "the title's list of trophies is not read, so there are no names or grades"
)]
fn sceNpTrophy2GetTrophyInfo(context: Id, _handle: Id, trophy: i32, details: Ptr<u32>, state: Ptr<u32>) -> SceResult {
    let is_unlocked = unlocked(&slot(context).ok_or(INVALID_TROPHY_ARGUMENT)?).contains(&trophy);
    describe(details, 328, &[trophy as u32]).and(describe(state, 8, &[trophy as u32, is_unlocked.into()]))
}

#[export(library = "libSceNpTrophy2", also = "sceNpTrophy2UnregisterUnlockCallback", partial = "it is never called")]
fn sceNpTrophy2RegisterUnlockCallback(_callback: GuestFn, _argument: GuestAddr) {}
