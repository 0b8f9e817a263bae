//! `libSceJson` and `libSceJson2`, whose classes have the same members. Functions are under their mangled names.
//!
//! The title owns a `Value`'s 32 bytes, and the 8 of a `String`, `Array` or `Object`. Those 8 are a handle into the
//! [`store`], and a value holds the same handle in place, so a reference to its string is a pointer into it.

mod containers;
mod store;
mod tree;
mod value;

use parking_lot::Mutex;
use setebos_abi::{BadAddress, GuestAddr, GuestFn, Ptr, SceError, SceResult, Str, export};
use setebos_kernel::Process;
use setebos_kernel::files::{MAX_PATH, OpenFlags};

use self::store::{Handle, Store, Value};
use self::tree::Tree;

const LIBRARY: &str = "libSceJson2";

const INVALID_CHARACTER: SceError = SceError(0x8084_8101);
const INVALID_ARGUMENT: SceError = SceError(0x8084_8120);

/// The longest text that is parsed.
const MAX_TEXT: u64 = 256 << 20;

/// A member function cannot fail, so a bad `this` is the title's fault.
type Member<T = ()> = Result<T, BadAddress>;

/// What a getter calls when its value is of another type, and the argument to pass it.
static NULL_ACCESS: Mutex<(GuestFn, u64)> = Mutex::new((GuestFn(GuestAddr::NULL), 0));

/// Declares members that have nothing to do, since the library takes no memory from the title.
macro_rules! empty_members {
    ($($function:ident $name:literal $($also:literal)*;)*) => {$(
        #[export(name = $name $(, also = $also)*)]
        fn $function() {}
    )*};
}

empty_members! {
    allocator "_ZN3sce4Json12MemAllocatorC2Ev" "_ZN3sce4Json12MemAllocatorD2Ev";
    initializer "_ZN3sce4Json11InitializerC1Ev" "_ZN3sce4Json11InitializerC2Ev"
        "_ZN3sce4Json11InitializerD1Ev" "_ZN3sce4Json11InitializerD2Ev";
    initialize "_ZN3sce4Json11Initializer10initializeEPKNS0_13InitParameterE"
        "_ZN3sce4Json11Initializer10initializeEPKNS0_14InitParameter2E" "_ZN3sce4Json11Initializer9terminateEv";
}

/// The allocator, its argument, the size of a file's buffer, and how to print infinities.
type Parameters = Ptr<[u64; 5]>;

#[export(name = "_ZN3sce4Json14InitParameter2C1Ev", also = "_ZN3sce4Json18InitParameterRtti2C1Ev")]
fn new_parameters(this: Parameters) -> Member {
    this.write([0; 5])
}

#[export(
    name = "_ZN3sce4Json14InitParameter212setAllocatorEPNS0_12MemAllocatorEPv",
    also = "_ZN3sce4Json18InitParameterRtti216setAllocatorRttiEPNS0_14AllocParamRttiEPv"
)]
fn set_allocator(this: Parameters, allocator: u64, argument: u64) -> Member {
    this.cast().write([allocator, argument])
}

#[export(name = "_ZN3sce4Json14InitParameter217setFileBufferSizeEm")]
fn set_file_buffer_size(this: Parameters, size: u64) -> Member {
    this.update(|fields| fields[2] = size)
}

#[export(nid = "WVZBP4IyM+E")]
fn set_special_float_format(this: Parameters, format: u32) -> Member {
    this.update(|fields| fields[3] = format.into())
}

#[export(name = "_ZN3sce4Json11Initializer27setGlobalNullAccessCallbackEPFRKNS0_5ValueENS0_9ValueTypeEPS3_PvES7_")]
fn set_null_access(_this: GuestAddr, callback: GuestFn, argument: u64) {
    *NULL_ACCESS.lock() = (callback, argument);
}

/// The second library's spelling of the same.
#[export(nid = "00oCq0RwSAY")]
fn set_null_access_again(this: GuestAddr, callback: GuestFn, argument: u64) {
    set_null_access(this, callback, argument);
}

/// On failure the value is as it was.
fn parse_into(value: Ptr<Value>, text: &[u8]) -> SceResult {
    value.host(1).map_err(|_| INVALID_ARGUMENT)?;
    let tree = Tree::parse(text).ok_or(INVALID_CHARACTER)?;
    Store::with(|store| store.assign(value, &tree)).map_err(|_| INVALID_ARGUMENT)
}

#[export(name = "_ZN3sce4Json6Parser5parseERNS0_5ValueEPKcm")]
fn parse(value: Ptr<Value>, text: Ptr<u8>, size: u64) -> SceResult {
    parse_into(value, text.bytes(size).ok().filter(|_| size <= MAX_TEXT && !text.is_null()).ok_or(INVALID_ARGUMENT)?)
}

#[export(name = "_ZN3sce4Json6Parser5parseERNS0_5ValueEPKc")]
fn parse_file(process: &Process, value: Ptr<Value>, path: Str) -> SceResult {
    let file = process.files().open_file(path.prefix(MAX_PATH as u64 + 1)?, OpenFlags::empty())?;
    let mut text = vec![0; Some(file.stat()?.size).filter(|&size| size <= MAX_TEXT).ok_or(INVALID_ARGUMENT)? as usize];
    let size = file.read(&mut text, None)?;
    parse_into(value, &text[..size])
}

#[export(name = "_ZN3sce4Json5Value9serializeERNS0_6StringE")]
fn serialize(this: Ptr<Value>, out: Ptr<Handle>) -> Member {
    Store::with(|store| store.replace(out, &Tree::String(store.load(this)?.print())))
}

/// A string is given without its quotes.
#[export(name = "_ZNK3sce4Json5Value8toStringERNS0_6StringE")]
fn to_string(this: Ptr<Value>, out: Ptr<Handle>) -> Member {
    Store::with(|store| match store.load(this)? {
        text @ Tree::String(_) => store.replace(out, &text),
        other => store.replace(out, &Tree::String(other.print())),
    })
}
