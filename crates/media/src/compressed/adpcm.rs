//! The PlayStation's four-bit ADPCM.

/// One channel's last two samples, newest first.
#[derive(Debug, Clone, Copy, Default)]
pub struct Adpcm([i32; 2]);

impl Adpcm {
    /// The bytes in a unit.
    pub const BYTES: usize = 16;
    /// The samples in a unit.
    pub const LENGTH: usize = 28;

    /// Decodes a unit. `None` if it needs a predictor beyond the five that the format began with.
    pub fn decode(&mut self, unit: &[u8; Self::BYTES]) -> Option<[f32; Self::LENGTH]> {
        let predictor = usize::from(unit[0] >> 4 | unit[1] & 0xf0);
        let weights = [[0, 0], [60, 0], [115, -52], [98, -55], [122, -60]].get(predictor)?;
        Some(std::array::from_fn(|index| {
            let nibble = (unit[2 + index / 2] >> (index % 2 * 4) << 4) as i8;
            let predicted = (weights[0] * self.0[0] + weights[1] * self.0[1]) / 64;
            let sample = ((i32::from(nibble) << 8 >> (unit[0] & 0xf)) + predicted).clamp(-0x8000, 0x7fff);
            self.0 = [sample, self.0[0]];
            sample as f32 / 32768.0
        }))
    }
}
