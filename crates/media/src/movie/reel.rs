//! One track of a movie. Each has its own place in the file, so that none waits for another to be read.

use std::sync::Arc;

use crate::ffmpeg::{Container, Decoded, Decoder, Error, Source, Track, TrackKind};

/// Sound is decoded from this many seconds before a jump's target, because its frames overlap.
const RUN_UP: f64 = 0.1;

/// A frame, and when it starts and ends, in seconds.
#[expect(missing_docs, reason = "the names say it all")]
pub struct Timed {
    pub frame: Decoded,
    pub start: f64,
    pub end: f64,
}

/// A track that is being decoded.
pub struct Reel {
    container: Container,
    decoder: Decoder,
    index: usize,
    track: Track,
    /// Frames that end by this time are left out.
    target: f64,
    last_end: f64,
    is_draining: bool,
}

impl Reel {
    /// Opens a file's track.
    pub fn open(source: Arc<dyn Source>, index: usize) -> Result<Self, Error> {
        let mut container = Container::open(source)?;
        let (track, decoder) = (*container.tracks().get(index).ok_or(Error::Damaged)?, container.select(index)?);
        Ok(Self { container, decoder, index, track, target: 0.0, last_end: 0.0, is_draining: false })
    }

    /// Makes the next frame the one that is showing at `time`.
    pub fn seek(&mut self, time: f64) {
        let run_up = if matches!(self.track.kind, TrackKind::Audio { .. }) { RUN_UP } else { 0.0 };
        self.container.seek(self.index, ((time - run_up) / self.track.tick) as i64);
        self.decoder.reset();
        (self.target, self.last_end, self.is_draining) = (time, time, false);
    }

    fn timed(&mut self, frame: Decoded) -> Timed {
        let start = frame.time().map_or(self.last_end, |time| time as f64 * self.track.tick);
        self.last_end = match self.track.kind {
            TrackKind::Video { frame_rate, .. } => start + frame_rate.recip().min(1.0),
            TrackKind::Audio { rate, .. } => start + frame.length() as f64 / f64::from(rate),
            TrackKind::Other => start,
        };
        Timed { frame, start, end: self.last_end }
    }
}

impl Iterator for Reel {
    /// A damaged packet is an error, after which the track goes on.
    type Item = Result<Timed, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            match self.decoder.receive().map(|frame| self.timed(frame)) {
                Some(timed) if timed.end > self.target + 1e-6 => return Some(Ok(timed)),
                Some(_) => {}
                None if self.is_draining => return None,
                None => {
                    let packet = self.container.read(self.index);
                    self.is_draining = packet.is_none();
                    if let Err(error) = self.decoder.send(packet.as_ref()) {
                        return Some(Err(error));
                    }
                }
            }
        }
    }
}
