//! Accesses through a V#, and scalar loads through pointers that the plan knows.

use setebos_rdna2::execute::buffer::{Backing, Buffer};
use setebos_rdna2::micro::{Access, AccessKind, BufferAccess, BufferKind, Val};
use smallvec::SmallVec;

use super::{Target, push_constant};
use crate::ir::{Builder, Type};
use crate::layout::PushConstants;
use crate::plan::{CLASS_ADD_LANE, CLASS_ALIGNED, CLASS_SWIZZLED, CLASS_UNCHECKED, CLASS_WHOLE, Site, is_scratch};

/// Each access is at a multiple of `alignment`, and a range check covers no less.
fn planned<'m>(builder: &'m Builder, target: &Target<'_>, index: usize, alignment: u32) -> Buffer<'m> {
    let (class, first) = (target.class(index), target.plan.buffer_word(index));
    let pushed = target.pushed_buffers().nth(index);
    let word = |offset: u32| match offset {
        0..3 if let Some(slot) = pushed => {
            push_constant(builder, size_of::<PushConstants>() + 4 * (3 * slot + offset as usize))
        }
        _ => target.table(builder, first + offset, Type::B32),
    };
    // The mask changes nothing, but shows the emitter the alignment.
    let aligned = |value: Val<'m>| if class & CLASS_ALIGNED != 0 { value & !15 } else { value };
    let granule = if class & CLASS_WHOLE != 0 { alignment } else { alignment.min(4) };
    let backing = match is_scratch(class) {
        true => Backing::Scratch(target.stage.lanes()),
        false => Backing::Host {
            base: aligned(if pushed.is_some() {
                word(0).pack(word(1))
            } else {
                target.table(builder, first, Type::B64)
            }),
            size: (class & CLASS_UNCHECKED == 0).then(|| word(2) & !(granule - 1)),
            granule,
        },
    };
    let control = builder.word(class);
    Buffer {
        stride: aligned(word(4)),
        swizzled: control.boolean(class & CLASS_SWIZZLED != 0),
        records: word(3),
        control,
        backing,
    }
}

/// What the place of a raw access is known to be a multiple of, up to its size.
fn alignment(builder: &Builder, class: u32, access: BufferAccess, args: &[Val<'_>]) -> u32 {
    let [index, offset, scalar_offset] = [5, 6, 7].map(|arg| args[arg].id);
    let function = builder.function();
    let indexed = function.known(index) != Some(0) || class & CLASS_ADD_LANE != 0;
    match access.data {
        BufferKind::Raw(bytes) if class & CLASS_SWIZZLED == 0 && (!indexed || class & CLASS_ALIGNED != 0) => {
            function.alignment(offset).min(function.alignment(scalar_offset)).min(bytes.next_power_of_two().into())
        }
        _ => 1,
    }
}

pub(super) fn through_descriptor<'m>(
    builder: &'m Builder,
    target: &Target<'_>,
    access: BufferAccess,
    site: Option<Site>,
    args: &[Val<'m>],
) -> [Val<'m>; 4] {
    let buffer = match site {
        Some(Site::Buffer(index)) => {
            planned(builder, target, index, alignment(builder, target.class(index), access, args))
        }
        _ => Buffer::from_descriptor([args[1], args[2], args[3], args[4]]),
    };
    let mut rest: SmallVec<[_; 8]> = args[..1].iter().chain(&args[5..]).copied().collect();
    // A load from one place may as well run in idle lanes too, and is then known to be the same in all.
    let same_place = rest[1..].iter().all(|arg| !builder.function()[arg.id].varying);
    if same_place && access.kind == AccessKind::Load && matches!(buffer.backing, Backing::Host { .. }) {
        rest[0] = builder.always();
    }
    buffer.perform(access, &rest)
}

pub(super) fn through_pointer<'m>(
    builder: &'m Builder,
    target: &Target<'_>,
    access: Access,
    site: Site,
    args: &[Val<'m>],
) -> Option<[Val<'m>; 4]> {
    let Site::Pointer { buffer, offset } = site else { return None };
    let load = BufferAccess { kind: access.kind, data: BufferKind::Raw(access.bytes), coherent: false, scalar: true };
    let zero = builder.word(0);
    Some(planned(builder, target, buffer, 1).perform(load, &[args[0], zero, builder.word(offset), zero]))
}
