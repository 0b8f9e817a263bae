//! Numbers from text, and integer arithmetic.

use setebos_abi::{Errno, LongDouble, Pair, Ptr, Str, export};

use crate::error::{Checked, WithErrno};
use crate::math::extended;
use crate::number::{Integer, Parsed, is_space, parse_real};
use crate::{LIBRARY, system};

/// As much of the text as could be part of a number. The rest may be megabytes.
fn candidate<'a>(text: Str) -> Checked<&'a [u8]> {
    let mut length = 0;
    while is_space(text.0.at(length).read()?) {
        length += 1;
    }
    // A number has at most two signs and one point.
    let mut marks = 0;
    loop {
        match text.0.at(length).read()? {
            b'+' | b'-' | b'.' if marks < 3 => marks += 1,
            b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b'(' | b')' | b'_' => {}
            _ => return text.0.bytes(length),
        }
        length += 1;
    }
}

fn convert<T>(text: Str, end: Ptr<Str>, parse: impl FnOnce(&[u8]) -> Parsed<T>) -> Checked<WithErrno<T>> {
    let parsed = parse(candidate(text)?);
    if !end.is_null() {
        end.write(Str(text.0.at(parsed.length as u64)))?;
    }
    Ok(WithErrno(parsed.value, parsed.out_of_range.then_some(Errno::ERANGE)))
}

fn integer<T: Default>(text: Str, end: Ptr<Str>, base: u32, fit: fn(Integer) -> Parsed<T>) -> Checked<WithErrno<T>> {
    if matches!(base, 0 | 2..=36) {
        convert(text, end, |text| fit(Integer::parse(text, base)))
    } else {
        convert(text, end, |_| Parsed::default()).map(|WithErrno(zero, _)| WithErrno(zero, Some(Errno::EINVAL)))
    }
}

#[export(also = "strtoll", also = "strtoimax", also = "_Stoll")]
fn strtol(text: Str, end: Ptr<Str>, base: u32) -> Checked<WithErrno<i64>> {
    integer(text, end, base, Integer::signed)
}

#[export(also = "strtoull", also = "strtoumax", also = "_Stoul", also = "_Stoull")]
fn strtoul(text: Str, end: Ptr<Str>, base: u32) -> Checked<WithErrno<u64>> {
    integer(text, end, base, Integer::unsigned)
}

#[export(also = "atoi", also = "atoll")]
fn atol(text: Str) -> Checked<WithErrno<i64>> {
    strtol(text, Ptr::NULL, 10)
}

#[export(also = "_Stod")]
fn strtod(text: Str, end: Ptr<Str>) -> Checked<WithErrno<f64>> {
    convert(text, end, parse_real)
}

#[export(also = "_Stof")]
fn strtof(text: Str, end: Ptr<Str>) -> Checked<WithErrno<f32>> {
    convert(text, end, parse_real)
}

#[export(also = "_Stold")]
fn strtold(text: Str, end: Ptr<Str>) -> Checked<WithErrno<LongDouble>> {
    convert(text, end, extended::parse)
}

#[export]
fn atof(text: Str) -> Checked<WithErrno<f64>> {
    strtod(text, Ptr::NULL)
}

#[export]
fn abs(value: i32) -> i32 {
    value.wrapping_abs()
}

#[export(also = "llabs", also = "imaxabs")]
fn labs(value: i64) -> i64 {
    value.wrapping_abs()
}

#[export]
fn div(dividend: i32, divisor: i32) -> u64 {
    let Pair(quotient, remainder) = ldiv(dividend.into(), divisor.into());
    remainder << 32 | quotient & 0xffff_ffff
}

#[export(also = "lldiv", also = "imaxdiv")]
fn ldiv(dividend: i64, divisor: i64) -> Pair {
    if divisor == 0 {
        system::abort("it divided by zero".into());
    }
    Pair(dividend.wrapping_div(divisor) as u64, dividend.wrapping_rem(divisor) as u64)
}
