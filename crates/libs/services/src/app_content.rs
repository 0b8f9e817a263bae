//! `libSceAppContent`: a title's own parameters, its scratch space, and its add-ons, which
//! `libSceNpEntitlementAccess` lists too.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use parking_lot::Mutex;
use setebos_abi::{GuestAddr, Plain, Ptr, SceError, SceResult, assert_size, export};
use setebos_kernel::Process;
use setebos_kernel::files::{FileKind, Mount};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::services;
use crate::text::{MountPoint, Text};

const LIBRARY: &str = "libSceAppContent";

const PARAMETER: SceError = SceError(0x80d9_0002);
const BUSY: SceError = SceError(0x80d9_0003);
const NOT_MOUNTED: SceError = SceError(0x80d9_0004);
const NO_ENTITLEMENT: SceError = SceError(0x80d9_0007);

const FULL_GAME: i32 = 3;
const INSTALLED: u32 = 4;
const FORMAT_ON_MOUNT: u32 = 1;
const TEMPORARY: &str = "/temp0";
const TEMPORARY_KIB: u64 = 1 << 20;

/// The last part of an add-on's content id.
type Label = Text<17>;

/// Each mounted add-on's label, by its mount point.
static MOUNTED: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct AddOn {
    label: Label,
    padding: [u8; 3],
    status: u32,
}

assert_size!(AddOn, 24);

fn write<T: Plain>(out: Ptr<T>, value: T) -> SceResult {
    crate::write(out, value, PARAMETER)
}

fn text<const N: usize>(text: Ptr<Text<N>>) -> SceResult<String> {
    text.read().map(|text| text.string()).map_err(|_| PARAMETER)
}

/// Each add-on's folder, by its label. A folder is named with the label, or with the whole content id.
fn add_ons() -> BTreeMap<String, PathBuf> {
    let entries = services().add_ons.iter().flat_map(fs::read_dir).flatten().flatten();
    let labelled = |path: PathBuf| Some((path.file_name()?.to_str()?.rsplit('-').next()?.to_owned(), path));
    let folders = entries.map(|entry| entry.path()).filter(|path| path.is_dir());
    folders.filter_map(labelled).filter(|(label, _)| label.len() <= 16).collect()
}

/// Visits everything under a guest's folder, each folder after its contents.
fn walk(process: &Process, folder: &[u8], visit: &mut dyn FnMut(&[u8], bool)) {
    for entry in process.files().list(folder).unwrap_or_default() {
        let (path, is_folder) = ([folder, b"/", &entry.name].concat(), entry.kind == FileKind::Directory);
        if is_folder {
            walk(process, &path, visit);
        }
        visit(&path, is_folder);
    }
}

fn write_free_space(process: &Process, point: Ptr<MountPoint>, kibibytes: u64, out: Ptr<u64>) -> SceResult {
    let (point, files, mut used) = (text(point)?, process.files(), 0);
    files.stat(point.as_bytes()).map_err(|_| NOT_MOUNTED)?;
    walk(process, point.as_bytes(), &mut |path, is_folder| {
        used += if is_folder { 0 } else { files.stat(path).map_or(0, |stat| stat.size) }
    });
    write(out, kibibytes.saturating_sub(used >> 10))
}

/// The boot parameters are all zero.
#[export]
fn sceAppContentInitialize(_options: GuestAddr, boot: Ptr<[u8; 40]>) -> SceResult {
    if boot.is_null() { Ok(()) } else { write(boot, [0; 40]) }
}

#[export]
fn sceAppContentAppParamGetInt(process: &Process, parameter: u32, out: Ptr<i32>) -> SceResult {
    match parameter {
        0 => write(out, FULL_GAME),
        1..=4 => write(out, process.config().param.user_defined[parameter as usize - 1]),
        _ => Err(PARAMETER),
    }
}

/// It is mounted, and empty, when the title starts.
#[export]
fn sceAppContentTemporaryDataMount2(process: &Process, options: u32, out: Ptr<MountPoint>) -> SceResult {
    write(out, MountPoint::new(TEMPORARY))?;
    if options & FORMAT_ON_MOUNT != 0 { sceAppContentTemporaryDataFormat(process, out) } else { Ok(()) }
}

#[export(partial = "the folder stays reachable, since the C library keeps its own files there")]
fn sceAppContentTemporaryDataUnmount(point: Ptr<MountPoint>) -> SceResult {
    if text(point)? == TEMPORARY { Ok(()) } else { Err(NOT_MOUNTED) }
}

#[export]
fn sceAppContentTemporaryDataFormat(process: &Process, point: Ptr<MountPoint>) -> SceResult {
    let (files, mut outcome) = (process.files(), Ok(()));
    if text(point)? != TEMPORARY {
        return Err(NOT_MOUNTED);
    }
    walk(process, TEMPORARY.as_bytes(), &mut |path, is_folder| {
        outcome = outcome.and(if is_folder { files.remove_directory(path) } else { files.unlink(path) });
    });
    outcome.map_err(|_| BUSY)
}

#[export]
fn sceAppContentTemporaryDataGetAvailableSpaceKb(
    process: &Process,
    point: Ptr<MountPoint>,
    out: Ptr<u64>,
) -> SceResult {
    write_free_space(process, point, TEMPORARY_KIB, out)
}

#[export]
fn sceAppContentDownloadDataGetAvailableSpaceKb(process: &Process, point: Ptr<MountPoint>, out: Ptr<u64>) -> SceResult {
    write_free_space(process, point, process.config().param.download_data_size.unwrap_or(0).saturating_mul(1024), out)
}

/// With no array, it counts them.
#[export]
fn sceAppContentGetAddcontInfoList(_service: u32, out: Ptr<AddOn>, room: u32, count: Ptr<u32>) -> SceResult {
    let describe = |label: String| AddOn { label: Label::new(&label), padding: [0; 3], status: INSTALLED };
    list(describe, out, room, count)
}

fn list<T: Plain>(describe: fn(String) -> T, out: Ptr<T>, room: u32, count: Ptr<u32>) -> SceResult {
    let mut all: Vec<_> = add_ons().into_keys().map(describe).collect();
    if !out.is_null() && room > 0 {
        all.truncate(room as usize);
        out.write_slice(&all).map_err(|_| PARAMETER)?;
    }
    write(count, all.len() as u32)
}

#[export]
fn sceAppContentAddcontMount(process: &Process, _service: u32, label: Ptr<Label>, out: Ptr<MountPoint>) -> SceResult {
    write(out, MountPoint::new(""))?;
    let (label, mut mounted) = (text(label)?, MOUNTED.lock());
    let folder = add_ons().get(&label).and_then(|folder| Mount::read_only(folder).ok()).ok_or(NO_ENTITLEMENT)?;
    let point = (0..64).map(|number| format!("/addcont{number}")).find(|point| !mounted.contains_key(point));
    let point = point.filter(|_| mounted.values().all(|other| *other != label)).ok_or(BUSY)?;
    process.files().mount(&point[1..], folder).map_err(|_| BUSY)?;
    mounted.insert(point.clone(), label);
    write(out, MountPoint::new(&point))
}

#[export]
fn sceAppContentAddcontUnmount(process: &Process, point: Ptr<MountPoint>) -> SceResult {
    let (point, mut mounted) = (text(point)?, MOUNTED.lock());
    mounted.get(&point).ok_or(NOT_MOUNTED)?;
    process.files().unmount(&point[1..]).map_err(|_| BUSY)?;
    mounted.remove(&point);
    Ok(())
}

/// An add-on as `libSceNpEntitlementAccess` describes it.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Entitlement {
    label: Label,
    padding: [u8; 3],
    package_type: u32,
    status: u32,
}

assert_size!(Entitlement, 28);

const ENTITLEMENT_PARAMETER: SceError = SceError(0x817d_0002);
const NOT_ENTITLED: SceError = SceError(0x817d_0007);

impl Entitlement {
    fn of(label: String) -> Self {
        /// An add-on that has files.
        const WITH_CONTENT: u32 = 2;
        Self { label: Label::new(&label), padding: [0; 3], package_type: WITH_CONTENT, status: INSTALLED }
    }
}

#[export(library = "libSceNpEntitlementAccess")]
fn sceNpEntitlementAccessInitialize(_options: GuestAddr, boot: Ptr<[u8; 32]>) -> SceResult {
    if boot.is_null() { Ok(()) } else { crate::write(boot, [0; 32], ENTITLEMENT_PARAMETER) }
}

#[export(library = "libSceNpEntitlementAccess")]
fn sceNpEntitlementAccessGetSkuFlag(out: Ptr<i32>) -> SceResult {
    crate::write(out, FULL_GAME, ENTITLEMENT_PARAMETER)
}

/// Lists the add-ons whose folders are there. With no array, it counts them.
#[export(library = "libSceNpEntitlementAccess")]
fn sceNpEntitlementAccessGetAddcontEntitlementInfoList(
    _service: u32,
    out: Ptr<Entitlement>,
    room: u32,
    count: Ptr<u32>,
) -> SceResult {
    list(Entitlement::of, out, room, count).map_err(|_| ENTITLEMENT_PARAMETER)
}

#[export(library = "libSceNpEntitlementAccess")]
fn sceNpEntitlementAccessGetAddcontEntitlementInfo(
    _service: u32,
    label: Ptr<Label>,
    out: Ptr<Entitlement>,
) -> SceResult {
    let (label, _) = add_ons().remove_entry(&text(label).map_err(|_| ENTITLEMENT_PARAMETER)?).ok_or(NOT_ENTITLED)?;
    crate::write(out, Entitlement::of(label), ENTITLEMENT_PARAMETER)
}
