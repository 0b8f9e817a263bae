//! Finds the instructions that need patching.

use std::ops::Range;

use iced_x86::{Decoder, DecoderOptions, FlowControl, Instruction, Mnemonic, OpKind, Register};
use setebos_abi::GuestAddr;

use super::leaf::Survey;
use super::{Code, thread_block};
use crate::fault::decode;
use crate::{Extensions, os};

/// Segments above this size are shared among threads.
const WORTH_A_THREAD: usize = 1 << 20;

/// An instruction to patch.
pub struct Site {
    pub instruction: Instruction,
    /// How many bytes from its start nothing jumps into: its own, and those of neighbours that may be moved.
    pub room: usize,
}

impl Site {
    pub fn address(&self) -> GuestAddr {
        GuestAddr(self.instruction.ip())
    }
}

struct Search<'a> {
    code: &'a Code<'a>,
    emulated: Extensions,
}

/// What a search found. Leaves and targets are offsets into the segment.
#[derive(Default)]
pub struct Found {
    pub sites: Vec<Site>,
    /// The functions whose red zone needs keeping from faults.
    pub leaves: Vec<Range<usize>>,
    /// Code that has yet to be searched.
    targets: Vec<usize>,
}

/// Searches a segment. What is found is in order.
pub fn search(code: &Code<'_>, emulated: Extensions) -> Found {
    let search = Search { code, emulated };
    let mut functions: Vec<_> = code.functions.iter().filter_map(|function| search.offsets(function)).collect();
    functions.sort_unstable_by_key(|function| function.start);
    let mut known = Coverage::new(code.bytes.len());
    functions.iter().for_each(|function| known.add(function.clone()));

    let threads =
        std::thread::available_parallelism().map_or(1, usize::from).min(code.bytes.len() / WORTH_A_THREAD + 1);
    let mut shares = functions.chunks(functions.len().div_ceil(threads).max(1));
    let mut found = std::thread::scope(|scope| {
        let own = shares.next().unwrap_or_default();
        let others: Vec<_> = shares.map(|share| scope.spawn(|| search.sweep(share, &known))).collect();
        let mut found = search.sweep(own, &known);
        for other in others {
            let other = other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            found.sites.extend(other.sites);
            found.leaves.extend(other.leaves);
            found.targets.extend(other.targets);
        }
        found
    });
    found.targets.extend(code.entries.iter().filter_map(|entry| search.offset(entry.0)));
    search.descend(&mut found, &mut known);
    search.match_signatures(&mut found, &known);
    found.sites.sort_by_key(Site::address);
    found.sites.dedup_by_key(|site| site.address());
    found.leaves.dedup_by(|later, earlier| later.start < earlier.end);
    found
}

impl Search<'_> {
    #[inline]
    fn offset(&self, address: u64) -> Option<usize> {
        Some(address.wrapping_sub(self.code.address.0) as usize).filter(|&offset| offset < self.code.bytes.len())
    }

    fn offsets(&self, function: &Range<GuestAddr>) -> Option<Range<usize>> {
        let start = self.offset(function.start.0).filter(|_| !function.is_empty())?;
        Some(start..self.offset(function.end.0).unwrap_or(self.code.bytes.len()))
    }

    fn decoder(&self, range: Range<usize>) -> Decoder<'_> {
        let address = self.code.address + range.start as u64;
        Decoder::with_ip(64, &self.code.bytes[range], address.0, DecoderOptions::AMD)
    }

    #[inline]
    fn wants(&self, instruction: &Instruction) -> bool {
        instruction.segment_prefix() == Register::FS
            || matches!(instruction.mnemonic(), Mnemonic::Rdfsbase | Mnemonic::Wrfsbase)
            || !os::TRAPS_SYSTEM_CALLS && instruction.mnemonic() == Mnemonic::Syscall
            || self.emulated.intersects(Extensions::of(instruction))
    }

    /// Where in the segment an instruction branches to, or takes the address of.
    #[inline]
    fn target(&self, instruction: &Instruction) -> Option<usize> {
        if instruction.op0_kind() == OpKind::NearBranch64 {
            self.offset(instruction.near_branch64())
        } else if instruction.mnemonic() == Mnemonic::Lea && instruction.is_ip_rel_memory_operand() {
            self.offset(instruction.ip_rel_memory_address())
        } else {
            None
        }
    }

    /// Decodes whole functions. Compilers for the console keep jump tables out of the text.
    fn sweep(&self, functions: &[Range<usize>], known: &Coverage) -> Found {
        let (mut found, mut instruction) = (Found::default(), Instruction::default());
        for function in functions {
            let (mut decoder, first_site) = (self.decoder(function.clone()), found.sites.len());
            let mut survey = Survey::default();
            while decoder.can_decode() {
                decoder.decode_out(&mut instruction);
                let is_wanted = self.wants(&instruction);
                if is_wanted {
                    found.sites.push(Site { instruction, room: instruction.len() });
                }
                if !os::SPARES_THE_RED_ZONE {
                    survey.note(&instruction, is_wanted);
                }
                found.targets.extend(self.target(&instruction).filter(|&target| !known.has(target)));
            }
            self.widen(function, &mut found.sites[first_site..]);
            found.leaves.extend(survey.needs_copy().then(|| function.clone()));
        }
        found
    }

    /// Gives sites that are shorter than a jump the bytes up to the next place that a branch can reach. In a function
    /// with an indirect jump, that could be anywhere.
    fn widen(&self, function: &Range<usize>, sites: &mut [Site]) {
        let is_short = |site: &Site| {
            site.room < 5
                && (!Extensions::of(&site.instruction).is_empty() || thread_block::needs_trampoline(&site.instruction))
        };
        if !sites.iter().any(is_short) {
            return;
        }
        let mut targets = vec![function.end];
        for instruction in self.decoder(function.clone()) {
            if instruction.flow_control() == FlowControl::IndirectBranch && !instruction.is_ip_rel_memory_operand() {
                return;
            }
            targets.extend(self.target(&instruction));
        }
        targets.sort_unstable();
        for site in sites.iter_mut().filter(|site| is_short(site)) {
            let start = (site.address() - self.code.address) as usize;
            site.room = (targets[targets.partition_point(|&target| target <= start)] - start).max(site.room);
        }
    }

    /// Follows control flow through code that has no unwind table.
    fn descend(&self, found: &mut Found, known: &mut Coverage) {
        while let Some(start) = found.targets.pop() {
            let mut end = start;
            for instruction in self.decoder(start..self.code.bytes.len()) {
                if known.has(end) || instruction.is_invalid() {
                    break;
                }
                end += instruction.len();
                if self.wants(&instruction) {
                    found.sites.push(Site { instruction, room: instruction.len() });
                }
                found.targets.extend(self.target(&instruction));
                use FlowControl::*;
                if !matches!(instruction.flow_control(), Next | ConditionalBranch | Call | IndirectCall) {
                    break;
                }
            }
            known.add(start..end);
        }
    }

    /// In bytes that nothing is known to reach, takes only what data is most unlikely to spell: an FS access to an
    /// absolute address near zero.
    fn match_signatures(&self, found: &mut Found, known: &Coverage) {
        for offset in known.gaps().filter(|&offset| self.code.bytes.get(offset) == Some(&0x64)) {
            let instruction = decode(&self.code.bytes[offset..], self.code.address + offset as u64);
            if instruction.op_kinds().any(|kind| kind == OpKind::Memory)
                && instruction.segment_prefix() == Register::FS
                && (instruction.memory_base(), instruction.memory_index()) == (Register::None, Register::None)
                && (instruction.memory_displacement64() as i64).unsigned_abs() < 1 << 20
            {
                found.sites.push(Site { instruction, room: instruction.len() });
            }
        }
    }
}

/// Which bytes of a segment are known to be code.
struct Coverage(Vec<u64>);

impl Coverage {
    fn new(size: usize) -> Self {
        Self(vec![0; size / 64 + 1])
    }

    #[inline]
    fn has(&self, offset: usize) -> bool {
        self.0[offset / 64] >> (offset % 64) & 1 != 0
    }

    fn add(&mut self, mut range: Range<usize>) {
        while !range.is_empty() {
            let count = (64 - range.start % 64).min(range.len());
            self.0[range.start / 64] |= u64::MAX >> (64 - count) << (range.start % 64);
            range.start += count;
        }
    }

    fn gaps(&self) -> impl Iterator<Item = usize> {
        self.0.iter().enumerate().flat_map(|(index, &word)| {
            let rest = std::iter::successors(Some(!word), |bits| Some(bits & bits.wrapping_sub(1)));
            rest.take_while(|&bits| bits != 0).map(move |bits| index * 64 + bits.trailing_zeros() as usize)
        })
    }
}
