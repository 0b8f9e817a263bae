//! `libSceNpTrophy2`: what the trophies are, and which are unlocked.

use parking_lot::Mutex;
use setebos_abi::{GuestAddr, GuestFn, Plain, Ptr, SceError, SceResult, assert_size, export};
use setebos_kernel::call_guest;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::package::{self, Set, Trophy};
use super::progress::Progress;
use super::{Contexts, Id};
use crate::text::Text;

const LIBRARY: &str = "libSceNpTrophy2";

pub const INVALID_ARGUMENT: SceError = SceError(0x8055_3904);
const ICON_NOT_FOUND: SceError = SceError(0x8055_3911);

/// What platinum, gold, silver and bronze count for. A percentage leaves platinum out.
const POINTS: [u32; 5] = [0, 0, 6, 2, 1];

/// `void callback(context, trophy, argument)`, and the argument.
static ON_UNLOCK: Mutex<(GuestFn, u64)> = Mutex::new((GuestFn(GuestAddr::NULL), 0));

/// For the game or a group. `first` is the number of groups, or the group's id.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Summary {
    first: i32,
    /// In all, and of each grade.
    counts: [u32; 5],
    title: Text<128>,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Details {
    id: i32,
    grade: u32,
    group: i32,
    is_hidden: u32,
    /// Whether it shows progress, and the target.
    target: [i64; 2],
    name: Text<128>,
    description: Text<1024>,
    reward: Text<128>,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct State {
    id: i32,
    is_unlocked: u32,
    progress: [i64; 2],
    unlocked_at: i64,
}

assert_size!(Summary, 152);
assert_size!(Details, 1312);
assert_size!(State, 32);

/// Writes one of an array of results. The title may decline the array.
fn put<T: Plain>(out: Ptr<T>, index: usize, value: T) -> SceResult {
    if out.is_null() { Ok(()) } else { crate::write(out.at(index as u64), value, INVALID_ARGUMENT) }
}

fn with(all: &Contexts, context: Id, work: impl FnOnce(&Set, &Progress) -> SceResult) -> SceResult {
    all.with(context, INVALID_ARGUMENT, |set, slot| work(set, &Progress::load(slot)))
}

/// The counts of a group's trophies or of all, those of the unlocked ones, and the percentage earned.
fn tally(set: &Set, progress: &Progress, group: Option<i32>) -> ([u32; 5], [u32; 6]) {
    let count = |only_unlocked: bool| {
        let counted = |it: &&Trophy| {
            group.is_none_or(|id| it.group == id) && (!only_unlocked || progress.unlocked_at(it.id).is_some())
        };
        [0, 1, 2, 3, 4].map(|grade| {
            set.trophies.iter().filter(counted).filter(|it| grade == 0 || it.grade == grade).count() as u32
        })
    };
    let points = |counts: [u32; 5]| counts.into_iter().zip(POINTS).map(|(count, each)| count * each).sum::<u32>();
    let (every, unlocked @ [total, platinum, gold, silver, bronze]) = (count(false), count(true));
    (every, [total, platinum, gold, silver, bronze, 100 * points(unlocked) / points(every).max(1)])
}

#[export]
fn sceNpTrophy2GetGameInfo(
    all: &Contexts,
    context: Id,
    _handle: Id,
    details: Ptr<Summary>,
    earned: Ptr<[u32; 6]>,
) -> SceResult {
    with(all, context, |set, progress| {
        let (counts, unlocked) = tally(set, progress, None);
        put(details, 0, Summary { first: set.groups.len() as i32, counts, title: Text::new(&set.title) })
            .and(put(earned, 0, unlocked))
    })
}

fn put_group(
    set: &Set,
    progress: &Progress,
    (id, name): &(i32, String),
    index: usize,
    out: (Ptr<Summary>, Ptr<[u32; 8]>),
) -> SceResult {
    let (counts, [total, platinum, gold, silver, bronze, percentage]) = tally(set, progress, Some(*id));
    put(out.0, index, Summary { first: *id, counts, title: Text::new(name) })?;
    put(out.1, index, [*id as u32, total, platinum, gold, silver, bronze, percentage, 0])
}

fn put_trophy(
    _: &Set,
    progress: &Progress,
    trophy: &Trophy,
    index: usize,
    out: (Ptr<Details>, Ptr<State>),
) -> SceResult {
    let (&Trophy { id, grade, group, is_hidden, .. }, time) = (trophy, progress.unlocked_at(trophy.id));
    let shown = trophy.condition.as_ref().filter(|it| it.shows_progress);
    let [target, progress] =
        shown.map_or([[0; 2]; 2], |it| [[1, it.target], [1, progress.statistic(it.statistic).unwrap_or(0)]]);
    let (name, description, reward) = (Text::new(&trophy.name), Text::new(&trophy.description), Text::new(""));
    put(out.0, index, Details { id, grade, group, is_hidden: is_hidden.into(), target, name, description, reward })?;
    put(out.1, index, State { id, is_unlocked: time.is_some().into(), progress, unlocked_at: time.unwrap_or(0) })
}

#[export]
fn sceNpTrophy2GetGroupInfo(
    all: &Contexts,
    context: Id,
    _handle: Id,
    id: i32,
    details: Ptr<Summary>,
    earned: Ptr<[u32; 8]>,
) -> SceResult {
    with(all, context, |set, progress| {
        put_group(set, progress, set.groups.iter().find(|it| it.0 == id).ok_or(INVALID_ARGUMENT)?, 0, (details, earned))
    })
}

/// A dump may lack the package. Any trophy then exists, with no name.
#[export]
fn sceNpTrophy2GetTrophyInfo(
    all: &Contexts,
    context: Id,
    _handle: Id,
    id: i32,
    details: Ptr<Details>,
    state: Ptr<State>,
) -> SceResult {
    with(all, context, |set, progress| {
        let nameless = set.trophies.is_empty().then(|| Trophy { id, group: -1, ..Trophy::default() });
        let trophy = set.trophies.iter().find(|it| it.id == id).or(nameless.as_ref()).ok_or(INVALID_ARGUMENT)?;
        put_trophy(set, progress, trophy, 0, (details, state))
    })
}

macro_rules! arrays {
    ($($name:ident: $list:ident, $put:ident, $details:ty, $state:ty;)*) => {$(
        #[export]
        fn $name(
            all: &Contexts, context: Id, _handle: Id, first: u32, room: u32, details: Ptr<$details>, states: Ptr<$state>, count: Ptr<u32>,
        ) -> SceResult {
            with(all, context, |set, progress| {
                let mut items = set.$list.iter().skip(first as usize).take(room as usize).enumerate();
                put(count, 0, items.len() as u32)?;
                items.try_for_each(|(index, item)| $put(set, progress, item, index, (details, states)))
            })
        }
    )*};
}

arrays! {
    sceNpTrophy2GetGroupInfoArray: groups, put_group, Summary, [u32; 8];
    sceNpTrophy2GetTrophyInfoArray: trophies, put_trophy, Details, State;
}

/// With no buffer, it only gives the size.
#[export]
fn sceNpTrophy2GetTrophyIcon(
    all: &Contexts,
    context: Id,
    _handle: Id,
    id: i32,
    out: Ptr<u8>,
    size: Ptr<u64>,
) -> SceResult {
    let icon = all.with(context, INVALID_ARGUMENT, |set, _| {
        package::read(&set.path, &format!("trop{id:04}.png")).ok_or(ICON_NOT_FOUND)
    })?;
    match size.update(|size| std::mem::replace(size, icon.len() as u64)) {
        Ok(_) if out.is_null() => Ok(()),
        Ok(room) if room >= icon.len() as u64 => out.write_slice(&icon).map_err(|_| INVALID_ARGUMENT),
        _ => Err(INVALID_ARGUMENT),
    }
}

#[export]
fn sceNpTrophy2RegisterUnlockCallback(callback: GuestFn, argument: u64) {
    *ON_UNLOCK.lock() = (callback, argument);
}

#[export]
fn sceNpTrophy2UnregisterUnlockCallback() {
    *ON_UNLOCK.lock() = Default::default();
}

/// Tells the title of an unlock, on the thread that caused it.
pub fn announce(context: Id, trophy: i32) {
    let (callback, argument) = *ON_UNLOCK.lock();
    if !callback.is_null() {
        call_guest(callback, &[context.0.into(), trophy as u64, argument]);
    }
}
