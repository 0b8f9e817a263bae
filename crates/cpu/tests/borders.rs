//! Guest code against the host's real faults and unwinder, with no kernel.

use std::sync::atomic::{AtomicUsize, Ordering};

use setebos_abi::{Export, Frame, GuestAddr, GuestFn, Outcome, PAGE_SIZE, Ptr};
use setebos_cpu::{Code, Context, Extensions, Fault, PatchCounts, Patches, Registers, Supervisor};
use setebos_memory::{AddressSpace, Place, Protection, Request, Usage};

struct NoKernel;

impl Supervisor for NoKernel {
    fn interrupt(&self, _: &mut Registers) {}

    fn system_call(&self, registers: &mut Registers) {
        self.fault(Fault::Trap, registers);
    }

    fn fault(&self, fault: Fault, registers: &mut Registers) {
        self.fault_in_call(fault, registers)
    }

    fn fault_in_call(&self, fault: Fault, registers: &Registers) -> ! {
        panic!("{fault} at {}", registers.rip)
    }

    fn trace(&self, frame: &mut Frame, function: fn(&mut Frame) -> Outcome) -> Outcome {
        function(frame)
    }
}

fn memory() -> &'static AddressSpace {
    AddressSpace::get().unwrap()
}

fn map(pages: u64, usage: Usage) -> GuestAddr {
    let request = Request::new(Place::Anywhere, pages * PAGE_SIZE, "test");
    memory().map(Request { protection: Protection::READ_WRITE | Protection::EXECUTE, ..request }, usage).unwrap()
}

/// Runs a function's code on a guest thread, having patched it.
fn run(code: &[u8], argument: u64) -> u64 {
    setebos_cpu::install(memory(), &NoKernel).unwrap();
    let (address, block, stack) = (map(2, Usage::Module), map(1, Usage::System), map(4, Usage::Stack));
    let function = address..address + code.len() as u64;
    let found = Code { address, bytes: code, functions: std::slice::from_ref(&function), entries: &[] };
    let (patches, mut bytes) = (Patches::find(&found, Extensions::empty(), None), code.to_vec());
    let applied = patches.apply(&mut bytes, address + PAGE_SIZE, &mut PatchCounts::default());
    memory().poke(address, &bytes).and(memory().poke(address + PAGE_SIZE, &applied.code)).unwrap();
    let call = || setebos_cpu::call(GuestFn(address), &[argument]);
    Context::new(block, Ptr::new(block)).run(stack + 4 * PAGE_SIZE, call).unwrap()
}

#[test]
fn a_write_to_a_watched_page_is_seen_and_leaves_the_red_zone_intact() {
    let code: [&[u8]; 6] = [
        b"\xb9\x10\0\0\0",                   // mov ecx, 16
        b"\x48\x89\x8c\xcc\x78\xff\xff\xff", // mov [rsp + 8 * rcx - 136], rcx
        b"\xe2\xf6\xc6\x07\x2a",             // loop back; mov byte ptr [rdi], 42
        b"\x31\xc0\xb1\x10",                 // xor eax, eax; mov cl, 16
        b"\x48\x03\x84\xcc\x78\xff\xff\xff", // add rax, [rsp + 8 * rcx - 136]
        b"\xe2\xf6\xc3",                     // loop back; ret
    ];
    let page = map(1, Usage::System);
    let backing = memory().region(page).unwrap().backing_range().unwrap();
    memory().take_written(&backing, drop);
    assert!(!memory().is_written(&backing));
    assert_eq!(run(&code.concat(), page.0), (1..=16).sum());
    assert_eq!((memory().is_written(&backing), memory().peek_value(page)), (true, Ok(42_u8)));
}

#[test]
fn a_system_function_can_unwind_and_its_backtrace_ends_at_the_guest() {
    static FRAMES: AtomicUsize = AtomicUsize::new(0);
    static UNWINDS: Export = Export::internal("unwinds", |_| {
        let trace = std::backtrace::Backtrace::force_capture().to_string();
        let frames = trace.lines().filter(|line| line.trim_start().starts_with(char::is_numeric));
        FRAMES.store(frames.count(), Ordering::SeqCst);
        Outcome::of(std::panic::catch_unwind(|| std::panic::resume_unwind(Box::new(()))).is_err().into())
    });
    assert_eq!(run(&setebos_cpu::stub(&UNWINDS), 0), 1);
    assert!((2..16).contains(&FRAMES.load(Ordering::SeqCst)), "{FRAMES:?}");
}
