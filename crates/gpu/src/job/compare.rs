//! Judges memory against an expectation.

use serde::{Deserialize, Serialize};
use setebos_abi::GuestAddr;

use super::Expect;

/// The type of an expectation's elements, which are little-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "the names are Rust's")]
pub enum ElementType {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F16,
    F32,
    F64,
}

impl ElementType {
    /// The size in bytes.
    pub fn size(self) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    /// The value of a float's bits.
    fn float(self, bits: u64) -> Option<f64> {
        match self {
            Self::F16 => {
                let (exponent, fraction) = ((bits >> 10 & 31) as i32, (bits & 1023) as f64);
                let size = match exponent {
                    0 => fraction * 2_f64.powi(-24),
                    31 if fraction == 0.0 => f64::INFINITY,
                    31 => f64::NAN,
                    _ => (fraction + 1024.0) * 2_f64.powi(exponent - 25),
                };
                Some(if bits >> 15 == 0 { size } else { -size })
            }
            Self::F32 => Some(f32::from_bits(bits as u32).into()),
            Self::F64 => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// An element's place among all the values of its type.
    fn rank(self, bits: u64) -> i128 {
        let sign = 1_u64 << (8 * self.size() - 1);
        match self {
            Self::I8 | Self::I16 | Self::I32 | Self::I64 if bits & sign != 0 => i128::from(bits) - 2 * i128::from(sign),
            Self::F16 | Self::F32 | Self::F64 if bits & sign != 0 => -i128::from(bits ^ sign),
            _ => bits.into(),
        }
    }
}

/// How memory differs from an expectation.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{misses} of {elements} elements differ; the first, at {address}, is {found:#x} and should be {expected:#x}")]
pub struct Mismatch {
    /// How many elements are wrong.
    pub misses: u64,
    /// How many there are.
    pub elements: u64,
    /// Where the first wrong one is.
    pub address: GuestAddr,
    /// Its bits.
    pub found: u64,
    /// The bits that were expected.
    pub expected: u64,
}

impl Expect {
    /// Compares what memory held, which is as long as [`data`](Self::data).
    pub fn check(&self, found: &[u8]) -> Result<(), Mismatch> {
        let size = self.element.size();
        let bits = |bytes: &[u8]| bytes.iter().rev().fold(0_u64, |bits, &byte| bits << 8 | u64::from(byte));
        let pairs = found.chunks(size).map(bits).zip(self.data.chunks(size).map(bits));
        let mut wrong = (0_u64..).zip(pairs).filter(|&(_, (found, expected))| !self.passes(found, expected));
        let Some((index, (found, expected))) = wrong.next() else { return Ok(()) };
        let misses = 1 + wrong.count() as u64;
        let (elements, address) = ((self.data.len() / size) as u64, self.address + index * size as u64);
        if misses <= self.outliers { Ok(()) } else { Err(Mismatch { misses, elements, address, found, expected }) }
    }

    fn passes(&self, found: u64, expected: u64) -> bool {
        let distance = self.element.rank(found).abs_diff(self.element.rank(expected));
        match self.element.float(found).zip(self.element.float(expected)) {
            Some((a, b)) if a.is_nan() || b.is_nan() => a.is_nan() && b.is_nan(),
            Some((a, b)) => (a - b).abs() <= self.tolerance || distance <= self.ulps.into(),
            None => distance as f64 <= self.tolerance,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expect(element: ElementType, data: &[u8]) -> Expect {
        Expect { address: GuestAddr(0x100), element, data: data.to_vec(), tolerance: 0.0, ulps: 0, outliers: 0 }
    }

    #[test]
    fn floats_match_by_value_and_by_distance() {
        let passes = |found: f32, expected: f32, ulps: u64| {
            Expect { ulps, ..expect(ElementType::F32, &expected.to_le_bytes()) }.check(&found.to_le_bytes()).is_ok()
        };
        assert!(passes(-0.0, 0.0, 0) && passes(-f32::NAN, f32::NAN, 0) && passes(f32::INFINITY, f32::MAX, 1));
        assert!(!passes(1.0_f32.next_up(), 1.0, 0) && !passes(f32::NAN, f32::INFINITY, u64::MAX));
    }

    #[test]
    fn integers_have_a_tolerance_and_outliers() {
        let lenient = Expect { tolerance: 1.0, outliers: 1, ..expect(ElementType::I8, &[0, 0, 0]) };
        assert_eq!(lenient.check(&[0xff, 1, 9]), Ok(()));
        let mismatch = lenient.check(&[0, 2, 9]).unwrap_err();
        assert_eq!((mismatch.misses, mismatch.address), (2, GuestAddr(0x101)));
    }
}
