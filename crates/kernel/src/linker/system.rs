//! Our own libraries, as the linker sees them.

use std::ops::Range;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use setebos_abi::{
    Ambient, Body, Class, Dialect, EXPORTS, Errno, Export, Failure, Frame, GuestAddr, GuestFn, KernelResult, Kind, Nid,
    Outcome, Parameter,
};
use setebos_cpu::STUB_SIZE;
use setebos_memory::{AddressSpace, Place, Protection, Request, Usage};
use smallvec::SmallVec;

use super::{Linker, Shortcut};
use crate::Process;

const STUB_CHUNK: u64 = 256 << 10;
/// The room given to an object that nobody provides.
const UNKNOWN_OBJECT: u64 = 1024;

/// The table of system functions and objects, and their addresses in guest memory.
pub struct SystemExports {
    memory: &'static AddressSpace,
    by_nid: FxHashMap<Nid, SmallVec<[&'static Export; 1]>>,
    /// By the address of the `Export`.
    addresses: Mutex<FxHashMap<usize, GuestAddr>>,
    stubs: Mutex<Stubs>,
}

#[derive(Default)]
struct Stubs {
    unused: Range<GuestAddr>,
    made: FxHashMap<GuestAddr, &'static Export>,
}

static DO_NOTHING: Export = Export::internal("(exit callback)", |_| Outcome::of(0));

impl SystemExports {
    pub(super) fn new(memory: &'static AddressSpace) -> Self {
        let mut by_nid = FxHashMap::<_, SmallVec<_>>::default();
        EXPORTS.iter().for_each(|export| by_nid.entry(export.nid()).or_default().push(export));
        Self { memory, by_nid, addresses: Mutex::default(), stubs: Mutex::default() }
    }

    /// The export with a NID: that of `library` if it has one, and otherwise any. Titles ask for the same function
    /// under several libraries' names.
    pub fn find(&self, nid: Nid, library: Option<&str>) -> Option<&'static Export> {
        let all = self.by_nid.get(&nid)?;
        all.iter().find(|export| Some(export.library) == library).or(all.first()).copied()
    }

    /// Where the guest finds an export. It is made on first use.
    pub fn address(&self, export: &'static Export) -> KernelResult<GuestAddr> {
        let key = std::ptr::from_ref(export).addr();
        if let Some(&known) = self.addresses.lock().get(&key) {
            return Ok(known);
        }
        // Making an object may ask for other exports, so the table is not locked meanwhile.
        let made = match export.body {
            Body::Function(_) => self.stub(export)?,
            Body::Object(make) => make()?,
        };
        Ok(*self.addresses.lock().entry(key).or_insert(made))
    }

    /// The function whose stub is at `address`.
    pub fn function_at(&self, address: GuestAddr) -> Option<&'static Export> {
        self.stubs.lock().made.get(&address.align_down(STUB_SIZE as u64)).copied()
    }

    fn stub(&self, export: &'static Export) -> KernelResult<GuestAddr> {
        let shortcut = if Process::get().config().tracing.is_on() { &[] } else { Shortcut::code_for(export.name) };
        let code = [shortcut, &setebos_cpu::stub(export)].concat();
        let size = code.len().next_multiple_of(STUB_SIZE) as u64;
        let mut stubs = self.stubs.lock();
        if stubs.unused.end - stubs.unused.start < size {
            let request = Request::new(Place::Library, STUB_CHUNK, "system libraries");
            let chunk = self.memory.map(Request { protection: Protection::EXECUTE, ..request }, Usage::System)?;
            stubs.unused = chunk..chunk + STUB_CHUNK;
        }
        let address = stubs.unused.start;
        self.memory.poke(address, &code)?;
        stubs.unused.start += size;
        stubs.made.extend((0..size).step_by(STUB_SIZE).map(|offset| (address + offset, export)));
        Ok(address)
    }

    /// A function that stands for one that nobody provides. It warns, and fails.
    pub(super) fn unknown_function(&self, nid: Nid, library: Option<&str>) -> KernelResult<GuestAddr> {
        const ARGUMENT: Parameter = Parameter { name: "", class: Class::Integer(8) };
        let library = library.unwrap_or("no library").escape_debug().to_string();
        self.stub(Box::leak(Box::new(Export {
            name: format!("{nid} ({library})").leak(),
            given_nid: Some(nid),
            library: library.leak(),
            kind: Kind::Partial("nobody provides it"),
            parameters: &[ARGUMENT; 4],
            returns_float: false,
            body: Body::Function(call_unknown),
        })))
    }

    /// Zeroed bytes that stand for an object that nobody provides.
    pub(super) fn unknown_object(&self, nid: Nid, library: Option<&str>) -> KernelResult<GuestAddr> {
        let name = format!("unknown object {nid} ({})", library.unwrap_or("no library").escape_debug());
        Process::get().warn(&name, "nobody provides it, so it is all zeros");
        Process::get().heap().allocate(UNKNOWN_OBJECT)
    }
}

fn call_unknown(frame: &mut Frame) -> Outcome {
    let name = format!("unknown function {}", frame.export.name);
    Process::get().warn(&name, "nobody provides it, so it fails with \"not implemented\"");
    Errno::ENOSYS.report(Dialect::Sce, 0)
}

impl Linker {
    /// A guest function that returns at once.
    pub(crate) fn do_nothing(&self) -> GuestFn {
        GuestFn(self.system.address(&DO_NOTHING).unwrap_or_default())
    }
}
