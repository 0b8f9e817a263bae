//! The equations that place an element within its block.

use std::collections::HashMap;
use std::sync::LazyLock;

static TABLE: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    include_str!("equations.txt")
        .lines()
        .filter(|line| !line.starts_with('#'))
        .filter_map(|l| l.split_once(": "))
        .collect()
});

/// A map from coordinates to an offset within a block, in which each offset bit is the XOR of some coordinate bits.
///
/// It is linear, so the four coordinates' contributions can be worked out apart and XORed together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Equation {
    /// For x, y, z and the sample: the offset bits that each of the coordinate's bits flips.
    flips: [[u16; Self::COORDINATE_BITS]; 4],
}

impl Equation {
    /// No equation reads a coordinate's bits beyond these.
    pub const COORDINATE_BITS: usize = 10;

    /// The first `bits` terms of the table's row `name`.
    pub(crate) fn named(name: &str, bits: u32) -> Option<Self> {
        let mut equation = Self::default();
        for (place, term) in TABLE.get(name)?.split(' ').take(bits as usize).enumerate() {
            for factor in term.split('^').filter(|&factor| factor != "0") {
                let (axis, bit) = factor.split_at(1);
                equation.flips["xyzs".find(axis)?][bit.parse::<usize>().ok()?] |= 1 << place;
            }
        }
        Some(equation)
    }

    /// The equation of 256 bytes of a row.
    pub(crate) fn linear(element_bits: u32) -> Self {
        let mut equation = Self::default();
        for bit in 0..8 - element_bits {
            equation.flips[0][bit as usize] = 1 << (bit + element_bits);
        }
        equation
    }

    /// What one coordinate contributes. `axis` is 0 to 3, for x, y, z and the sample.
    #[inline]
    pub fn term(&self, axis: usize, coordinate: u32) -> u32 {
        let flips = self.flips[axis].iter().enumerate();
        flips.fold(0, |offset, (bit, &flip)| offset ^ (u32::from(flip) * (coordinate >> bit & 1)))
    }

    /// The offset of `[x, y, z, sample]` within its block.
    pub fn offset(&self, coordinates: [u32; 4]) -> u32 {
        (0..4).fold(0, |offset, axis| offset ^ self.term(axis, coordinates[axis]))
    }

    /// The base-2 logarithm of how many neighbours in a row are also neighbours in memory.
    pub fn run_bits(&self, element_bits: u32) -> u32 {
        let alone = |bit: u32| {
            let place = 1 << (bit + element_bits);
            let users = self.flips.iter().flatten().filter(|&&flip| flip & place != 0).count();
            self.flips[0][bit as usize] == place && users == 1
        };
        (0..8 - element_bits).take_while(|&bit| alone(bit)).count() as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_parses() {
        assert!(TABLE.len() > 80);
        for name in TABLE.keys() {
            assert!(Equation::named(name, 16).is_some(), "{name}");
        }
    }
}
