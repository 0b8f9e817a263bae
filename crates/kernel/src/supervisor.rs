//! What the kernel does when guest code faults, is interrupted or makes a raw system call.

use setebos_abi::{Ambient, Body, Errno, Frame, Nid, Outcome};
use setebos_cpu::{Fault, Gpr, Registers, Supervisor};

use crate::signal::Signal;
use crate::{Process, Thread};

/// FreeBSD's system calls that one of our functions takes the same arguments as.
#[rustfmt::skip]
const SYSTEM_CALLS: &[(u64, &str)] = &[
    (1, "_exit"), (3, "read"), (4, "write"), (5, "open"), (6, "close"), (10, "unlink"), (12, "chdir"), (15, "chmod"),
    (20, "getpid"), (33, "access"), (36, "sync"), (37, "kill"), (41, "dup"), (54, "ioctl"), (65, "msync"),
    (73, "munmap"), (74, "mprotect"), (75, "madvise"), (90, "dup2"), (92, "fcntl"), (93, "select"), (95, "fsync"),
    (116, "gettimeofday"), (120, "readv"), (121, "writev"), (128, "rename"), (131, "flock"), (136, "mkdir"),
    (137, "rmdir"), (188, "stat"), (189, "fstat"), (196, "getdirentries"), (202, "sysctl"), (209, "poll"),
    (232, "clock_gettime"), (234, "clock_getres"), (240, "nanosleep"), (272, "getdents"), (289, "preadv"),
    (290, "pwritev"), (331, "sched_yield"), (340, "sigprocmask"), (416, "sigaction"), (475, "pread"), (476, "pwrite"),
    (477, "mmap"), (478, "lseek"), (479, "truncate"), (480, "ftruncate"),
];

impl Supervisor for Process {
    fn interrupt(&self, registers: &mut Registers) {
        Thread::get().take_interruptions(registers);
        self.debugger().interrupted(registers);
    }

    fn system_call(&self, registers: &mut Registers) {
        let number = registers[Gpr::Rax];
        let name = SYSTEM_CALLS.iter().find(|(known, _)| *known == number).map(|(_, name)| name);
        let export = name.and_then(|name| self.linker().system().find(Nid::of(name), None));
        let result = match export.map(|export| (export, export.body)) {
            Some((export, Body::Function(function))) => {
                let integers = [Gpr::Rdi, Gpr::Rsi, Gpr::Rdx, Gpr::R10, Gpr::R8, Gpr::R9].map(|gpr| registers[gpr]);
                let mut frame = Frame { integers, rsp: registers.rsp(), ..Frame::new(export) };
                let outcome = self.trace(&mut frame, function);
                outcome.errno().map_or(Ok(outcome.value), Err)
            }
            _ => {
                self.warn(&format!("system call {number}"), "it is not implemented");
                Err(Errno::ENOSYS)
            }
        };
        registers[Gpr::Rax] = result.unwrap_or_else(|errno| errno.0 as u64);
        registers.flags = registers.flags & !Registers::CARRY | u64::from(result.is_err());
    }

    fn fault(&self, fault: Fault, registers: &mut Registers) {
        if !self.debugger().takes(fault, registers) && !Thread::get().take_fault(fault, registers) {
            let shortcut = self.linker().system().function_at(registers.rip);
            let reason = shortcut.map_or(fault.to_string(), |export| format!("{fault} in {}", export.name));
            self.fail(Signal::of(fault), &reason, Some(registers))
        }
    }

    fn fault_in_call(&self, fault: Fault, registers: &Registers) -> ! {
        let unfinished = Thread::get().context().history().into_iter().rfind(|call| call.result.is_none());
        let reason = unfinished.map_or(fault.to_string(), |call| format!("{fault} in {}", call.export.name));
        self.fail(Signal::of(fault), &reason, Some(registers))
    }

    fn trace(&self, frame: &mut Frame, function: fn(&mut Frame) -> Outcome) -> Outcome {
        self.config().tracing.run(self, frame, function)
    }
}
