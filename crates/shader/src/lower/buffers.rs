//! Accesses through a V#, and scalar loads through pointers that the plan knows.

use setebos_rdna2::execute::buffer::{Backing, Buffer};
use setebos_rdna2::micro::{Access, AccessKind, BufferAccess, BufferKind, Val};
use smallvec::SmallVec;

use super::Target;
use crate::ir::{Builder, Type};
use crate::plan::{CLASS_ALIGNED, CLASS_SWIZZLED, CLASS_UNCHECKED, Site, is_scratch};

fn planned<'m>(builder: &'m Builder, target: &Target<'_>, index: usize) -> Buffer<'m> {
    let (class, first) = (target.class(index), target.plan.buffer_word(index));
    let word = |offset| target.table(builder, first + offset, Type::B32);
    // The mask changes nothing, but shows the emitter the alignment.
    let aligned = |value: Val<'m>| if class & CLASS_ALIGNED != 0 { value & !15 } else { value };
    let backing = match is_scratch(class) {
        true => Backing::Scratch(target.stage.lanes()),
        false => Backing::Host {
            base: aligned(target.table(builder, first, Type::B64)),
            size: (class & CLASS_UNCHECKED == 0).then(|| word(2)),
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

pub(super) fn through_descriptor<'m>(
    builder: &'m Builder,
    target: &Target<'_>,
    access: BufferAccess,
    site: Option<Site>,
    args: &[Val<'m>],
) -> [Val<'m>; 4] {
    let buffer = match site {
        Some(Site::Buffer(index)) => planned(builder, target, index),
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
    Some(planned(builder, target, buffer).perform(load, &[args[0], zero, builder.word(offset), zero]))
}
