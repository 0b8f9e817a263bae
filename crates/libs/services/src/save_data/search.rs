//! Listing a title's slots.

use setebos_abi::{Ptr, SceResult, export};
use setebos_saves::Description;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::types::*;
use super::{LIBRARY, Target, store, title, user_number};

/// Slots with such names are the system's own.
const RESERVED_PREFIX: &[u8] = b"sce_";
const DESCENDING: u32 = 1;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Query {
    /// The name is a pattern.
    target: Target,
    key: u32,
    order: u32,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Results {
    found: u32,
    padding: u32,
    names: Ptr<DirName>,
    room: u32,
    written: u32,
    params: Ptr<Param>,
    spaces: Ptr<Space>,
}

/// `%` stands for any text and `_` for any one byte.
fn matches(pattern: &[u8], name: &[u8]) -> bool {
    // Bit n says that the pattern so far matches the name's first n bytes.
    let name = &name[..name.len().min(62)];
    let reached = pattern.iter().fold(1_u64, |reached, wanted| {
        if *wanted == b'%' {
            return reached | reached.wrapping_neg();
        }
        let fits = (0..name.len()).filter(|&index| *wanted == b'_' || wanted.eq_ignore_ascii_case(&name[index]));
        (reached & fits.map(|index| 1 << index).sum::<u64>()) << 1
    });
    reached >> name.len() & 1 != 0
}

fn space(description: &Description) -> Space {
    Space::new(description.blocks, description.bytes)
}

/// A slot that was never committed, or whose description is damaged, is left out.
#[export(also = "sceSaveDataDirNameSearchPs4")]
fn sceSaveDataDirNameSearch(query: Ptr<Query>, out: Ptr<Results>) -> SceResult {
    let (Query { target, key, order }, results) = (read(query)?, read(out)?);
    let key: fn(&Description) -> i128 = match key {
        0 => |_| 0,
        1 => |description| description.user_param.into(),
        2 => |description| space(description).blocks.into(),
        3 => |description| description.modified.into(),
        5 => |description| space(description).free_blocks.into(),
        _ => return Err(PARAMETER),
    };
    let pattern = read_optional(target.name)?.filter(|pattern| !pattern.bytes().is_empty());
    let is_wanted =
        |name: &[u8]| !name.starts_with(RESERVED_PREFIX) && pattern.is_none_or(|it| matches(it.bytes(), name));
    let slots = store()?.slots_of(&title(target.title)?, user_number(target.user)?).map_err(failure)?;
    let mut found: Vec<_> = (slots.iter().filter(|slot| is_wanted(&slot.id.name)))
        .filter_map(|slot| Some((&slot.id.name, slot.current().map_err(failure).ok()??.description)))
        .collect();
    found.sort_by_key(|(_, description)| key(description));
    if order == DESCENDING {
        found.reverse();
    }
    for (index, (name, description)) in (0..results.room.into()).zip(&found) {
        write(results.names.at(index), DirName::from_bytes(name))?;
        if !results.params.is_null() {
            write(results.params.at(index), Param::of(description))?;
        }
        if !results.spaces.is_null() {
            write(results.spaces.at(index), space(description))?;
        }
    }
    write(out, Results { found: found.len() as u32, written: results.room.min(found.len() as u32), ..results })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_have_two_wildcards() {
        let matching =
            |pattern: &str| ["", "slot", "SLOT1", "slot12"].map(|name| matches(pattern.as_bytes(), name.as_bytes()));
        assert_eq!(matching("%"), [true; 4]);
        assert_eq!(matching("slot_"), [false, false, true, false]);
        assert_eq!(matching("%o%1%"), [false, false, true, true]);
        assert_eq!(matching("s%t"), [false, true, false, false]);
    }
}
