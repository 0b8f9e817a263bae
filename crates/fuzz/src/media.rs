//! The headers of sounds.

use setebos_media::compressed::{Adpcm, Atrac9, Codec, Mp3, Stream, Wave};

pub fn headers(bytes: &[u8]) -> bool {
    if let Some(&start) = bytes.first_chunk() {
        assert_ne!(Atrac9::parse(start).map(|it| it.superframe_size()), Some(0));
        _ = (Mp3(u32::from_be_bytes(start)).shape(), Mp3(u32::from_be_bytes(start)).flags());
    }
    let mut adpcm = Adpcm::default();
    assert!(bytes.as_chunks().0.iter().filter_map(|unit| adpcm.decode(unit)).flatten().all(f32::is_finite));
    let wave = Wave::parse(bytes).inspect(|wave| assert_ne!(wave.coding.unit(wave.channels).0, 0));
    wave.is_ok() | [Codec::Mp3, Codec::Adts].into_iter().any(|codec| has_frame(codec, bytes))
}

fn has_frame(codec: Codec, bytes: &[u8]) -> bool {
    Stream::new(codec).expect("FFmpeg is installed").peek(bytes).is_ok()
}
