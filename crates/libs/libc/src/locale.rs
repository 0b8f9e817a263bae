//! The one locale.

use setebos_abi::{Ptr, Str, assert_size, export};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::LIBRARY;
use crate::error::CResult;
use crate::statics::{Static, literal};

const CATEGORIES: u32 = 7;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Conventions {
    decimal_point: Str,
    other_strings: [Str; 9],
    numbers: [i8; 16],
}

assert_size!(Conventions, 96);

#[export]
fn setlocale(category: u32, name: Str) -> CResult<Str> {
    let known = name.is_null() || matches!(name.bytes()?, b"" | b"C" | b"POSIX");
    if known && category < CATEGORIES { literal("C") } else { Ok(Str::default()) }
}

#[export]
fn localeconv() -> CResult<Ptr<Conventions>> {
    static CONVENTIONS: Static<Conventions> = Static::new();
    CONVENTIONS.get(|| {
        Ok(Conventions { decimal_point: literal(".")?, other_strings: [literal("")?; _], numbers: [i8::MAX; _] })
    })
}
