//! Lowering for a machine whose addresses are the guest's: the simulator, when it looks for pointers.
//!
//! The shader itself then follows every pointer, so that each address can be traced to where it is stored. The plan
//! still gives images their views, and says which buffers are scratch.

use std::mem::offset_of;

use setebos_rdna2::execute::access as perform;
use setebos_rdna2::micro::{Access, AccessKind, Space, Val, image_arg};

use super::Target;
use crate::ir::{Builder, Input, Op, Type};
use crate::layout::{FlatInputs, Globals};
use crate::plan::{Site, Sites, is_scratch};

/// The sites that are left to the plan.
pub(super) fn sites(all: &Sites, target: &Target<'_>) -> Sites {
    let is_kept = |site: &Site| match *site {
        Site::Buffer(index) => is_scratch(target.class(index)),
        Site::Image { .. } => true,
        _ => false,
    };
    all.iter().filter(|(_, site)| is_kept(site)).map(|(&value, &site)| (value, site)).collect()
}

/// Reads a dword of user data, or the code's address.
pub(super) fn input<'m>(builder: &'m Builder, target: &Target<'_>, input: Input) -> Val<'m> {
    let offset = match input {
        Input::UserData(index) => offset_of!(FlatInputs, user_data) + 4 * usize::from(index),
        _ => offset_of!(FlatInputs, code),
    };
    builder.op(Op::Fetch, input.ty(), &[target.table_address(builder) - (size_of::<FlatInputs>() - offset) as u64])
}

/// Makes an access to an image depend on the first dword of the image, and so on the address in its T#.
pub(super) fn touch_image<'m>(builder: &'m Builder, target: &Target<'_>, args: &[Val<'m>]) -> Vec<Val<'m>> {
    let address = args[image_arg::IMAGE].pack(args[image_arg::IMAGE + 1] & 0xff) << 8;
    let load = Access { kind: AccessKind::Load, space: Space::Global, bytes: 4, coherent: false, scalar: false };
    let [first, ..] = perform(load, args[image_arg::ACTIVE], address, [builder.word(0); 4]);
    let zero = builder.op(Op::Fetch, Type::B32, &[target.global(builder, offset_of!(Globals, zeros))]);
    let mut args = args.to_vec();
    args[image_arg::COORDINATES] = args[image_arg::COORDINATES] | first & zero;
    args
}
