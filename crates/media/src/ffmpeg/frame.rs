//! A picture or a run of samples, in FFmpeg's memory.

use std::slice::from_raw_parts;

use super::api::{self, Api};
use super::{Error, allocated};

const PLANAR_FLOAT: i32 = 8;

/// What a decoder has made.
pub struct Decoded(pub(super) *mut api::Frame, &'static Api);

// SAFETY: a frame's buffers are counted atomically, and nothing writes them once they are decoded.
unsafe impl Send for Decoded {}

impl Decoded {
    pub(super) fn empty(api: &'static Api) -> Self {
        // SAFETY: it has no conditions.
        Self(allocated(unsafe { (api.av_frame_alloc)() }), api)
    }

    fn fields(&self) -> &api::Frame {
        // SAFETY: it is ours, and lives as long as `self`.
        unsafe { &*self.0 }
    }

    /// That of its packet.
    pub fn time(&self) -> Option<i64> {
        Some(self.fields().time).filter(|&time| time != i64::MIN)
    }

    /// A picture's width and height.
    pub fn size(&self) -> [u32; 2] {
        self.fields().size.map(|side| side.max(0) as u32)
    }

    /// A sound's samples in each channel.
    pub fn length(&self) -> usize {
        self.fields().samples.max(0) as usize
    }

    /// Appends a sound's samples, interleaved, and returns how many channels it has: at most eight.
    pub fn interleave(&self, out: &mut Vec<f32>) -> Result<usize, Error> {
        let (frame, start) = (self.fields(), out.len());
        let channels = frame.planes.iter().take_while(|plane| !plane.is_null()).count();
        if frame.format != PLANAR_FLOAT || channels == 0 || self.length() == 0 {
            return Err(Error::Unsupported);
        }
        out.resize(start + channels * self.length(), 0.0);
        for (channel, plane) in frame.planes[..channels].iter().enumerate() {
            // SAFETY: in this format each plane is that many aligned floats.
            let plane = unsafe { from_raw_parts(plane.cast::<f32>(), self.length()) };
            out[start + channel..].iter_mut().step_by(channels).zip(plane).for_each(|(to, from)| *to = *from);
        }
        Ok(channels)
    }

    /// Writes a picture as 8-bit NV12: `height` rows of brightness, and half as many of colour. It is cut to fit, and
    /// where it is too low its last row repeats.
    pub fn write_nv12(&self, out: &mut [u8], pitch: usize, height: usize) -> Result<(), Error> {
        let (frame, [columns, rows]) = (self.fields(), self.size().map(|side| side as usize));
        // SAFETY: it gives a static string or null, for any number.
        let depth = match unsafe { api::text((self.1.av_get_pix_fmt_name)(frame.format)) }.to_bytes() {
            b"yuv420p" | b"yuvj420p" if rows > 0 => 1,
            b"yuv420p10le" if rows > 0 => 2,
            _ => return Err(Error::Unsupported),
        };
        let row = |plane: usize, y: usize| {
            let [columns, rows] =
                [columns.min(pitch), rows].map(|side| if plane == 0 { side } else { side.div_ceil(2) });
            let offset = y.min(rows - 1) as isize * frame.pitches[plane] as isize;
            // SAFETY: in these formats, the planes of colour have half as many rows and columns, rounded up.
            unsafe { from_raw_parts(frame.planes[plane].offset(offset), columns * depth) }
        };
        let narrow = |wide: &[u8; 2]| (u16::from_le_bytes(*wide) >> 2) as u8;
        for (y, to) in out.chunks_exact_mut(pitch).take(height + height.div_ceil(2)).enumerate() {
            let Some(y) = y.checked_sub(height) else {
                match (row(0, y), depth) {
                    (from, 1) => to[..from.len()].copy_from_slice(from),
                    (from, _) => to.iter_mut().zip(from.as_chunks().0).for_each(|(to, from)| *to = narrow(from)),
                }
                continue;
            };
            let (pairs, blue, red) = (to.as_chunks_mut().0.iter_mut(), row(1, y), row(2, y));
            match depth {
                1 => pairs.zip(blue).zip(red).for_each(|((to, blue), red)| *to = [*blue, *red]),
                _ => (pairs.zip(blue.as_chunks().0).zip(red.as_chunks().0))
                    .for_each(|((to, blue), red)| *to = [blue, red].map(narrow)),
            }
        }
        Ok(())
    }
}

impl Drop for Decoded {
    fn drop(&mut self) {
        // SAFETY: it is ours, and is not used again.
        unsafe { (self.1.av_frame_free)(&mut self.0) }
    }
}
