//! The title's threads, registers and memory, as GDB asks for them.

use std::collections::BTreeSet;

use gdbstub::common::{Signal, Tid};
use gdbstub::target::ext::base::BaseOps;
use gdbstub::target::ext::base::multithread::*;
use gdbstub::target::ext::breakpoints::{Breakpoints, BreakpointsOps, SwBreakpoint, SwBreakpointOps};
use gdbstub::target::ext::libraries::LibrariesSvr4Ops;
use gdbstub::target::ext::monitor_cmd::MonitorCmdOps;
use gdbstub::target::ext::section_offsets::SectionOffsetsOps;
use gdbstub::target::ext::thread_extra_info::{ThreadExtraInfo, ThreadExtraInfoOps};
use gdbstub::target::{Target, TargetError, TargetResult};
use gdbstub_arch::x86::X86_64_SSE;
use gdbstub_arch::x86::reg::X86_64CoreRegs;
use setebos_abi::GuestAddr;
use setebos_cpu::{Gpr, Registers};
use setebos_kernel::thread::ThreadId;
use setebos_kernel::{Process, Resumption};

/// The order in which GDB numbers the registers.
const ORDER: [Gpr; 16] = {
    use Gpr::*;
    [Rax, Rbx, Rcx, Rdx, Rsi, Rdi, Rbp, Rsp, R8, R9, R10, R11, R12, R13, R14, R15]
};

pub struct Guest {
    pub process: &'static Process,
    /// The threads that the coming resumption names.
    named: BTreeSet<ThreadId>,
    stepping: BTreeSet<ThreadId>,
    only_named: bool,
}

pub fn tid(thread: ThreadId) -> Tid {
    Tid::new(thread.0 as usize).unwrap_or(Tid::MIN)
}

fn thread(tid: Tid) -> ThreadId {
    ThreadId(tid.get() as u32)
}

impl Guest {
    pub fn new(process: &'static Process) -> Self {
        Self { process, named: BTreeSet::new(), stepping: BTreeSet::new(), only_named: false }
    }
}

/// Says that the target has these parts of the protocol.
macro_rules! supports {
    ($($method:ident: $operations:ident,)*) => {$(
        fn $method(&mut self) -> Option<$operations<'_, Self>> {
            Some(self)
        }
    )*};
}

impl Target for Guest {
    type Arch = X86_64_SSE;
    type Error = &'static str;

    fn base_ops(&mut self) -> BaseOps<'_, Self::Arch, Self::Error> {
        BaseOps::MultiThread(self)
    }

    supports! {
        support_breakpoints: BreakpointsOps,
        support_libraries_svr4: LibrariesSvr4Ops,
        support_monitor_cmd: MonitorCmdOps,
        support_section_offsets: SectionOffsetsOps,
    }
}

impl MultiThreadBase for Guest {
    /// A thread that the host is blocking shows zeros.
    fn read_registers(&mut self, shown: &mut X86_64CoreRegs, tid: Tid) -> TargetResult<(), Self> {
        let registers = self.process.debugger().registers(thread(tid)).unwrap_or_default();
        (shown.regs, shown.rip) = (ORDER.map(|gpr| registers[gpr]), registers.rip.0);
        (shown.eflags, shown.xmm) = (registers.flags as u32, registers.xmm);
        Ok(())
    }

    fn write_registers(&mut self, given: &X86_64CoreRegs, tid: Tid) -> TargetResult<(), Self> {
        let mut registers =
            Registers { gpr: [0; 16], rip: GuestAddr(given.rip), flags: given.eflags.into(), xmm: given.xmm };
        ORDER.into_iter().zip(given.regs).for_each(|(gpr, value)| registers[gpr] = value);
        self.process.debugger().set_registers(thread(tid), registers).then_some(()).ok_or(TargetError::NonFatal)
    }

    fn read_addrs(&mut self, start: u64, bytes: &mut [u8], _: Tid) -> TargetResult<usize, Self> {
        match self.process.memory().read(GuestAddr(start), bytes) {
            Ok(()) => Ok(bytes.len()),
            Err(_) => Err(TargetError::NonFatal),
        }
    }

    fn write_addrs(&mut self, start: u64, bytes: &[u8], _: Tid) -> TargetResult<(), Self> {
        self.process.memory().write(GuestAddr(start), bytes).map_err(|_| TargetError::NonFatal)
    }

    fn list_active_threads(&mut self, list: &mut dyn FnMut(Tid)) -> Result<(), Self::Error> {
        self.process.threads().running().iter().for_each(|thread| list(tid(thread.id())));
        Ok(())
    }

    supports! {
        support_resume: MultiThreadResumeOps,
        support_thread_extra_info: ThreadExtraInfoOps,
    }
}

impl ThreadExtraInfo for Guest {
    fn thread_extra_info(&self, tid: Tid, buffer: &mut [u8]) -> Result<usize, Self::Error> {
        let describe = |thread: &setebos_kernel::Thread| {
            let call = thread.context().history().into_iter().rfind(|call| call.result.is_none());
            format!("{:?}", thread.name()) + &call.map(|it| format!(" in {}", it.export.name)).unwrap_or_default()
        };
        let text = self.process.threads().with_id(thread(tid)).map(|it| describe(&it)).unwrap_or_default();
        Ok(super::modules::copy_part(&text, 0, buffer))
    }
}

/// The only signals that GDB is told of end the title, so none is passed back to it.
impl MultiThreadResume for Guest {
    fn resume(&mut self) -> Result<(), Self::Error> {
        let only = self.only_named.then(|| self.named.clone());
        self.process.debugger().resume(Resumption { only, stepping: self.stepping.clone() });
        Ok(())
    }

    fn clear_resume_actions(&mut self) -> Result<(), Self::Error> {
        *self = Self::new(self.process);
        Ok(())
    }

    fn set_resume_action_continue(&mut self, tid: Tid, _: Option<Signal>) -> Result<(), Self::Error> {
        self.named.insert(thread(tid));
        Ok(())
    }

    supports! {
        support_single_step: MultiThreadSingleStepOps,
        support_scheduler_locking: MultiThreadSchedulerLockingOps,
    }
}

impl MultiThreadSingleStep for Guest {
    fn set_resume_action_step(&mut self, tid: Tid, signal: Option<Signal>) -> Result<(), Self::Error> {
        self.stepping.insert(thread(tid));
        self.set_resume_action_continue(tid, signal)
    }
}

impl MultiThreadSchedulerLocking for Guest {
    fn set_resume_action_scheduler_lock(&mut self) -> Result<(), Self::Error> {
        self.only_named = true;
        Ok(())
    }
}

impl Breakpoints for Guest {
    supports! {
        support_sw_breakpoint: SwBreakpointOps,
    }
}

impl SwBreakpoint for Guest {
    fn add_sw_breakpoint(&mut self, address: u64, _: usize) -> TargetResult<bool, Self> {
        Ok(self.process.debugger().add_breakpoint(GuestAddr(address)).is_ok())
    }

    fn remove_sw_breakpoint(&mut self, address: u64, _: usize) -> TargetResult<bool, Self> {
        Ok(self.process.debugger().remove_breakpoint(GuestAddr(address)))
    }
}
