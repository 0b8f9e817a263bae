//! A mounted slot's description and icon.

use std::ops::Range;
use std::{fs, io};

use setebos_abi::{Ptr, SceResult, Str, export};
use setebos_kernel::Process;
use zerocopy::IntoBytes;

use super::types::*;
use super::{LIBRARY, mount};
use crate::text::MountPoint;

/// Where each kind of parameter lies in [`Param`]: all of it, the three texts, the title's number and the time.
const FIELDS: [Range<usize>; 6] = [0..size_of::<Param>(), 0..128, 128..256, 256..1280, 1280..1284, 1288..1296];
const TEXTS: Range<u32> = 1..4;

fn field(kind: u32, size: u64) -> SceResult<Range<usize>> {
    let fits = |field: &&Range<usize>| size >= if TEXTS.contains(&kind) { 1 } else { field.len() as u64 };
    FIELDS.get(kind as usize).filter(fits).cloned().ok_or(PARAMETER)
}

#[export]
fn sceSaveDataGetParam(point: Ptr<MountPoint>, kind: u32, out: Ptr<u8>, size: u64, written: Ptr<u64>) -> SceResult {
    let param = mount::with(point, |access| Ok(Param::of(access.description())))?;
    let mut bytes = param.as_bytes()[field(kind, size)?].to_vec();
    if TEXTS.contains(&kind) {
        bytes.truncate(bytes.iter().take(size as usize - 1).take_while(|&&byte| byte != 0).count());
        bytes.push(0);
    }
    out.write_slice(&bytes).map_err(|_| PARAMETER)?;
    write_optional(written, bytes.len() as u64)
}

#[export]
fn sceSaveDataSetParam(point: Ptr<MountPoint>, kind: u32, value: Ptr<u8>, size: u64) -> SceResult {
    let field = field(kind, size)?;
    let size = size.min(field.len() as u64);
    let bytes =
        if TEXTS.contains(&kind) { Str(value).prefix(size) } else { value.bytes(size) }.map_err(|_| PARAMETER)?;
    mount::with(point, |access| {
        let description = &mut access.writing()?.description;
        let mut param = Param::of(description);
        let field = &mut param.as_mut_bytes()[field];
        field.fill(0);
        field[..bytes.len()].copy_from_slice(bytes);
        param.apply(description);
        Ok(())
    })
}

fn save_icon(point: Ptr<MountPoint>, bytes: &[u8]) -> SceResult {
    mount::with(point, |access| {
        let path = access.writing()?.icon();
        fs::write(&path, bytes).map_err(io_failure(&path))
    })
}

#[export]
fn sceSaveDataSaveIcon(point: Ptr<MountPoint>, icon: Ptr<Icon>) -> SceResult {
    save_icon(point, &read(icon)?.bytes()?)
}

#[export]
fn sceSaveDataSaveIconByPath(process: &Process, point: Ptr<MountPoint>, path: Str) -> SceResult {
    let path = process.files().host_path(path.bytes().map_err(|_| PARAMETER)?).map_err(|_| FILE_NOT_FOUND)?;
    if fs::metadata(&path).map_err(|_| FILE_NOT_FOUND)?.len() > MAX_ICON_SIZE {
        return Err(PARAMETER);
    }
    save_icon(point, &fs::read(path).map_err(|_| FILE_NOT_FOUND)?)
}

#[export]
fn sceSaveDataLoadIcon(point: Ptr<MountPoint>, out: Ptr<Icon>) -> SceResult {
    let path = mount::with(point, |access| Ok(access.icon()))?;
    match fs::read(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Err(FILE_NOT_FOUND),
        bytes => Icon::fill(out, &bytes.map_err(io_failure(&path))?),
    }
}
