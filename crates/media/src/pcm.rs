//! Samples as bytes.

/// How a sample is stored, with its low byte first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Encoding {
    U8,
    I16,
    I24,
    I32,
    F32,
}

const FULL_SCALE: f32 = 2_147_483_648.0;

impl Encoding {
    /// The bytes in a sample.
    pub fn size(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::I16 => 2,
            Self::I24 => 3,
            Self::I32 | Self::F32 => 4,
        }
    }

    /// Appends the samples that `bytes` hold.
    pub fn read(self, bytes: &[u8], out: &mut Vec<f32>) {
        fn each<const N: usize>(bytes: &[u8], out: &mut Vec<f32>, sample: impl Fn([u8; N]) -> f32) {
            out.extend(bytes.as_chunks().0.iter().map(|&bytes| sample(bytes)));
        }
        match self {
            Self::U8 => each(bytes, out, |[byte]| f32::from(byte) / 128.0 - 1.0),
            Self::I16 => each(bytes, out, |bytes| f32::from(i16::from_le_bytes(bytes)) / 32768.0),
            Self::I24 => each(bytes, out, |[a, b, c]| i32::from_le_bytes([0, a, b, c]) as f32 / FULL_SCALE),
            Self::I32 => each(bytes, out, |bytes| i32::from_le_bytes(bytes) as f32 / FULL_SCALE),
            Self::F32 => each(bytes, out, f32::from_le_bytes),
        }
    }

    /// Writes as many samples as fit. Integers are rounded, and clip.
    pub fn write(self, samples: impl IntoIterator<Item = f32>, out: &mut [u8]) {
        for (to, sample) in out.chunks_exact_mut(self.size()).zip(samples) {
            let half_step = (1_i64 << (32 - 8 * to.len())) / 2;
            let wide = ((sample * FULL_SCALE) as i32).saturating_add(half_step as i32).to_le_bytes();
            match self {
                Self::U8 => to[0] = wide[3] ^ 0x80,
                Self::F32 => to.copy_from_slice(&sample.to_le_bytes()),
                _ => to.copy_from_slice(&wide[4 - self.size()..]),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn samples_come_back_and_clip() {
        for encoding in [Encoding::U8, Encoding::I16, Encoding::I24, Encoding::I32] {
            let (mut bytes, mut back) = (vec![0; 4 * encoding.size()], Vec::new());
            encoding.write([0.5, -0.25, -3.0, 3.0], &mut bytes);
            encoding.read(&bytes, &mut back);
            assert!(back[..3] == [0.5, -0.25, -1.0] && back[3] > 0.99, "{encoding:?}: {back:?}");
        }
    }
}
