//! The tables of register defaults, in which titles also look up registers' offsets.

use std::sync::atomic::Ordering;

use parking_lot::Mutex;
use setebos_abi::{GuestAddr, KernelResult, Ptr, assert_size, export};
use setebos_kernel::Process;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::{LIBRARY, Pair, VERSION};

const PUBLIC: &str = include_str!("defaults.txt");
const INTERNAL: &str = include_str!("internal_defaults.txt");
const OLDEST: u32 = 7;
const NEWEST: u32 = 13;
/// Room for one set of tables.
const MEMORY_BYTES: u64 = 0x4000;

#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Defaults {
    /// For each space, a pointer to each group's registers.
    tables: [Ptr<Ptr<Pair>>; 4],
    register_counts: [u32; 4],
    records: Ptr<[u32; 3]>,
    record_count: u32,
    padding: u32,
}

assert_size!(Defaults, 0x40);

struct Group {
    key: u32,
    space: usize,
    instances: u32,
    registers: Vec<Pair>,
}

/// A word without its list of versions, unless the list leaves `version` out.
fn for_version(word: &str, version: u32) -> Option<&str> {
    let Some((word, list)) = word.split_once('@') else { return Some(word) };
    let mut ranges = list.split(',').map(|range| range.split_once('-').unwrap_or((range, range)));
    ranges.any(|(first, last)| (first.parse().ok()..=last.parse().ok()).contains(&Some(version))).then_some(word)
}

fn parse(text: &str, version: u32) -> Vec<Group> {
    let number = |digits: &str| u32::from_str_radix(digits, 16).expect("the tables hold hexadecimal numbers");
    let (mut groups, mut sections) = (Vec::new(), 0);
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if line.starts_with('[') {
            sections += 1;
            continue;
        }
        let mut words = line.split(' ').map(|word| for_version(word, version));
        let Some(key) = words.next().flatten().map(number) else { continue };
        let (counts, words): (Vec<_>, Vec<_>) = words.flatten().partition(|word| word.starts_with('*'));
        let instances = counts.first().map_or(1, |count| number(&count[1..]));
        let mut members = Vec::new();
        for word in words {
            let (word, value) = word.split_once('=').map_or((word, 0), |(word, value)| (word, number(value)));
            let (word, stride) =
                word.split_once('/').map_or((word, None), |(word, stride)| (word, Some(number(stride))));
            let (first, last) = word.split_once("..").unwrap_or((word, word));
            members.extend((number(first)..=number(last)).map(|offset| (offset, stride, value)));
        }
        let instance = |index: u32| {
            let size = members.len() as u32;
            members
                .iter()
                .map(move |&(offset, stride, value)| Pair { offset: offset + index * stride.unwrap_or(size), value })
        };
        groups.push(Group {
            key,
            space: sections - 1,
            instances,
            registers: (0..instances).flat_map(instance).collect(),
        });
    }
    groups
}

/// Lays the tables out in guest memory.
fn publish(process: &Process, groups: &[Group]) -> KernelResult<Ptr<Defaults>> {
    let start = process.map_system(MEMORY_BYTES, "AGC register defaults")?;
    let mut cursor = start + size_of::<Defaults>() as u64;
    let mut put = |bytes: &[u8]| -> KernelResult<GuestAddr> {
        let address = cursor;
        cursor += bytes.len() as u64;
        Ok(Ptr::new(address).write_slice(bytes).map(|()| address)?)
    };
    let (mut defaults, mut records) = (Defaults::default(), Vec::new());
    for space in 0..defaults.tables.len() {
        let mut slots = Vec::new();
        for group in groups.iter().filter(|group| group.space == space) {
            let count = group.registers.len() as u32;
            let place =
                group.instances << 18 | (count / group.instances) << 10 | (slots.len() as u32) << 2 | space as u32;
            records.push([group.key, place, 0]);
            slots.push(put(group.registers.as_bytes())?);
            defaults.register_counts[space] += count;
        }
        if !slots.is_empty() {
            defaults.tables[space] = Ptr::new(put(slots.as_bytes())?);
        }
    }
    (defaults.records, defaults.record_count) = (Ptr::new(put(records.as_bytes())?), records.len() as u32);
    Ok(Ptr::new(start).write(defaults).map(|()| Ptr::new(start))?)
}

fn defaults(process: &Process, internal: bool, version: u32) -> Ptr<Defaults> {
    static PUBLISHED: Mutex<[[Ptr<Defaults>; 2]; NEWEST as usize + 1]> = Mutex::new([[Ptr::NULL; 2]; _]);
    let known = version.clamp(OLDEST, NEWEST);
    if known != version {
        process.warn("AGC register defaults", format_args!("version {version} is unknown, and gets those of {known}"));
    }
    let tables = &mut PUBLISHED.lock()[known as usize][usize::from(internal)];
    if tables.is_null() {
        *tables = publish(process, &parse(if internal { INTERNAL } else { PUBLIC }, known)).unwrap_or(Ptr::NULL);
    }
    *tables
}

#[export]
fn sceAgcGetRegisterDefaults2(process: &Process, version: u32) -> Ptr<Defaults> {
    defaults(process, false, version)
}

#[export]
fn sceAgcGetRegisterDefaults2Internal(process: &Process, version: u32) -> Ptr<Defaults> {
    defaults(process, true, version)
}

/// The tables of the version that the library was initialised with.
#[export]
fn sceAgcGetRegisterDefaults(process: &Process) -> Ptr<Defaults> {
    defaults(process, false, Some(VERSION.load(Ordering::Relaxed)).filter(|&it| it != u32::MAX).unwrap_or(NEWEST))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counts(groups: &[Group]) -> (usize, [usize; 3]) {
        (
            groups.len(),
            [0, 1, 2].map(|space| groups.iter().filter(|it| it.space == space).map(|it| it.registers.len()).sum()),
        )
    }

    #[test]
    fn the_tables_have_the_sizes_that_a_console_reports() {
        assert_eq!(counts(&parse(PUBLIC, 13)), (137, [488, 162, 56]));
        assert_eq!(counts(&parse(PUBLIC, 12)), (128, [482, 159, 55]));
        assert_eq!(counts(&parse(INTERNAL, 8)), (22, [4, 15, 0]));
    }

    #[test]
    fn other_versions_have_as_many_groups_as_kytyps5_reports() {
        let groups = |text| [7, 8, 9, 10, 11].map(|version| parse(text, version).len());
        assert_eq!((groups(PUBLIC), groups(INTERNAL)), ([127, 127, 127, 128, 137], [22, 22, 22, 28, 24]));
    }

    #[test]
    fn instances_step_by_their_strides() {
        let groups = parse(PUBLIC, 13);
        let targets = &groups.iter().find(|group| group.key == 0x38e9_2c91).unwrap().registers;
        assert_eq!((targets[16].offset, targets[127]), (0x327, Pair { offset: 0x3bf, value: 0x08c6_c000 }));
    }
}
