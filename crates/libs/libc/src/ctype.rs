//! Character classes. Only ASCII characters belong to any.

use setebos_abi::{Ptr, export};

use crate::LIBRARY;
use crate::error::CResult;
use crate::number::is_space;
use crate::statics::Static;

fn ascii(character: i32) -> Option<u8> {
    u8::try_from(character).ok().filter(u8::is_ascii)
}

macro_rules! classes {
    ($($name:ident $wide:literal $test:expr;)*) => {$(
        #[export(also = $wide)]
        fn $name(character: i32) -> bool {
            ascii(character).as_ref().is_some_and($test)
        }
    )*};
}

classes! {
    isalnum "iswalnum" u8::is_ascii_alphanumeric;
    isalpha "iswalpha" u8::is_ascii_alphabetic;
    isascii "iswascii" u8::is_ascii;
    isblank "iswblank" |byte| matches!(byte, b' ' | b'\t');
    iscntrl "iswcntrl" u8::is_ascii_control;
    isdigit "iswdigit" u8::is_ascii_digit;
    isgraph "iswgraph" u8::is_ascii_graphic;
    islower "iswlower" u8::is_ascii_lowercase;
    isprint "iswprint" |byte| matches!(byte, b' '..=b'~');
    ispunct "iswpunct" u8::is_ascii_punctuation;
    isspace "iswspace" |&byte| is_space(byte);
    isupper "iswupper" u8::is_ascii_uppercase;
    isxdigit "iswxdigit" u8::is_ascii_hexdigit;
}

#[export]
fn toascii(character: i32) -> i32 {
    character & 0x7f
}

#[export(also = "towlower")]
fn tolower(character: i32) -> i32 {
    ascii(character).map_or(character, |byte| byte.to_ascii_lowercase().into())
}

#[export(also = "towupper")]
fn toupper(character: i32) -> i32 {
    ascii(character).map_or(character, |byte| byte.to_ascii_uppercase().into())
}

/// A table that the console's headers index with a character, signed or not, or with `EOF`.
type Table = Static<[i16; 384]>;

fn table(table: &Table, entry: fn(i32) -> i32) -> CResult<Ptr<i16>> {
    Ok(table.get(|| Ok(std::array::from_fn(|index| entry(index as i32 - 128) as i16)))?.cast().at(128))
}

/// The bits are those that obSCEne's authors read from a console.
#[export]
fn _Getpctype() -> CResult<Ptr<i16>> {
    static CLASSES: Table = Static::new();
    table(&CLASSES, |character| {
        let bits = [
            (isxdigit(character), 0x001),
            (isupper(character), 0x002),
            (character == 0x20, 0x004),
            (ispunct(character), 0x008),
            (islower(character), 0x010),
            (isdigit(character), 0x020),
            (iscntrl(character) && isspace(character), 0x040),
            (iscntrl(character), 0x080),
            (character == 0x09, 0x400),
        ];
        bits.into_iter().filter_map(|(belongs, bit)| belongs.then_some(bit)).sum()
    })
}

#[export]
fn _Getptolower() -> CResult<Ptr<i16>> {
    static LOWER: Table = Static::new();
    table(&LOWER, tolower)
}

#[export]
fn _Getptoupper() -> CResult<Ptr<i16>> {
    static UPPER: Table = Static::new();
    table(&UPPER, toupper)
}
