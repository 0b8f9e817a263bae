//! The environment. It starts empty: nothing of the host's shows through.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use setebos_abi::{Errno, Str, export};

use crate::error::{CResult, Checked};
use crate::{LIBRARY, heap};

/// A value is never freed, since the guest may still hold it.
static VARIABLES: Mutex<BTreeMap<Vec<u8>, Str>> = Mutex::new(BTreeMap::new());

fn checked_name<'a>(name: Str) -> CResult<&'a [u8]> {
    let name = if name.is_null() { &[] } else { name.bytes()? };
    if name.is_empty() || name.contains(&b'=') { Err(Errno::EINVAL.into()) } else { Ok(name) }
}

#[export]
fn getenv(name: Str) -> Checked<Str> {
    let name = name.bytes()?;
    Ok(VARIABLES.lock().get(name).copied().unwrap_or_default())
}

#[export]
fn setenv(name: Str, value: Str, overwrite: i32) -> CResult {
    let (name, value) = (checked_name(name)?, value.bytes()?);
    let mut variables = VARIABLES.lock();
    if overwrite != 0 || !variables.contains_key(name) {
        variables.insert(name.to_vec(), heap::text(value)?);
    }
    Ok(())
}

#[export]
fn putenv(assignment: Str) -> CResult {
    let text = assignment.bytes()?;
    let length = text.iter().position(|&byte| byte == b'=').filter(|&length| length > 0).ok_or(Errno::EINVAL)?;
    VARIABLES.lock().insert(text[..length].to_vec(), Str(assignment.0.at(length as u64 + 1)));
    Ok(())
}

#[export]
fn unsetenv(name: Str) -> CResult {
    let name = checked_name(name)?;
    VARIABLES.lock().remove(name);
    Ok(())
}

/// A console has no shell, and `system(NULL)` says so.
#[export]
fn system(command: Str) -> CResult {
    if command.is_null() { Ok(()) } else { Err(Errno::ENOSYS.into()) }
}
