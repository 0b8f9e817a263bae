//! Vulkan commands that are written down now and recorded later: closures, packed end to end.

use std::mem::MaybeUninit;

use ash::vk;

use crate::device::Device;

type Word = MaybeUninit<u64>;

/// Runs the entry at an address, and gives its length in words.
type Play = unsafe fn(*const Word, &Device, vk::CommandBuffer) -> usize;

#[repr(C)]
struct Entry<F> {
    play: Play,
    step: F,
}

/// Steps that are never played are forgotten, not dropped.
#[derive(Default)]
pub(super) struct Script(Vec<Word>);

/// # Safety
/// `entry` must point at an `Entry<F>`, which is not used again.
unsafe fn play<F: FnOnce(&Device, vk::CommandBuffer)>(
    entry: *const Word,
    device: &Device,
    commands: vk::CommandBuffer,
) -> usize {
    // SAFETY: the caller's promise.
    (unsafe { entry.cast::<Entry<F>>().read() }.step)(device, commands);
    size_of::<Entry<F>>() / size_of::<Word>()
}

impl Script {
    #[inline]
    pub fn add<F: FnOnce(&Device, vk::CommandBuffer) + Send + 'static>(&mut self, step: F) {
        const { assert!(align_of::<Entry<F>>() == size_of::<Word>()) };
        let words = size_of::<Entry<F>>() / size_of::<Word>();
        self.0.reserve(words);
        // SAFETY: there is room for the entry, a word's alignment is its own, and a word may hold any bytes.
        unsafe {
            self.0.as_mut_ptr().add(self.0.len()).cast::<Entry<F>>().write(Entry { play: play::<F>, step });
            self.0.set_len(self.0.len() + words);
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(self.0.as_slice())
    }

    /// Runs the steps in order, and gives back the room that they took.
    pub fn play(mut self, device: &Device, commands: vk::CommandBuffer) -> Self {
        let mut next = 0;
        while next < self.0.len() {
            // SAFETY: an entry starts here, and its first word is the function for its type. Each is read once.
            next += unsafe {
                let entry = self.0.as_ptr().add(next);
                entry.cast::<Play>().read()(entry, device, commands)
            };
        }
        self.0.clear();
        self
    }
}
