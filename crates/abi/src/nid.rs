//! NIDs: the hashes by which modules name their imports and exports.

use std::fmt;
use std::str::FromStr;

const SALT: [u8; 16] = 0x518D_64A6_35DE_D8C1_E6B0_39B1_C3E5_5230_u128.to_be_bytes();

/// The first eight bytes of a salted SHA-1 of a symbol's name. It prints as eleven base64 digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Nid(pub u64);

/// Text that is not a NID.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("a NID is eleven base64 digits")]
pub struct InvalidNid;

impl Nid {
    /// The digits of NIDs, and of the library and module codes that follow them in a symbol's name.
    pub const ALPHABET: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+-";

    /// The NID of a symbol's name.
    pub fn of(name: impl AsRef<[u8]>) -> Self {
        let mut hash = sha1_smol::Sha1::new();
        hash.update(name.as_ref());
        hash.update(&SALT);
        let digest = hash.digest().bytes();
        Self(u64::from_le_bytes(std::array::from_fn(|index| digest[index])))
    }

    /// Reads the printed form.
    pub const fn from_digits(mut digits: &[u8]) -> Result<Self, InvalidNid> {
        if digits.len() != 11 {
            return Err(InvalidNid);
        }
        let mut bits = 0_u128;
        while let [digit, rest @ ..] = digits {
            let value = match *digit {
                b'A'..=b'Z' => *digit - b'A',
                b'a'..=b'z' => *digit - b'a' + 26,
                b'0'..=b'9' => *digit - b'0' + 52,
                b'+' => 62,
                b'-' => 63,
                _ => return Err(InvalidNid),
            };
            bits = bits << 6 | value as u128;
            digits = rest;
        }
        if bits & 3 == 0 { Ok(Self((bits >> 2) as u64)) } else { Err(InvalidNid) }
    }
}

impl FromStr for Nid {
    type Err = InvalidNid;

    fn from_str(text: &str) -> Result<Self, InvalidNid> {
        Self::from_digits(text.as_bytes())
    }
}

impl fmt::Display for Nid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bits = u128::from(self.0) << 2;
        let digits = (0..11).rev().map(|place| char::from(Self::ALPHABET[(bits >> (6 * place)) as usize & 63]));
        f.pad(&digits.collect::<String>())
    }
}

impl fmt::Debug for Nid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_published_pairs() {
        for (name, digits) in [
            ("malloc", "gQX+4GDQjpM"),
            ("__cxa_guard_acquire", "3GPpjQdAMTw"),
            ("scePthreadSetspecific", "+BzXYkqYeLE"),
            ("sceKernelSleep", "-ZR+hG7aDHw"),
            ("sceKernelMapDirectMemory", "L-Q3LEjIbgA"),
            ("sceAudioOutClose", "s1--uE9mBFw"),
        ] {
            assert_eq!(Nid::of(name).to_string(), digits);
            assert_eq!(digits.parse(), Ok(Nid::of(name)));
        }
    }

    #[test]
    fn refuses_other_text() {
        for text in ["", "malloc", "gQX/4GDQjpM", "gQX+4GDQjpN", "gQX+4GDQjpMA"] {
            assert_eq!(text.parse::<Nid>(), Err(InvalidNid), "{text}");
        }
    }
}
