//! Sorting and searching with the guest's comparison.

use std::cmp::Ordering;

use setebos_abi::{Errno, GuestFn, Ptr, export};

use crate::error::{CResult, Checked};
use crate::{LIBRARY, system};

fn order(compare: GuestFn, arguments: &[u64]) -> Ordering {
    (system::call(compare, arguments) as i32).cmp(&0)
}

#[export]
fn qsort(base: Ptr<u8>, count: u64, size: u64, compare: GuestFn) -> CResult {
    sort(base, count, size, &mut |left, right| order(compare, &[left, right]))
}

/// BSD's form, where the context comes first.
#[export]
fn qsort_r(base: Ptr<u8>, count: u64, size: u64, context: u64, compare: GuestFn) -> CResult {
    sort(base, count, size, &mut |left, right| order(compare, &[context, left, right]))
}

#[export(dialect = "pthread")]
fn qsort_s(base: Ptr<u8>, count: u64, size: u64, compare: GuestFn, context: u64) -> CResult {
    sort(base, count, size, &mut |left, right| order(compare, &[left, right, context]))
}

/// A stable merge sort of the elements' addresses: it calls the guest least, and any answers are safe.
fn sort(base: Ptr<u8>, count: u64, size: u64, order: &mut dyn FnMut(u64, u64) -> Ordering) -> CResult {
    if count < 2 || size == 0 {
        return Ok(());
    }
    let bytes = count.saturating_mul(size);
    // Touch the last byte, so that an absurd count faults before it asks for the host's memory.
    base.host(bytes).and(base.at(bytes - 1).read())?;
    let (mut addresses, mut sorted) = (Vec::new(), Vec::new());
    addresses.try_reserve(count as usize).and(sorted.try_reserve(bytes as usize)).map_err(|_| Errno::ENOMEM)?;
    addresses.extend((0..count).map(|index| base.at(index * size)));
    merge_sort(&mut addresses, &mut Vec::new(), order);
    for element in addresses {
        sorted.extend_from_slice(element.bytes(size)?);
    }
    Ok(base.write_slice(&sorted)?)
}

fn merge_sort(items: &mut [Ptr<u8>], spare: &mut Vec<Ptr<u8>>, order: &mut dyn FnMut(u64, u64) -> Ordering) {
    let mut right = items.len() / 2;
    if right == 0 {
        return;
    }
    merge_sort(&mut items[..right], spare, order);
    merge_sort(&mut items[right..], spare, order);
    spare.clear();
    spare.extend_from_slice(&items[..right]);
    let mut next = 0;
    for &left in &*spare {
        while right < items.len() && order(left.addr().0, items[right].addr().0).is_gt() {
            items[next] = items[right];
            (next, right) = (next + 1, right + 1);
        }
        items[next] = left;
        next += 1;
    }
}

#[export]
fn bsearch(key: u64, base: Ptr<u8>, count: u64, size: u64, compare: GuestFn) -> Checked<Ptr<u8>> {
    let (mut low, mut high) = (0, count);
    while low < high {
        let middle = low.midpoint(high);
        let element = base.at(middle.wrapping_mul(size));
        match order(compare, &[key, element.addr().0]) {
            Ordering::Less => high = middle,
            Ordering::Equal => return Ok(element),
            Ordering::Greater => low = middle + 1,
        }
    }
    Ok(Ptr::NULL)
}
