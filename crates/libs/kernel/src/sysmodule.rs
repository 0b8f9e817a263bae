//! libSceSysmodule. Our libraries are always there, so loading one only counts.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use setebos_abi::{GuestAddr, Out, SceError, SceResult, Str, export, word};
use setebos_kernel::{Process, library_state};

const LIBRARY: &str = "libSceSysmodule";

const INVALID: SceError = SceError(0x805a_1000);
const NOT_LOADED: SceError = SceError(0x805a_1001);

word! {
    /// A system module's number. Internal ones have the top bit set.
    struct ModuleId(u32);
}

impl ModuleId {
    /// No list of the console's numbers is public. Those in use all lie below this.
    const LIMIT: u32 = 0x400;

    fn public(id: u16) -> Self {
        Self(id.into())
    }

    fn checked(self) -> SceResult<Self> {
        if (1..Self::LIMIT).contains(&(self.0 & !(1 << 31))) { Ok(self) } else { Err(INVALID) }
    }
}

#[derive(Default)]
struct Loads(Mutex<BTreeMap<ModuleId, u64>>);

library_state!(Loads);

#[export]
fn sceSysmoduleLoadModuleInternal(loads: &Loads, id: ModuleId) -> SceResult {
    *loads.0.lock().entry(id.checked()?).or_default() += 1;
    Ok(())
}

#[export]
fn sceSysmoduleUnloadModuleInternal(loads: &Loads, id: ModuleId) -> SceResult {
    let mut loads = loads.0.lock();
    *loads.get_mut(&id.checked()?).filter(|count| **count != 0).ok_or(NOT_LOADED)? -= 1;
    Ok(())
}

#[export]
fn sceSysmoduleIsLoadedInternal(loads: &Loads, id: ModuleId) -> SceResult {
    loads.0.lock().get(&id.checked()?).filter(|count| **count != 0).map(drop).ok_or(NOT_LOADED)
}

#[export]
fn sceSysmoduleLoadModule(loads: &Loads, id: u16) -> SceResult {
    sceSysmoduleLoadModuleInternal(loads, ModuleId::public(id))
}

#[export]
fn sceSysmoduleUnloadModule(loads: &Loads, id: u16) -> SceResult {
    sceSysmoduleUnloadModuleInternal(loads, ModuleId::public(id))
}

#[export]
fn sceSysmoduleIsLoaded(loads: &Loads, id: u16) -> SceResult {
    sceSysmoduleIsLoadedInternal(loads, ModuleId::public(id))
}

#[export]
fn sceSysmoduleLoadModuleInternalWithArg(
    loads: &Loads,
    id: ModuleId,
    _size: u64,
    _arguments: GuestAddr,
    _flags: u64,
    result: Out<i32>,
) -> SceResult {
    sceSysmoduleLoadModuleInternal(loads, id)?;
    Ok(result.write_optional(0)?)
}

/// Starts the title's own copy if it ships one. Otherwise the name must be one of our libraries.
#[export]
fn sceSysmoduleLoadModuleByNameInternal(process: &Process, name: Str) -> SceResult {
    let (name, linker) = (name.name(255)?, process.linker());
    let load =
        |path| linker.load_library(&path).inspect_err(|error| process.warn(&format!("unusable {path}"), error)).ok();
    match linker.find_library(&name).and_then(load) {
        Some(module) => drop(linker.open(&module, (0, GuestAddr::NULL))),
        None if setebos_abi::EXPORTS.iter().any(|export| export.library == name) => {}
        None => return Err(INVALID),
    }
    Ok(())
}
