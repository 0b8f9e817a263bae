//! Finds the tracks and packets of an MP4 or WebM file.

use std::ffi::{CStr, c_int};
use std::ptr::null_mut;
use std::sync::Arc;

use super::api::{self, Api, END_OF_FILE, Opaque, Rational};
use super::{Decoder, Error, MAX_PIXELS, Packet, allocated, check};

const BUFFER_SIZE: usize = 64 << 10;
const CODECS: &CStr = c"h264,hevc,vp8,vp9,aac,opus,vorbis";
const WEBM_MAGIC: [u8; 4] = [0x1a, 0x45, 0xdf, 0xa3];
const ASK_SIZE: c_int = 0x1_0000;
const BACKWARDS: c_int = 1;
const DISCARD_ALL: c_int = 48;

/// A file's bytes.
pub trait Source: Send + Sync {
    /// How many there are.
    fn size(&self) -> u64;

    /// Reads some, and returns how many. None is the end, or a failure.
    fn read(&self, offset: u64, out: &mut [u8]) -> usize;
}

/// What a track holds.
#[derive(Debug, Clone, Copy, PartialEq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum TrackKind {
    /// The colours are numbered as in ITU-T H.273.
    Video {
        size: [u32; 2],
        aspect: f64,
        frame_rate: f64,
        is_full_range: bool,
        primaries: u32,
        transfer: u32,
    },
    Audio {
        channels: u32,
        rate: u32,
    },
    Other,
}

/// What a file says about a track.
#[derive(Debug, Clone, Copy)]
pub struct Track {
    /// What it holds.
    pub kind: TrackKind,
    /// Three letters of ISO 639, and a zero.
    pub language: [u8; 4],
    /// In seconds, or 0 if the file does not say.
    pub duration: f64,
    /// The unit of its frames' times, in seconds.
    pub tick: f64,
}

struct Reader {
    source: Arc<dyn Source>,
    position: u64,
}

/// # Safety
/// `reader` must be the container's, and `out` must have `size` bytes.
unsafe extern "C" fn read(reader: Opaque, out: *mut u8, size: c_int) -> c_int {
    // SAFETY: the caller's promise.
    let (reader, out) = unsafe { (&mut *reader.cast::<Reader>(), std::slice::from_raw_parts_mut(out, size as usize)) };
    let wanted = reader.source.size().saturating_sub(reader.position).min(out.len() as u64) as usize;
    let count = if wanted == 0 { 0 } else { reader.source.read(reader.position, &mut out[..wanted]).min(wanted) };
    reader.position += count as u64;
    if count == 0 { END_OF_FILE } else { count as c_int }
}

/// # Safety
/// `reader` must be the container's.
unsafe extern "C" fn seek(reader: Opaque, offset: i64, whence: c_int) -> i64 {
    // SAFETY: the caller's promise.
    let reader = unsafe { &mut *reader.cast::<Reader>() };
    match (whence, u64::try_from(offset)) {
        (ASK_SIZE, _) => reader.source.size() as i64,
        (0, Ok(position)) => {
            reader.position = position;
            offset
        }
        _ => -1,
    }
}

/// An open file.
pub struct Container {
    format: *mut api::Format,
    io: *mut api::Io,
    reader: *mut Reader,
    api: &'static Api,
}

// SAFETY: it owns all that it points to, none of which belongs to a thread.
unsafe impl Send for Container {}

fn ratio([above, below]: Rational) -> Option<f64> {
    (above > 0 && below > 0).then(|| f64::from(above) / f64::from(below))
}

impl Container {
    /// Reads the file's tables. The file can lead FFmpeg to no other file, format or codec.
    pub fn open(source: Arc<dyn Source>) -> Result<Self, Error> {
        let (api, mut magic) = (Api::get()?, [0; 4]);
        source.read(0, &mut magic);
        let reader = Box::into_raw(Box::new(Reader { source, position: 0 }));
        // SAFETY: these are the calls that FFmpeg prescribes for custom input. A failed opening frees the format and
        // clears our pointer to it; the rest is freed when `this` is dropped.
        unsafe {
            let kind = (api.av_find_input_format)(if magic == WEBM_MAGIC { c"matroska" } else { c"mov" }.as_ptr());
            let buffer = allocated((api.av_mallocz)(BUFFER_SIZE));
            let io = (api.avio_alloc_context)(buffer, BUFFER_SIZE as c_int, 0, reader.cast(), read, null_mut(), seek);
            let mut this = Self { format: allocated((api.avformat_alloc_context)()), io: allocated(io), reader, api };
            (*this.format).io = io;
            for (name, value) in
                [(c"protocol_whitelist", c"none"), (c"format_whitelist", c"mov,matroska"), (c"codec_whitelist", CODECS)]
            {
                check((api.av_opt_set)(this.format.cast(), name.as_ptr(), value.as_ptr(), 0))?;
            }
            check((api.avformat_open_input)(&mut this.format, c"".as_ptr(), kind, null_mut()))?;
            check((api.avformat_find_stream_info)(this.format, null_mut())).map(|()| this)
        }
    }

    fn streams(&self) -> impl Iterator<Item = (*mut api::Stream, *const api::Parameters)> {
        // SAFETY: the format is open, and the offsets are those of the version that is loaded.
        unsafe {
            (0..(*self.format).stream_count as usize).map(|index| {
                let [fields, parameters] =
                    self.api.stream_offsets.map(|it| (*(*self.format).streams.add(index)).add(it));
                (fields.cast(), *parameters.cast::<*const api::Parameters>())
            })
        }
    }

    /// Describes each track.
    pub fn tracks(&self) -> Vec<Track> {
        // SAFETY: the format is open, and the offset is that of the version that is loaded.
        let whole = unsafe { *self.format.byte_add(self.api.duration_offset).cast::<i64>() }.max(0) as f64 / 1e6;
        let describe = |(stream, parameters): (*mut api::Stream, *const api::Parameters)| {
            // SAFETY: both belong to the open format, as does the entry of the dictionary, which is a key and a value.
            let (stream, [kind, _], codec, language) = unsafe {
                let entry = (self.api.av_dict_get)((*stream).metadata, c"language".as_ptr(), null_mut(), 0).as_ref();
                let language = entry.map_or(c"und", |entry| api::text(entry[1])).to_bytes();
                (&*stream, (*parameters).kind_and_id, Decoder::describe(self.api, parameters), language)
            };
            let (size @ [width, height], tick) = (codec.size(), ratio(stream.time_base).unwrap_or(0.0));
            let kind = match (kind, codec.channels(), codec.number(c"ar")) {
                (0, ..) if (1..=MAX_PIXELS).contains(&width.saturating_mul(height)) => TrackKind::Video {
                    size,
                    aspect: ratio(stream.pixel_aspect).unwrap_or(1.0) * f64::from(width) / f64::from(height),
                    frame_rate: ratio(stream.frame_rate).unwrap_or(30.0),
                    is_full_range: codec.number(c"color_range") == 2,
                    primaries: codec.number(c"color_primaries"),
                    transfer: codec.number(c"color_trc"),
                },
                (1, channels @ 1..=8, rate @ 1..) => TrackKind::Audio { channels, rate },
                _ => TrackKind::Other,
            };
            let language = std::array::from_fn(|at| language.get(at).copied().filter(|_| at < 3).unwrap_or(0));
            Track {
                kind,
                language,
                duration: if stream.duration > 0 { stream.duration as f64 * tick } else { whole },
                tick,
            }
        };
        self.streams().map(describe).collect()
    }

    /// Leaves out the packets of all other tracks, and makes a decoder for this one.
    pub fn select(&mut self, track: usize) -> Result<Decoder, Error> {
        let (_, parameters) = self.streams().nth(track).ok_or(Error::Unsupported)?;
        // SAFETY: the streams belong to the open format, and a codec's name is a static string.
        let (name, decoder) = unsafe {
            (self.streams().enumerate())
                .for_each(|(index, it)| (*it.0).discard = if index == track { 0 } else { DISCARD_ALL });
            (
                api::text((self.api.avcodec_get_name)((*parameters).kind_and_id[1])),
                Decoder::describe(self.api, parameters),
            )
        };
        let is_allowed = CODECS.to_bytes().split(|&byte| byte == b',').any(|it| it == name.to_bytes());
        if is_allowed { decoder.open(name) } else { Err(Error::Unsupported) }
    }

    /// The track's next packet.
    pub fn read(&mut self, track: usize) -> Option<Packet> {
        loop {
            let packet = Packet::empty(self.api);
            // SAFETY: both are valid, and ours.
            let stream = unsafe { check((self.api.av_read_frame)(self.format, packet.0)).map(|()| (*packet.0).stream) };
            if stream.ok()? as usize == track {
                return Some(packet);
            }
        }
    }

    /// Goes to the last packet at or before a time of the track's that decoding can start from, or else the first after.
    pub fn seek(&mut self, track: usize, time: i64) {
        if self.streams().nth(track).is_some() {
            // SAFETY: the format is open, and has that stream.
            let seek = |flags| unsafe { check((self.api.av_seek_frame)(self.format, track as c_int, time, flags)) };
            _ = seek(BACKWARDS).or_else(|_| seek(0));
        }
    }
}

impl Drop for Container {
    fn drop(&mut self) {
        // SAFETY: each is ours, and is freed after whatever uses it. FFmpeg may have replaced the buffer.
        unsafe {
            (self.api.avformat_close_input)(&mut self.format);
            (self.api.av_free)((*self.io).buffer);
            (self.api.avio_context_free)(&mut self.io);
            drop(Box::from_raw(self.reader));
        }
    }
}
