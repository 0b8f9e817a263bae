//! Starts a title that has been loaded.

use std::sync::Arc;

use setebos_abi::{Errno, GuestAddr, GuestFn, KernelResult, Ptr, Str};

use crate::linker::LoadedModule;
use crate::thread::{Attributes, Stack};
use crate::{Process, call_guest, diagnosis};

const MAIN_STACK_TOP: GuestAddr = GuestAddr(0x7_eeff_c000);
const MAIN_STACK_SIZE: u64 = 2 << 20;
const LARGEST_MAIN_STACK: u64 = 1 << 30;
/// Where the process parameters point to the main thread's name, priority and stack size.
const THREAD_NAME: u64 = 0x20;
const THREAD_PRIORITY: u64 = 0x28;
const THREAD_STACK_SIZE: u64 = 0x30;

impl Process {
    /// Makes the main thread, which starts the executable's libraries and then enters it.
    pub fn start(&'static self, executable: Arc<LoadedModule>) -> KernelResult {
        let pointer = |offset| executable.process_parameter(self.memory(), offset);
        let number = |offset| self.memory().peek_value::<u32>(pointer(offset)?).ok().filter(|&number| number != 0);
        let size = number(THREAD_STACK_SIZE).map_or(0, u64::from).clamp(MAIN_STACK_SIZE, LARGEST_MAIN_STACK);
        let name = pointer(THREAD_NAME).and_then(|name| diagnosis::peek_text(self.memory(), name, 31));
        let mut attributes = Attributes { detached: true, ..Attributes::default() };
        attributes.priority = number(THREAD_PRIORITY).map_or(attributes.priority, |priority| priority as i32);

        let block = self.argument_block()?;
        let stack = Stack::map_main(self.memory(), MAIN_STACK_TOP, size)?;
        let main = move || {
            self.linker().start_executable(&executable);
            // The second argument would be a function for `atexit`. Modules need no stopping when the process ends.
            call_guest(executable.entry, &[block.0, self.linker().do_nothing().0.0])
        };
        self.threads().prepare(attributes, name.as_deref().unwrap_or("main"), Some(stack))?.start(main)?;
        diagnosis::watch_for_hangs(self).map_err(|_| Errno::EAGAIN)
    }

    /// `argc`, padded to eight bytes, and then `argv` with its null and an empty environment.
    fn argument_block(&self) -> KernelResult<GuestAddr> {
        let arguments = &self.config().arguments;
        let block = Ptr::<u64>::new(self.heap().allocate(8 * (arguments.len() as u64 + 3))?);
        block.write(arguments.len() as u64)?;
        for (index, argument) in (1..).zip(arguments) {
            block.at(index).cast::<Str>().write(self.heap().copy_text(argument)?)?;
        }
        self.provide(ArgumentBlock(block));
        Ok(block.addr())
    }

    /// The title's `argv` in guest memory, once it has started.
    pub fn argv(&self) -> Ptr<Str> {
        self.provided::<ArgumentBlock>().map_or(Ptr::NULL, |block| block.0.at(1).cast())
    }
}

struct ArgumentBlock(Ptr<u64>);

/// Calls each function in an array of them, passing over the markers 0 and -1.
pub(crate) fn call_each(functions: impl Iterator<Item = GuestFn>, arguments: &[u64]) {
    for function in functions.filter(|function| !matches!(function.0.0, 0 | u64::MAX)) {
        call_guest(function, arguments);
    }
}
