//! The formats of `printf` and `scanf`, and the numbers that `scanf` reads.

use std::sync::LazyLock;

use setebos_abi::{Body, EXPORTS, Frame, GuestAddr, Outcome};
use setebos_libs_libc as _;
use setebos_memory::{AddressSpace, Place, Protection, Request, Usage};
use zerocopy::IntoBytes;

const START: GuestAddr = GuestAddr(0x30_0000_0000);
/// Every integer argument points here. As a width it is small.
const ARGUMENT: GuestAddr = GuestAddr(START.0 + 16);
const FORMAT: GuestAddr = GuestAddr(START.0 + (1 << 20));
const TEXT: GuestAddr = GuestAddr(START.0 + (2 << 20));
const STACK: GuestAddr = GuestAddr(START.0 + (3 << 20));
const MAX_BYTES: usize = 4096;

static SPACE: LazyLock<&AddressSpace> = LazyLock::new(|| {
    let space = AddressSpace::get().expect("the guest's addresses are free");
    let request = Request { protection: Protection::SHARED, ..Request::new(Place::Exactly(START), 4 << 20, "formats") };
    space.map(request, Usage::System).expect("nothing else is there");
    space.write(STACK, [ARGUMENT.0].repeat(1 << 17).as_bytes()).expect("it is mapped");
    space
});

fn call(name: &str, first: &[u64], floats: &[u8]) -> Outcome {
    let export = EXPORTS.iter().find(|export| export.name == name).expect("the C library is linked");
    let Body::Function(function) = export.body else { unreachable!("{name} is a function") };
    let mut frame = Frame { integers: [ARGUMENT.0; 6], rsp: STACK, ..Frame::new(export) };
    frame.integers[..first.len()].copy_from_slice(first);
    frame.floats.as_mut_bytes().iter_mut().zip(floats).for_each(|(to, from)| *to = *from);
    function(&mut frame)
}

/// A format, a zero, and then what is both the bits of doubles to print and the text to scan.
pub fn format(bytes: &[u8]) -> bool {
    let bytes = &bytes[..bytes.len().min(MAX_BYTES)];
    let (format, rest) = bytes.split_at(bytes.iter().position(|&byte| byte == 0).map_or(bytes.len(), |end| end + 1));
    for (address, text) in [(FORMAT, format), (TEXT, rest), (ARGUMENT, &[0; 4 * MAX_BYTES])] {
        SPACE.write(address, &[text, &[0]].concat()).expect("it is mapped");
    }
    let scanned = call("sscanf", &[TEXT.0, FORMAT.0], &[]);
    let printed = call("snprintf", &[TEXT.0, MAX_BYTES as u64, FORMAT.0], rest);
    assert_eq!((scanned.flags | printed.flags) & Outcome::FAULT, 0, "every pointer was good");
    printed.errno().is_none()
}
