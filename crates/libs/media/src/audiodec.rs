//! `libSceAudiodec`: ATRAC9, MP3 and AAC, a frame at a time.

use parking_lot::Mutex;
use setebos_abi::{Ptr, SceError, SceResult, export, word};
use setebos_kernel::{Handles, library_state};
use setebos_media::Encoding;
use setebos_media::compressed::{Atrac9, Codec, Fault, Shape, Stream};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::open_stream;

const LIBRARY: &str = "libSceAudiodec";

const FAILED: SceError = SceError(0x807f_0000);
const INVALID_TYPE: SceError = SceError(0x807f_0001);
const INVALID_ARGUMENT: SceError = SceError(0x807f_0002);
const INVALID_CONTROL: SceError = SceError(0x807f_0008);
const INVALID_SETTINGS: SceError = SceError(0x807f_0009);
const INVALID_FACTS: SceError = SceError(0x807f_000a);
const INVALID_INPUT: SceError = SceError(0x807f_000d);
const INVALID_OUTPUT: SceError = SceError(0x807f_000e);
const INVALID_HANDLE: SceError = SceError(0x807f_000f);
const INVALID_WORD_LENGTH: SceError = SceError(0x807f_0010);
const INVALID_INPUT_SIZE: SceError = SceError(0x807f_0011);
const INVALID_OUTPUT_SIZE: SceError = SceError(0x807f_0012);

const ATRAC9: u32 = 1;
const MP3: u32 = 2;
const AAC: u32 = 3;

word! {
    struct Handle(u32);
}

/// Each of the four starts with its own size.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Control {
    settings: Ptr<u32>,
    facts: Ptr<u32>,
    input: Ptr<Buffer>,
    output: Ptr<Buffer>,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Buffer {
    own_size: u64,
    start: Ptr<u8>,
    /// What there is, and afterwards what was used.
    size: u32,
    padding: u32,
}

#[derive(Default)]
struct Decoders(Handles<Mutex<(Stream, Encoding)>>);

library_state!(Decoders);

impl Control {
    fn describe(&self, stream: &Stream, status: u32) -> SceResult {
        let Shape { bytes, length, channels, rate } = stream.shape();
        let facts = match stream.codec() {
            Codec::Atrac9(it) => {
                let next = Some(stream.unread_bytes()).filter(|&it| it > 0).unwrap_or(it.superframe_size());
                let rate = rate as usize;
                [channels, 8 * bytes * rate / length, rate, it.superframe_size(), it.frames, next, length]
                    .map(|it| it as u32)
                    .into()
            }
            Codec::Mp3 => {
                let [a, b, c, d, e, f] = stream.mp3.flags();
                vec![stream.mp3.0, u32::from_le_bytes([a, b, c, d]), u32::from_le_bytes([e, f, 0, 0])]
            }
            _ => vec![rate, channels as u32, (length > 1024).into()],
        };
        self.facts.at(1).write_slice(&[&facts[..], &[status]].concat()).map_err(|_| INVALID_FACTS)
    }
}

#[export(also = "sceAudiodecTermLibrary")]
fn sceAudiodecInitLibrary(codec: u32) -> SceResult {
    if matches!(codec, ATRAC9 | MP3 | AAC) { Ok(()) } else { Err(INVALID_TYPE) }
}

#[export]
fn sceAudiodecCreateDecoder(all: &Decoders, control: Ptr<Control>, codec: u32) -> SceResult<Handle> {
    sceAudiodecInitLibrary(codec)?;
    let control = control.read().map_err(|_| INVALID_CONTROL)?;
    let setting = |index| control.settings.at(index).read().map_err(|_| INVALID_SETTINGS);
    let encoding =
        *[Encoding::I32, Encoding::I16, Encoding::F32].get(setting(1)? as usize).ok_or(INVALID_WORD_LENGTH)?;
    let codec = match codec {
        ATRAC9 => Codec::Atrac9(Atrac9::parse(setting(2)?.to_le_bytes()).ok_or(INVALID_ARGUMENT)?),
        MP3 => Codec::Mp3,
        _ if setting(2)? == 1 => Codec::Adts,
        _ => Codec::RawAac { rate_index: setting(3)?.min(255) as u8, channels: setting(4)?.min(255) as u8 },
    };
    let stream = open_stream(codec).ok_or(INVALID_ARGUMENT)?;
    control.describe(&stream, 0).map(|()| Handle(all.0.insert(Mutex::new((stream, encoding)))))
}

#[export]
fn sceAudiodecDeleteDecoder(all: &Decoders, decoder: Handle) -> SceResult {
    all.0.remove(decoder.0).map(drop).ok_or(INVALID_HANDLE)
}

#[export]
fn sceAudiodecClearContext(all: &Decoders, decoder: Handle) -> SceResult {
    all.0.get(decoder.0).map(|decoder| decoder.lock().0.reset()).ok_or(INVALID_HANDLE)
}

#[export]
fn sceAudiodecDecode(all: &Decoders, decoder: Handle, control: Ptr<Control>) -> SceResult {
    let (decoder, control) =
        (all.0.get(decoder.0).ok_or(INVALID_HANDLE)?, control.read().map_err(|_| INVALID_CONTROL)?);
    let input = control.input.read().and_then(|it| it.start.bytes(it.size.into())).map_err(|_| INVALID_INPUT)?;
    let output = control.output.read().and_then(|it| it.start.bytes_mut(it.size.into())).map_err(|_| INVALID_OUTPUT)?;
    let (stream, encoding) = &mut *decoder.lock();
    let (consumed, produced, result) = match stream.peek(input) {
        Err(Fault::Short) => (0, 0, Err(INVALID_INPUT_SIZE)),
        Err(Fault::Damaged(bytes)) => (bytes, 0, Err(FAILED)),
        Ok((_, samples)) if samples.len() * encoding.size() > output.len() => (0, 0, Err(INVALID_OUTPUT_SIZE)),
        Ok((shape, samples)) => {
            encoding.write(samples.iter().copied(), output);
            (shape.bytes, samples.len() * encoding.size(), Ok(()))
        }
    };
    if result.is_ok() {
        stream.advance();
    }
    control.input.update(|it| it.size = consumed as u32).map_err(|_| INVALID_INPUT)?;
    control.output.update(|it| it.size = produced as u32).map_err(|_| INVALID_OUTPUT)?;
    control.describe(stream, result.map_or_else(|error| error.0, |()| 0)).and(result)
}
