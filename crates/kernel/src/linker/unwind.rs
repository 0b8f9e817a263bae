//! A module's unwind tables.

use std::ops::Range;

use gimli::{
    BaseAddresses, CfaRule, CieOrFde, EhFrame, EhFrameHdr, EndianSlice, LittleEndian, RegisterRule, UnwindContext,
    UnwindSection, X86_64,
};
use setebos_abi::{GuestAddr, Ptr};
use setebos_memory::{Access, AddressSpace};

type Bytes<'a> = EndianSlice<'a, LittleEndian>;

/// Where a module's `.eh_frame_hdr` and `.eh_frame` are.
#[derive(Debug, Clone)]
pub struct UnwindTables {
    /// The index.
    pub index: Range<GuestAddr>,
    /// The frame descriptions.
    pub frames: Range<GuestAddr>,
}

/// The registers that a backtrace follows.
#[derive(Debug, Clone, Copy)]
pub(crate) struct StackFrame {
    pub rip: GuestAddr,
    pub rsp: GuestAddr,
    pub rbp: GuestAddr,
}

/// The bytes of a range, if the guest could read them.
fn readable<'a>(memory: &AddressSpace, range: &Range<GuestAddr>) -> Option<Bytes<'a>> {
    let size = range.end - range.start;
    memory.prepare(range.start, size, Access::Read).ok()?;
    Some(EndianSlice::new(Ptr::new(range.start).bytes(size).ok()?, LittleEndian))
}

impl UnwindTables {
    /// Finds the descriptions from the index. They end at a terminator, at the index, or with their segment.
    pub(super) fn locate(
        memory: &AddressSpace,
        index: Range<GuestAddr>,
        segments: &[Range<GuestAddr>],
    ) -> Option<Self> {
        let bases = BaseAddresses::default().set_eh_frame_hdr(index.start.0);
        let header = EhFrameHdr::from(readable(memory, &index)?).parse(&bases, 8).ok()?;
        let start = GuestAddr(header.eh_frame_ptr().direct().ok()?);
        let limit = segments.iter().find(|segment| segment.contains(&start))?.end;
        let limit = if start < index.start { limit.min(index.start) } else { limit };
        let mut rest = readable(memory, &(start..limit))?.slice();
        while let Some((&length, after)) = rest.split_first_chunk() {
            let Some(next) = after.get(u32::from_le_bytes(length) as usize..) else { break };
            rest = next;
            if length == [0; 4] {
                break;
            }
        }
        Some(Self { index, frames: start..limit - rest.len() as u64 })
    }

    fn bases(&self) -> BaseAddresses {
        BaseAddresses::default().set_eh_frame_hdr(self.index.start.0).set_eh_frame(self.frames.start.0)
    }

    /// The functions that the tables describe, as far as they are sound.
    pub(super) fn functions(&self, memory: &AddressSpace) -> Vec<Range<GuestAddr>> {
        let Some(frames) = readable(memory, &self.frames).map(EhFrame::from) else { return Vec::new() };
        let (bases, mut functions) = (self.bases(), Vec::new());
        let mut entries = frames.entries(&bases);
        while let Ok(Some(entry)) = entries.next() {
            if let CieOrFde::Fde(partial) = entry
                && let Ok(description) = partial.parse(EhFrame::cie_from_offset)
            {
                functions.push(GuestAddr(description.initial_address())..GuestAddr(description.end_address()));
            }
        }
        functions
    }

    /// The start of the function at `address`, and the frame of its caller if that can be worked out.
    pub(crate) fn step(
        &self,
        memory: &AddressSpace,
        address: GuestAddr,
        frame: StackFrame,
    ) -> Option<(GuestAddr, Option<StackFrame>)> {
        let (frames, bases) = (EhFrame::from(readable(memory, &self.frames)?), self.bases());
        let index = EhFrameHdr::from(readable(memory, &self.index)?).parse(&bases, 8).ok()?;
        let description = index.table()?.fde_for_address(&frames, &bases, address.0, EhFrame::cie_from_offset).ok()?;
        let mut context = UnwindContext::new();
        let caller =
            description.unwind_info_for_address(&frames, &bases, &mut context, address.0).ok().and_then(|row| {
                let rsp = match *row.cfa() {
                    CfaRule::RegisterAndOffset { register: X86_64::RSP, offset } => frame.rsp + offset as u64,
                    CfaRule::RegisterAndOffset { register: X86_64::RBP, offset } => frame.rbp + offset as u64,
                    _ => return None,
                };
                let saved = |register| match row.register(register) {
                    RegisterRule::Offset(offset) => memory.peek_value(rsp + offset as u64).ok(),
                    _ => None,
                };
                Some(StackFrame { rip: saved(X86_64::RA)?, rsp, rbp: saved(X86_64::RBP).unwrap_or(frame.rbp) })
            });
        Some((GuestAddr(description.initial_address()), caller))
    }
}
