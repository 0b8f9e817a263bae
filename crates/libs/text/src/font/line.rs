//! Lines: pieces of writing that the title measures, set one after the other.

use std::collections::VecDeque;

use setebos_abi::{Ambient, Ptr, SceResult, assert_size, export};
use setebos_kernel::Process;
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes};

use super::writing::Extent;
use super::*;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Piece {
    position: [f32; 2],
    advance: [f32; 2],
    spacing: f32,
    padding: u32,
    /// The title's own name for it.
    owner: u64,
    adjustment: [f32; 2],
    extent: Extent,
}

assert_size!(Piece, 64);

pub struct Line {
    /// Those that the title has yet to step through.
    pieces: VecDeque<Piece>,
    extent: Extent,
    /// Where the title is shown one.
    shown: Ptr<Piece>,
}

impl Drop for Line {
    fn drop(&mut self) {
        Process::get().heap().free(self.shown.addr(), size_of::<Piece>() as u64);
    }
}

#[export]
fn sceFontCreateWritingLine(
    process: &Process,
    all: &Fonts,
    _memory: u64,
    _form: u32,
    _detail: u64,
    out: Ptr<Handle>,
) -> SceResult {
    all.lines.create(out, || {
        let shown = process.heap().copy(Piece::new_zeroed()).map_err(|_| ALLOCATION_FAILED)?;
        Ok(Line { pieces: VecDeque::new(), extent: Extent::default(), shown }.into())
    })
}

#[export]
fn sceFontDestroyWritingLine(all: &Fonts, line: Ptr<Handle>) -> SceResult {
    all.lines.destroy(line)
}

fn with<R>(all: &Fonts, line: Handle, work: impl FnOnce(&mut Line) -> R) -> SceResult<R> {
    Ok(work(&mut all.lines.get(line)?.lock()))
}

#[export]
fn sceFontWritingLineClear(all: &Fonts, line: Handle) -> SceResult {
    with(all, line, |line| (line.pieces, line.extent) = Default::default())
}

#[export]
fn sceFontWritingLineWritesOrder(
    all: &Fonts,
    line: Handle,
    _attributes: u64,
    extent: Ptr<Extent>,
    owner: u64,
) -> SceResult {
    let extent = read(extent)?;
    with(all, line, |line| {
        let (position, advance) = (line.extent.advance, extent.advance);
        line.pieces.push_back(Piece { position, advance, owner, extent, ..Piece::new_zeroed() });
        line.extent.append(extent);
    })
}

/// The next piece, or null after the last.
#[export]
fn sceFontWritingLineRefersRenderStep(all: &Fonts, line: Handle) -> Ptr<Piece> {
    let next = |line: &mut Line| line.shown.write(line.pieces.pop_front()?).ok().map(|()| line.shown);
    with(all, line, next).ok().flatten().unwrap_or_default()
}

#[export]
fn sceFontWritingLineGetRenderMetrics(all: &Fonts, line: Handle, out: Ptr<Extent>) -> SceResult {
    write(out, with(all, line, |line| line.extent)?)
}

/// The space that was added before, between and after the pieces, and in all. They are set with none.
#[export]
fn sceFontWritingLineGetOrderingSpace(
    all: &Fonts,
    line: Handle,
    before: Ptr<f32>,
    between: Ptr<f32>,
    after: Ptr<f32>,
    total: Ptr<f32>,
) -> SceResult {
    all.lines
        .get(line)
        .and_then(|_| [before, between, after, total].into_iter().try_for_each(|it| write_optional(it, 0.0)))
}
