//! How threads start and end.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use parking_lot::Mutex;
use setebos_abi::{Ambient, Errno, KernelResult};
use setebos_cpu::{Context, FloatControl};

use super::{Attributes, Stack, Thread, ThreadBlock, Threads};
use crate::signal::ThreadSignals;
use crate::{Ending, Monitor, Process, Wait, os};

/// A guest thread's own host stack holds only a few frames. Its system calls run on pooled stacks.
const HOST_STACK: usize = 512 << 10;

#[derive(Default)]
pub(super) struct Life {
    pub result: Option<u64>,
    joined: bool,
    reaped: bool,
}

/// A thread that has its stack and its handle, but is not running yet.
#[must_use]
pub struct Prepared(Arc<Thread>);

impl Threads {
    /// Makes a thread. Without a `stack`, it gets the one that its attributes describe.
    pub fn prepare(&self, attributes: Attributes, name: &str, stack: Option<Stack>) -> KernelResult<Prepared> {
        let (process, id) = (Process::get(), self.next_id());
        let memory = process.memory();
        let stack = stack.map_or_else(|| Stack::for_thread(memory, &attributes), Ok)?;
        let (room, align) = process.linker().tls_room();
        let block = ThreadBlock::map(memory, id, room, align).map_err(|_| {
            stack.unmap(memory);
            Errno::EAGAIN
        })?;
        let (stack_address, stack_size) = (stack.range.start, stack.range.end - stack.range.start);
        let thread = Arc::new(Thread {
            context: Context::new(block.pointer, block.errno()),
            id,
            block,
            stack,
            name: Mutex::new(name.to_owned()),
            attributes: Mutex::new(Attributes { stack_address, stack_size, ..attributes }),
            life: Monitor::default(),
            host: OnceLock::new(),
            specifics: Default::default(),
            cancellation: Default::default(),
            signals: ThreadSignals::inherited(),
            read_locks: 0.into(),
            fiber: 0.into(),
            background: false.into(),
            waiting: Mutex::new(None),
            waits: 0.into(),
        });
        let mut table = self.table.write();
        table.tls.iter().try_for_each(|module| thread.block.initialise(memory, module, false))?;
        table.threads.insert(thread.handle(), thread.clone());
        Ok(Prepared(thread))
    }
}

impl Prepared {
    /// The thread.
    pub fn thread(&self) -> &Arc<Thread> {
        &self.0
    }

    /// Runs `body` on the thread. What it returns is the thread's result.
    pub fn start(self, body: impl FnOnce() -> u64 + Send + 'static) -> KernelResult {
        // A thread inherits its maker's float modes, which Windows does not see to.
        let floats = Thread::current().map_or(FloatControl::CONSOLE, |_| FloatControl::get());
        let body = move || {
            floats.set();
            body()
        };
        let thread = self.0.clone();
        let builder = std::thread::Builder::new().name(thread.name().replace('\0', "")).stack_size(HOST_STACK);
        builder.spawn(move || thread.run(body)).map(drop).map_err(|_| {
            self.0.reap();
            Errno::EAGAIN
        })
    }
}

impl Thread {
    fn run(&self, body: impl FnOnce() -> u64) {
        let process = Process::get();
        os::sharpen_timers();
        self.attributes().hint(&self.host.get_or_init(|| (std::thread::current(), os::HostThread::current())).1);
        let ran = self.context.run(self.stack.range.end, || {
            if process.debugger().is_attached() {
                self.context.interrupt();
            }
            let result = body();
            self.begin_exit();
            let hooks = process.threads().exit_hooks.lock().clone();
            hooks.into_iter().for_each(|hook| hook());
            self.run_key_destructors();
            self.close_to_signals();
            result
        });
        let result = ran.unwrap_or_else(|error| {
            process.end(Ending::Faulted(format!("the host cannot run {self}: {error}")));
            0
        });
        self.life.update(|life| life.result = Some(result));
        if self.attributes().detached {
            self.reap();
        }
        process.threads().end_process_if_idle();
    }

    /// Ends the calling thread, which this must be, after its clean-up handlers.
    pub fn exit(&self, result: u64) -> ! {
        self.begin_exit();
        while self.pop_cleanup(true) {}
        setebos_cpu::return_from_outermost(result)
    }

    /// Whether it has ended.
    pub fn has_ended(&self) -> bool {
        self.life.read(|life| life.result.is_some())
    }

    /// Frees what is left of it, once.
    fn reap(&self) {
        if !self.life.update(|life| std::mem::replace(&mut life.reaped, true)) {
            let process = Process::get();
            process.threads().table.write().threads.remove(&self.handle());
            self.stack.unmap(process.memory());
            self.block.unmap(process.memory());
        }
    }

    /// Waits on behalf of `caller` for it to end, and returns its result.
    pub fn join(&self, caller: &Thread, deadline: Option<Instant>) -> KernelResult<u64> {
        if caller.id == self.id {
            return Err(Errno::EDEADLK);
        }
        if self.attributes().detached {
            return Err(Errno::EINVAL);
        }
        caller.test_cancel();
        let wait = Wait::new("the end of thread").named(&self.name().into()).until(deadline).cancellable();
        let ended = |life: &mut Life| Some((life.result?, std::mem::replace(&mut life.joined, true)));
        let (result, joined_already) = self.life.wait(caller, &wait, ended)?;
        if joined_already {
            return Err(Errno::ESRCH);
        }
        self.reap();
        Ok(result)
    }

    /// Has it freed as soon as it ends.
    pub fn detach(&self) -> KernelResult {
        if self.life.waiters() != 0 || std::mem::replace(&mut self.attributes.lock().detached, true) {
            return Err(Errno::EINVAL);
        }
        if self.has_ended() {
            self.reap();
        }
        Ok(())
    }
}
