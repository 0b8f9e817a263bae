//! Writes the mix to a WAV file.

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::Path;

use hound::{SampleFormat, WavSpec, WavWriter};

use crate::{Frame, SAMPLE_RATE};

/// A WAV file holds less than 4 GiB, which is about six hours.
const MAX_SAMPLES: u32 = (u32::MAX - 1024) / 2;

/// A 16-bit stereo WAV file that is being written.
pub struct Recording {
    writer: WavWriter<BufWriter<File>>,
    failure: Option<io::Error>,
}

impl Recording {
    /// Creates or replaces the file.
    pub fn create(path: &Path) -> io::Result<Self> {
        let spec =
            WavSpec { channels: 2, sample_rate: SAMPLE_RATE, bits_per_sample: 16, sample_format: SampleFormat::Int };
        Ok(Self { writer: WavWriter::create(path, spec).map_err(io::Error::other)?, failure: None })
    }

    pub(crate) fn write(&mut self, frame: Frame) {
        if self.failure.is_none() {
            self.failure = self.try_write(frame).err();
        }
    }

    fn try_write(&mut self, frame: Frame) -> io::Result<()> {
        if self.writer.len() >= MAX_SAMPLES {
            return Err(io::Error::other("the sound is too long for a WAV file, so the end is missing"));
        }
        let mut samples = frame.into_iter().map(|sample| (sample * 32768.0).round() as i16);
        samples.try_for_each(|sample| self.writer.write_sample(sample)).map_err(io::Error::other)?;
        // Keep the header true to within a second, in case the process is killed.
        if self.writer.len().is_multiple_of(2 * SAMPLE_RATE) {
            self.writer.flush().map_err(io::Error::other)
        } else {
            Ok(())
        }
    }

    pub(crate) fn finish(self) -> io::Result<()> {
        let finished = self.writer.finalize().map_err(io::Error::other);
        self.failure.map_or(finished, Err)
    }
}
