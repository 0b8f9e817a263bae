//! Mounting slots, and committing them.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use setebos_abi::{Ptr, SceResult, assert_size, export, word};
use setebos_kernel::Process;
use setebos_kernel::files::Mount;
use setebos_saves::{Description, Lease, Slot, SlotId, Transaction, Version};
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes};

use super::types::*;
use super::{Finished, LIBRARY, Target, announce, own_title};
use crate::text::MountPoint;
use crate::user_service::UserId;

const READ_ONLY: u32 = 1;
const READ_WRITE: u32 = 2;
/// Fails if the slot exists.
const CREATE: u32 = 4;
const CREATE_IF_MISSING: u32 = 32;

const UNMOUNT_WITH_BACKUP: u32 = 1 << 16;
const COMMIT_WITH_BACKUP: u32 = 1;

word! {
    /// Names a group of mounts that are committed together.
    struct Resource(i32);
}

/// By the number in the mount point.
static MOUNTS: Mutex<[Option<Mounted>; 16]> = Mutex::new([const { None }; 16]);
static RESOURCES: Mutex<BTreeSet<Resource>> = Mutex::new(BTreeSet::new());

struct Mounted {
    id: SlotId,
    resource: Resource,
    access: Access,
    spoiled: Arc<AtomicBool>,
}

impl Mounted {
    /// Titles seldom check their writes, so a slot that the disk has refused a part of is never committed.
    fn check_whole(&self) -> SceResult {
        if !self.spoiled.load(Ordering::SeqCst) {
            return Ok(());
        }
        tracing::warn!("a save was not kept, because the disk is full; the one before it is as it was");
        Err(NO_SPACE)
    }
}

pub enum Access {
    Reading { version: Version, _lease: Lease },
    Writing(Transaction),
}

impl Access {
    pub fn description(&self) -> &Description {
        match self {
            Self::Reading { version, .. } => &version.description,
            Self::Writing(transaction) => &transaction.description,
        }
    }

    pub fn icon(&self) -> PathBuf {
        match self {
            Self::Reading { version, .. } => version.icon(),
            Self::Writing(transaction) => transaction.icon(),
        }
    }

    pub fn writing(&mut self) -> SceResult<&mut Transaction> {
        match self {
            Self::Reading { .. } => Err(BAD_MOUNTED),
            Self::Writing(transaction) => Ok(transaction),
        }
    }
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Request1 {
    target: Target,
    fingerprint: u64,
    blocks: u64,
    mode: u32,
    padding: u32,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Request2 {
    user: UserId,
    padding: u32,
    name: Ptr<DirName>,
    blocks: u64,
    mode: u32,
    reserved: u32,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Request3 {
    user: UserId,
    padding: u32,
    name: Ptr<DirName>,
    blocks: u64,
    system_blocks: u64,
    mode: u32,
    more_padding: u32,
    resource: Resource,
    reserved: u32,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Outcome {
    point: MountPoint,
    missing_blocks: u64,
    unused: u32,
    was_created: u32,
    reserved: [u8; 32],
}

assert_size!(Outcome, 64);

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Step {
    resource: Resource,
    mode: u32,
}

fn name(number: usize) -> String {
    format!("savedata{number}")
}

fn number(point: Ptr<MountPoint>) -> SceResult<usize> {
    read(point)?.string().strip_prefix("/savedata").and_then(|number| number.parse().ok()).ok_or(NOT_MOUNTED)
}

fn with_mounted<T>(point: Ptr<MountPoint>, work: impl FnOnce(&mut Mounted) -> SceResult<T>) -> SceResult<T> {
    work(MOUNTS.lock().get_mut(number(point)?).and_then(Option::as_mut).ok_or(NOT_MOUNTED)?)
}

pub fn with<T>(point: Ptr<MountPoint>, work: impl FnOnce(&mut Access) -> SceResult<T>) -> SceResult<T> {
    with_mounted(point, |mounted| work(&mut mounted.access))
}

pub fn is_any_mounted() -> bool {
    MOUNTS.lock().iter().any(Option::is_some)
}

fn mount(process: &Process, slot: Slot, blocks: u64, mode: u32, resource: Resource, out: Ptr<Outcome>) -> SceResult {
    write(out, Outcome::new_zeroed())?;
    if mode & (READ_ONLY | READ_WRITE | CREATE | CREATE_IF_MISSING) == 0 {
        return Err(PARAMETER);
    }
    let writes = mode & READ_ONLY == 0 || mode & READ_WRITE != 0;
    if writes && slot.id.title != own_title() {
        return Err(NO_PERMISSION);
    }
    let mut mounts = MOUNTS.lock();
    if mounts.iter().flatten().any(|mounted| mounted.id == slot.id) {
        return Err(BUSY);
    }
    let number = mounts.iter().position(Option::is_none).ok_or(MOUNT_FULL)?;
    let lease = slot.lease().map_err(failure)?;
    let current = slot.current().map_err(failure)?;
    let was_created = current.is_none();
    let (folder, access) = match current {
        Some(_) if mode & CREATE != 0 => return Err(EXISTS),
        None if !writes || mode & (CREATE | CREATE_IF_MISSING) == 0 => return Err(NOT_FOUND),
        Some(version) if !writes => (version.files(), Access::Reading { version, _lease: lease }),
        _ => {
            let mut transaction = lease.begin().map_err(failure)?;
            if was_created {
                transaction.description.blocks = blocks;
            }
            (transaction.files(), Access::Writing(transaction))
        }
    };
    // The commit syncs everything, so the title's own syncs would be wasted.
    let files = if writes { Mount::scratch(&folder) } else { Mount::writable(&folder).map(Mount::frozen) };
    let files = files.map_err(io_failure(&folder))?;
    let spoiled = files.spoiled();
    process.files().mount(&name(number), files).map_err(|_| INTERNAL)?;
    mounts[number] = Some(Mounted { id: slot.id, resource, access, spoiled });
    let point = MountPoint::new(&format!("/{}", name(number)));
    write(out, Outcome { point, was_created: was_created.into(), ..Outcome::new_zeroed() })
}

#[export]
fn sceSaveDataMount(process: &Process, request: Ptr<Request1>, out: Ptr<Outcome>) -> SceResult {
    let Request1 { target, blocks, mode, .. } = read(request)?;
    mount(process, target.slot()?, blocks, mode, Resource(0), out)
}

#[export]
fn sceSaveDataMount2(process: &Process, request: Ptr<Request2>, out: Ptr<Outcome>) -> SceResult {
    let Request2 { user, name, blocks, mode, .. } = read(request)?;
    mount(process, super::slot(user, Ptr::NULL, read(name)?.bytes())?, blocks, mode, Resource(0), out)
}

#[export]
fn sceSaveDataMount3(process: &Process, request: Ptr<Request3>, out: Ptr<Outcome>) -> SceResult {
    let Request3 { user, name, blocks, mode, resource, .. } = read(request)?;
    mount(process, super::slot(user, Ptr::NULL, read(name)?.bytes())?, blocks, mode, resource, out)
}

/// Reads another title's save, as a sequel does.
#[export(also = "sceSaveDataTransferringMountPs4")]
fn sceSaveDataTransferringMount(process: &Process, target: Ptr<Target>, out: Ptr<Outcome>) -> SceResult {
    mount(process, read(target)?.slot()?, 0, READ_ONLY, Resource(0), out)
}

/// Commits, unless a file is still open.
#[export]
fn sceSaveDataUmount2(process: &Process, mode: u32, point: Ptr<MountPoint>) -> SceResult {
    let (number, mut mounts) = (number(point)?, MOUNTS.lock());
    let place = mounts.get_mut(number).filter(|place| place.is_some()).ok_or(NOT_MOUNTED)?;
    process.files().unmount(&name(number)).map_err(|_| BUSY)?;
    let mounted = place.take().ok_or(NOT_MOUNTED)?;
    mounted.check_whole()?;
    let Mounted { id, access, .. } = mounted;
    if let Access::Writing(transaction) = access {
        transaction.finish().map_err(failure)?;
    }
    if mode & UNMOUNT_WITH_BACKUP != 0 {
        announce(Finished::UnmountBackup, &id, Ok(()));
    }
    Ok(())
}

#[export]
fn sceSaveDataUmount(process: &Process, point: Ptr<MountPoint>) -> SceResult {
    sceSaveDataUmount2(process, 0, point)
}

#[export]
fn sceSaveDataUmountWithBackup(process: &Process, point: Ptr<MountPoint>) -> SceResult {
    sceSaveDataUmount2(process, UNMOUNT_WITH_BACKUP, point)
}

#[export]
fn sceSaveDataGetMountInfo(point: Ptr<MountPoint>, out: Ptr<Space>) -> SceResult {
    with(point, |access| {
        let Description { blocks, bytes, .. } = *access.description();
        let bytes = access.writing().map_or(Ok(bytes), |transaction| transaction.bytes()).map_err(failure)?;
        write(out, Space::new(blocks, bytes))
    })
}

#[export]
fn sceSaveDataCreateTransactionResource(_size: u32) -> Resource {
    let mut resources = RESOURCES.lock();
    let resource = Resource(resources.last().map_or(1, |last| last.0.wrapping_add(1)));
    resources.insert(resource);
    resource
}

#[export]
fn sceSaveDataDeleteTransactionResource(resource: Resource) -> SceResult {
    if RESOURCES.lock().remove(&resource) { Ok(()) } else { Err(PARAMETER) }
}

/// Every mount is a transaction already, so this only says which commit it belongs to.
#[export]
fn sceSaveDataPrepare(point: Ptr<MountPoint>, step: Ptr<Step>) -> SceResult {
    with_mounted(point, |mounted| read(step).map(|step| mounted.resource = step.resource))
}

/// Each slot is committed whole, but one after the other.
#[export]
fn sceSaveDataCommit(step: Ptr<Step>) -> SceResult {
    let step = read(step)?;
    for mounted in MOUNTS.lock().iter_mut().flatten().filter(|mounted| mounted.resource == step.resource) {
        mounted.check_whole()?;
        if let Access::Writing(transaction) = &mut mounted.access {
            transaction.commit().map_err(failure)?;
        }
        if step.mode & COMMIT_WITH_BACKUP != 0 {
            announce(Finished::CommitBackup, &mounted.id, Ok(()));
        }
    }
    Ok(())
}
