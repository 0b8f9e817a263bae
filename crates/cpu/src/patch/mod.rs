//! Rewrites a module's code at load, so that it runs on this host.
//!
//! A missed FS access does not trap: it silently reads the host's thread block. So code is found three ways: by the
//! unwind tables, by descent from everything that points into what they leave out, and by signature in what is left.

mod assembler;
mod cache;
pub(crate) mod detours;
mod discover;
mod leaf;
mod rewrite;
mod thread_block;
mod trampoline;

use std::ops::Range;
use std::path::Path;

use iced_x86::{FlowControl, Instruction, Mnemonic, OpKind};
use setebos_abi::GuestAddr;

use self::assembler::{Assembler, JUMP};
use self::detours::Detour;
pub use self::detours::Detours;
use self::discover::Site;
#[cfg(windows)]
pub(crate) use self::rewrite::SYSTEM_CALL;
use crate::Extensions;

/// The bytes below its stack pointer that a function may use.
const RED_ZONE: i32 = 128;

/// One executable segment, and what is known about it.
pub struct Code<'a> {
    /// Where it is loaded.
    pub address: GuestAddr,
    /// Its bytes.
    pub bytes: &'a [u8],
    /// The functions that the unwind tables describe. Those outside the segment are ignored.
    pub functions: &'a [Range<GuestAddr>],
    /// Other places where code starts: entry points, exports and the targets of relocations.
    pub entries: &'a [GuestAddr],
}

/// What the patcher did.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct PatchCounts {
    /// Accesses to the thread block that were redirected.
    pub thread_accesses: u64,
    /// Instructions that were replaced.
    pub replaced: u64,
    /// Instructions that there was no room to replace. They trap if the host lacks them.
    pub left: u64,
    /// Leaf functions that run as a copy, which keeps their red zone from Windows.
    pub leaves_copied: u64,
}

/// The changes that a segment needs.
pub struct Patches {
    address: GuestAddr,
    emulated: Extensions,
    sites: Vec<Site>,
    leaves: Vec<Range<usize>>,
    size_of_copies: u64,
}

/// What [`Patches::apply`] made.
pub struct Applied {
    /// The trampolines' code.
    pub code: Vec<u8>,
    /// Must be kept for as long as the segment can run.
    pub detours: [Detours; 2],
}

fn accesses_memory(instruction: &Instruction) -> bool {
    use OpKind::*;
    let is_memory = |kind| matches!(kind, Memory | MemorySegRSI | MemorySegRDI | MemoryESRDI);
    !matches!(instruction.mnemonic(), Mnemonic::Lea | Mnemonic::Nop) && instruction.op_kinds().any(is_memory)
}

fn falls_through(instruction: &Instruction) -> bool {
    instruction.flow_control() == FlowControl::Next
}

impl Patches {
    /// Finds the thread-block accesses, the instructions of the `emulated` groups, and whatever else the host cannot
    /// run as it is. What is found in a large segment is kept in the folder `cache`.
    pub fn find(code: &Code<'_>, emulated: Extensions, cache: Option<&Path>) -> Self {
        let discover::Found { sites, mut leaves, .. } = cache::search(code, emulated, cache);
        let mut size_of_copies = 0;
        leaves.retain(|leaf| {
            let start = code.address + leaf.start as u64;
            let copy = leaf::copy(&code.bytes[leaf.clone()], start, emulated, start);
            copy.inspect(|(copy, _)| size_of_copies += copy.len() as u64).is_some()
        });
        Self { address: code.address, emulated, sites, leaves, size_of_copies }
    }

    fn replaced(&self) -> impl Iterator<Item = &Site> {
        self.sites.iter().filter(|site| trampoline::is_needed(&site.instruction, self.emulated))
    }

    /// The most bytes of trampolines that [`Self::apply`] will return.
    pub fn trampoline_size(&self) -> u64 {
        self.size_of_copies + self.replaced().count() as u64 * trampoline::LARGEST
    }

    /// Changes `bytes`, which must be those that were searched, and adds what it did to `counts`. The code that it
    /// returns must be executable at `trampolines`, within 2 GiB of the segment.
    pub fn apply(&self, bytes: &mut [u8], trampolines: GuestAddr, counts: &mut PatchCounts) -> Applied {
        let (mut code, mut copied, mut entries) = (Assembler::new(trampolines), Vec::new(), Vec::new());
        for leaf in &self.leaves {
            let start = self.address + leaf.start as u64;
            let copy = leaf::copy(&bytes[leaf.clone()], start, self.emulated, code.here());
            let Some((entry, (copy, detours))) = assembler::jump(start, code.here()).zip(copy) else { continue };
            code.put(&copy);
            copied.extend(detours);
            entries.push((leaf.start, entry));
        }
        let trapped = self.patch_sites(bytes, &mut code, counts);
        counts.leaves_copied += entries.len() as u64;
        entries.into_iter().for_each(|(start, entry)| bytes[start..][..JUMP].copy_from_slice(&entry));
        Applied { code: code.bytes, detours: [trapped, copied].map(Detours::new) }
    }

    /// Returns the sites that were made to trap.
    fn patch_sites(&self, bytes: &mut [u8], code: &mut Assembler, counts: &mut PatchCounts) -> Vec<Detour> {
        let offset = |site: &Site| (site.instruction.ip() - self.address.0) as usize;
        let (mut trapped, mut done) = (Vec::new(), 0);
        for site @ Site { instruction, .. } in &self.sites {
            let own = &mut bytes[offset(site)..][..instruction.len()];
            let is_access = rewrite::thread_access(instruction, own) || thread_block::needs_trampoline(instruction);
            counts.thread_accesses += u64::from(is_access);
            counts.replaced += u64::from(rewrite::system_call(instruction, own));
        }
        for site @ Site { instruction, .. } in self.replaced() {
            let (room, is_access) =
                (&mut bytes[offset(site)..][..site.room], thread_block::needs_trampoline(instruction));
            if offset(site) < done || !is_access && rewrite::in_place(instruction, room) {
                counts.replaced += 1;
            } else if let Some(length) = trampoline::build(room, site.address(), self.emulated, code) {
                counts.replaced += 1;
                done = offset(site) + length;
            } else {
                counts.left += 1;
                let copy = is_access.then(|| trampoline::build_behind_trap(instruction, room, code)).flatten();
                trapped.extend(copy.map(|copy| Detour { original: site.address(), copy, depth: 0 }));
            }
        }
        trapped
    }
}
