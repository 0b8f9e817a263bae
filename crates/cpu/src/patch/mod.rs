//! Rewrites a module's code at load, so that it runs on this host.
//!
//! A missed FS access does not trap: it silently reads the host's thread block. So code is found three ways: by the
//! unwind tables, by descent from everything that points into what they leave out, and by signature in what is left.

mod cache;
mod discover;
mod rewrite;
mod trampoline;

use std::ops::Range;
use std::path::Path;

use setebos_abi::GuestAddr;

use self::discover::Site;
use crate::Extensions;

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
}

/// The changes that a segment needs.
pub struct Patches {
    address: GuestAddr,
    emulated: Extensions,
    sites: Vec<Site>,
}

impl Patches {
    /// Finds the thread-block accesses, and the instructions of the `emulated` groups. What is found in a large
    /// segment is kept in the folder `cache`.
    pub fn find(code: &Code<'_>, emulated: Extensions, cache: Option<&Path>) -> Self {
        Self { address: code.address, emulated, sites: cache::sites(code, emulated, cache) }
    }

    /// The most bytes of trampolines that [`Self::apply`] will return.
    pub fn trampoline_size(&self) -> u64 {
        let replaced = self.sites.iter().filter(|site| self.emulated.intersects(Extensions::of(&site.instruction)));
        replaced.count() as u64 * trampoline::LARGEST
    }

    /// Changes `bytes`, which must be those that were searched. Returns code that must be executable at
    /// `trampolines`, within 2 GiB of the segment.
    pub fn apply(&self, bytes: &mut [u8], trampolines: GuestAddr) -> (Vec<u8>, PatchCounts) {
        let offset = |site: &Site| (site.instruction.ip() - self.address.0) as usize;
        let (mut counts, mut code, mut done) = (PatchCounts::default(), Vec::new(), 0);
        for site in &self.sites {
            let own = &mut bytes[offset(site)..][..site.instruction.len()];
            counts.thread_accesses += u64::from(rewrite::thread_access(&site.instruction, own));
        }
        for site in self.sites.iter().filter(|site| self.emulated.intersects(Extensions::of(&site.instruction))) {
            let room = &mut bytes[offset(site)..][..site.room];
            if offset(site) < done || rewrite::in_place(&site.instruction, room) {
                counts.replaced += 1;
            } else if let Some(length) = trampoline::build(room, site.address(), self.emulated, trampolines, &mut code)
            {
                counts.replaced += 1;
                done = offset(site) + length;
            } else {
                counts.left += 1;
            }
        }
        (code, counts)
    }
}
