//! What compilers call for arithmetic that has no instruction. A 128-bit integer travels as two words, the low first.

use setebos_abi::{Pair, export};

use crate::{LIBRARY, system};

fn join(low: u64, high: u64) -> u128 {
    u128::from(high) << 64 | u128::from(low)
}

fn split(value: u128) -> Pair {
    Pair(value as u64, (value >> 64) as u64)
}

macro_rules! divisions {
    ($($name:ident $type:ident $operation:ident;)*) => {$(
        #[export]
        fn $name(low: u64, high: u64, divisor_low: u64, divisor_high: u64) -> Pair {
            match join(divisor_low, divisor_high) {
                0 => system::abort("it divided by zero".into()),
                divisor => split((join(low, high) as $type).$operation(divisor as $type) as u128),
            }
        }
    )*};
}

divisions! {
    __divti3 i128 wrapping_div;
    __modti3 i128 wrapping_rem;
    __udivti3 u128 wrapping_div;
    __umodti3 u128 wrapping_rem;
}

macro_rules! conversions {
    ($($to_float:ident $to_integer:ident $integer:ident $float:ident;)*) => {$(
        #[export]
        fn $to_float(low: u64, high: u64) -> $float {
            join(low, high) as $integer as $float
        }

        #[export]
        fn $to_integer(value: $float) -> Pair {
            split(value as $integer as u128)
        }
    )*};
}

conversions! {
    __floattisf __fixsfti i128 f32;
    __floattidf __fixdfti i128 f64;
    __floatuntisf __fixunssfti u128 f32;
    __floatuntidf __fixunsdfti u128 f64;
}

#[export]
fn __powisf2(base: f32, exponent: i32) -> f32 {
    base.powi(exponent)
}

#[export]
fn __powidf2(base: f64, exponent: i32) -> f64 {
    base.powi(exponent)
}
