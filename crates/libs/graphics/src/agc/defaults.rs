//! The tables of register defaults, in which titles also look up registers' offsets.

use std::sync::atomic::Ordering;

use parking_lot::Mutex;
use setebos_abi::{GuestAddr, KernelResult, Ptr, assert_size, export};
use setebos_kernel::Process;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::{LIBRARY, Pair, VERSION};

const PUBLIC: &str = include_str!("defaults.txt");
const INTERNAL: &str = include_str!("internal_defaults.txt");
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

fn parse(text: &str, newest: bool) -> Vec<Group> {
    let number = |digits: &str| u32::from_str_radix(digits, 16).expect("the tables hold hexadecimal numbers");
    let (mut groups, mut sections) = (Vec::new(), 0);
    let present = |text: &&str| !text.starts_with(if newest { '-' } else { '+' });
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).filter(present) {
        if line.starts_with('[') {
            sections += 1;
            continue;
        }
        let (line, instances) = line.split_once(" *").map_or((line, 1), |(line, count)| (line, number(count)));
        let mut words = line.split(' ').filter(present).map(|word| word.trim_start_matches(['+', '-']));
        let key = words.next().map_or(0, number);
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
    static PUBLISHED: Mutex<[Ptr<Defaults>; 4]> = Mutex::new([Ptr::NULL; 4]);
    let (newest, text) = if internal { (version >= 12, INTERNAL) } else { (version >= 13, PUBLIC) };
    let tables = &mut PUBLISHED.lock()[usize::from(internal) * 2 + usize::from(newest)];
    if tables.is_null() {
        *tables = publish(process, &parse(text, newest)).unwrap_or(Ptr::NULL);
    }
    *tables
}

#[export(partial = "versions before 12 get the tables of 12")]
fn sceAgcGetRegisterDefaults2(process: &Process, version: u32) -> Ptr<Defaults> {
    defaults(process, false, version)
}

#[export(partial = "only the tables of versions 8 and 12 are known")]
fn sceAgcGetRegisterDefaults2Internal(process: &Process, version: u32) -> Ptr<Defaults> {
    defaults(process, true, version)
}

/// The tables of the version that the library was initialised with.
#[export(partial = "versions before 12 get the tables of 12")]
fn sceAgcGetRegisterDefaults(process: &Process) -> Ptr<Defaults> {
    defaults(process, false, VERSION.load(Ordering::Relaxed))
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
        assert_eq!(counts(&parse(PUBLIC, true)), (137, [488, 162, 56]));
        assert_eq!(counts(&parse(PUBLIC, false)), (128, [482, 159, 55]));
        assert_eq!(counts(&parse(INTERNAL, false)), (22, [4, 15, 0]));
    }

    #[test]
    fn instances_step_by_their_strides() {
        let groups = parse(PUBLIC, true);
        let targets = &groups.iter().find(|group| group.key == 0x38e9_2c91).unwrap().registers;
        assert_eq!((targets[16].offset, targets[127]), (0x327, Pair { offset: 0x3bf, value: 0x08c6_c000 }));
    }
}
