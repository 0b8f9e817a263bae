//! The address space against the host's real mappings. The tests share it, so each keeps to addresses of its own.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use setebos_abi::{BadAddress, Errno, GuestAddr, PAGE_SIZE, PhysAddr, Ptr};
use setebos_memory::{
    Access, AddressSpace, BackingAddr, MemoryType, Observer, Place, Protection, Region, Request, Usage, windows,
};

fn space() -> &'static AddressSpace {
    AddressSpace::get().unwrap()
}

fn exactly(address: u64, pages: u64) -> Request {
    Request::new(Place::Exactly(GuestAddr(address)), pages * PAGE_SIZE, "test")
}

/// Allocates from a part of direct memory that no other test searches.
fn allocate(gibibyte: u64, pages: u64) -> PhysAddr {
    let search = PhysAddr(gibibyte << 30)..PhysAddr((gibibyte + 1) << 30);
    space().direct().allocate(search, pages * PAGE_SIZE, 0, MemoryType(12)).unwrap()
}

/// What the host says that the CPU may do at `address`, such as `rw-`.
#[cfg(not(windows))]
fn host_rights(address: GuestAddr) -> String {
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let found = maps.lines().find_map(|line| {
        let (range, rest) = line.split_once(' ')?;
        let (start, end) = range.split_once('-')?;
        let range = u64::from_str_radix(start, 16).ok()?..u64::from_str_radix(end, 16).ok()?;
        range.contains(&address.0).then(|| rest[..3].to_owned())
    });
    found.unwrap()
}

#[cfg(windows)]
fn host_rights(address: GuestAddr) -> String {
    use windows_sys::Win32::System::Memory::*;
    let mut run = MEMORY_BASIC_INFORMATION::default();
    // SAFETY: the output has the size that is given.
    unsafe { VirtualQuery(address.0 as _, &mut run, size_of_val(&run)) };
    assert_ne!(run.State, MEM_FREE);
    let names = [(PAGE_READWRITE, "rw-"), (PAGE_READONLY, "r--"), (PAGE_NOACCESS, "---"), (0, "---")];
    names.into_iter().find(|(protection, _)| *protection == run.Protect).unwrap().1.to_owned()
}

#[cfg(windows)]
#[test]
fn nothing_is_mapped_where_windows_has_something() {
    let shared_data = GuestAddr(0x7ffe_0000);
    let kept = space().kept_by_host(shared_data..shared_data + 1).unwrap();
    assert_eq!(space().map(exactly(shared_data.0, 1), Usage::System), Err(Errno::ENOMEM));
    let near = space().map(Request::new(Place::Near(shared_data), 1, "test"), Usage::System).unwrap();
    assert!(near >= kept.end);
    space().unmap(shared_data, near - shared_data + 1).unwrap();
    assert_eq!([shared_data, near].map(host_rights), ["r--", "---"]);
}

#[cfg(windows)]
#[test]
fn a_stack_keeps_its_rights_and_the_mirror_never_faults() {
    let start = space().map(exactly(0x1_f000_0000, 1), Usage::Stack).unwrap();
    let backing = space().region(start).unwrap().backing_range().unwrap();
    space().take_written(&backing, drop);
    assert_eq!((space().is_written(&backing), space().guard(&backing)), (true, Err(Errno::ENOTSUP)));
    assert_eq!(host_rights(start), "rw-");
    let unused = BackingAddr(BackingAddr::END.0 - 1)..BackingAddr::END;
    // SAFETY: the mirror can always be read.
    assert_eq!(unsafe { space().backing(&unused).cast::<u8>().read_volatile() }, 0);
}

#[test]
fn places_mappings_as_a_console_does() {
    let anywhere = |size| space().map(Request::new(Place::Anywhere, size, "test"), Usage::Reserved);
    assert_eq!(anywhere(1), Ok(windows::DEFAULT_SEARCH));
    assert!(windows::USER.contains(&anywhere(512 << 30).unwrap()));
    assert_eq!(anywhere(1 << 40), Err(Errno::ENOMEM));
    assert_eq!(space().map(exactly(0x100_0000_0000, 1), Usage::Flexible), Err(Errno::EINVAL));
    assert_eq!(space().unmap(GuestAddr::NULL, PAGE_SIZE), Err(Errno::EINVAL));
}

#[test]
fn direct_memory_aliases_and_keeps_its_contents() {
    let physical = allocate(1, 4);
    let first = space().map_direct(exactly(0x1_0000_0000, 4), physical, None).unwrap();
    let second = space().map_direct(exactly(0x1_1000_0000, 2), physical + 2 * PAGE_SIZE, None).unwrap();
    Ptr::new(first + 2 * PAGE_SIZE).write(0x1234_u32).unwrap();
    assert_eq!(Ptr::<u32>::new(second).read(), Ok(0x1234));
    assert_eq!(space().map_direct(exactly(0x1_2000_0000, 5), physical, None), Err(Errno::EACCES));

    space().release_direct(physical + 2 * PAGE_SIZE, PAGE_SIZE).unwrap();
    assert_eq!((space().region(second), host_rights(second).as_str()), (None, "---"));
    assert_eq!(space().regions(first..first + 4 * PAGE_SIZE).len(), 2);
    let again = space().map_direct(exactly(0x1_2000_0000, 1), allocate(1, 1), None).unwrap();
    assert_eq!(space().peek_value(again), Ok(0x1234_u32));
}

#[test]
fn flexible_memory_is_budgeted_and_comes_back_zeroed() {
    let pages = space().flexible_size() / PAGE_SIZE;
    space().map(exactly(0x1_c000_0000, pages + 8), Usage::Reserved).unwrap();
    let start = space().map(exactly(0x1_c000_0000, pages), Usage::Flexible).unwrap();
    assert_eq!(space().map(exactly(0x1_3000_0000, 1), Usage::Flexible), Err(Errno::ENOMEM));
    space().write(start, &[7]).unwrap();
    space().unmap(start, PAGE_SIZE).unwrap();
    assert_eq!(space().flexible_available(), PAGE_SIZE);
    assert_eq!(space().peek_value::<u8>(start), Err(BadAddress(start)));
    assert_eq!(space().peek_value(space().map(exactly(0x1_3000_0000, 1), Usage::Flexible).unwrap()), Ok(0_u8));
}

#[test]
fn protection_splits_a_region_and_joins_it_again() {
    let start = space().map(exactly(0x1_8000_0000, 3), Usage::System).unwrap();
    let count = || space().regions(start..start + 3 * PAGE_SIZE).len();
    space().protect(start + PAGE_SIZE, 1, Protection::READ, None).unwrap();
    assert_eq!((count(), host_rights(start + PAGE_SIZE).as_str()), (3, "r--"));
    assert_eq!(space().prepare(start, 3 * PAGE_SIZE, Access::Write), Err(BadAddress(start + PAGE_SIZE)));
    assert!(!space().resolve_fault(start + PAGE_SIZE, Access::Write));
    space().protect(start + PAGE_SIZE, 1, Protection::READ_WRITE, None).unwrap();
    assert_eq!(count(), 1);
}

#[test]
fn a_write_through_any_alias_is_reported_once() {
    let physical = allocate(2, 200);
    let backing = BackingAddr::from(physical)..BackingAddr::from(physical) + 200 * PAGE_SIZE;
    let written = || {
        let mut runs = Vec::new();
        space().take_written(&backing, |run| runs.push((run.start - backing.start, run.end - run.start)));
        runs
    };
    let first = space().map_direct(exactly(0x1_9000_0000, 200), physical, None).unwrap();
    assert_eq!((written(), written()), (vec![(0, 200 * PAGE_SIZE)], vec![]));

    let late = space().map_direct(exactly(0x1_a000_0000, 200), physical, None).unwrap() + 70 * PAGE_SIZE;
    assert_eq!(host_rights(late), "r--");
    assert!(space().resolve_fault(late + 5, Access::Write));
    assert_eq!([late, first + 70 * PAGE_SIZE, late + PAGE_SIZE].map(host_rights), ["rw-", "rw-", "r--"]);
    space().write(first + 128 * PAGE_SIZE - 1, &[1, 2]).unwrap();
    assert_eq!(written(), [(70 * PAGE_SIZE, PAGE_SIZE), (127 * PAGE_SIZE, 2 * PAGE_SIZE)]);
}

#[test]
fn a_guarded_page_is_filled_before_the_cpu_reads_it() {
    #[derive(Default)]
    struct Gpu(Mutex<Vec<GuestAddr>>);

    impl Observer for Gpu {
        fn touching(&self, pages: Range<BackingAddr>) {
            space().poke(space().aliases(pages)[0].start, &[42]).unwrap();
        }

        fn unmapping(&self, region: &Region) {
            self.0.lock().push(region.start);
        }
    }

    let gpu = Arc::new(Gpu::default());
    space().observe(Some(gpu.clone()));
    let start = space().map(exactly(0x1_b000_0000, 2), Usage::System).unwrap();
    space().guard(&space().region(start).unwrap().backing_range().unwrap()).unwrap();
    assert!(space().resolve_fault(start, Access::Read));
    assert_eq!(Ptr::<u8>::new(start).read(), Ok(42));
    assert_eq!(host_rights(start + PAGE_SIZE), "---");
    space().unmap(start, 2 * PAGE_SIZE).unwrap();
    assert!(gpu.0.lock().contains(&start));
}
