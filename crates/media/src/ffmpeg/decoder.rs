//! Packets in, and frames out.

use std::ffi::CStr;
use std::ptr::{null, null_mut};

use super::api::{self, Api, Opaque, Parameters};
use super::{Decoded, Error, MAX_PIXELS, allocated, check};

const MAX_PACKET: usize = 256 << 20;
/// Decoders may read this far past their data.
const PADDING: usize = 64;
/// Each thread delays a movie's pictures by one.
const MAX_THREADS: usize = 6;

/// Compressed data.
pub struct Packet(pub(super) *mut api::Packet, &'static Api);

impl Packet {
    pub(super) fn empty(api: &'static Api) -> Self {
        // SAFETY: it has no conditions.
        Self(allocated(unsafe { (api.av_packet_alloc)() }), api)
    }

    /// A copy of `bytes`. The frame that comes of it has its `time`.
    pub fn new(bytes: &[u8], time: i64) -> Result<Self, Error> {
        let packet = Self::empty(Api::get()?);
        let size = Some(bytes.len()).filter(|size| (1..=MAX_PACKET).contains(size)).ok_or(Error::Damaged)?;
        // SAFETY: the packet is ours, and has `size` bytes once the call has succeeded.
        unsafe {
            check((packet.1.av_new_packet)(packet.0, size as i32))?;
            (*packet.0).data.copy_from_nonoverlapping(bytes.as_ptr(), size);
            (*packet.0).time = time;
        }
        Ok(packet)
    }
}

impl Drop for Packet {
    fn drop(&mut self) {
        // SAFETY: it is ours, and is not used again.
        unsafe { (self.1.av_packet_free)(&mut self.0) }
    }
}

/// The state of one stream's codec.
pub struct Decoder(Opaque, &'static Api);

// SAFETY: a context may be used from any thread, one at a time, which `&mut` and the lack of `Sync` ensure.
unsafe impl Send for Decoder {}

impl Decoder {
    /// For FFmpeg's codec of this name, with the bytes that configure it, and the size of its packets if that is fixed.
    pub fn new(name: &CStr, configuration: &[u8], packet_size: usize) -> Result<Self, Error> {
        let api = Api::get()?;
        // SAFETY: the parameters are ours, and own the padded copy, until we free them.
        unsafe {
            let codec = (api.avcodec_find_decoder_by_name)(name.as_ptr()).as_ref().ok_or(Error::Unsupported)?;
            let mut parameters = allocated((api.avcodec_parameters_alloc)());
            (*parameters).kind_and_id = codec.kind_and_id;
            if !configuration.is_empty() {
                let copy = allocated((api.av_mallocz)(configuration.len() + PADDING));
                copy.copy_from_nonoverlapping(configuration.as_ptr(), configuration.len());
                ((*parameters).extra, (*parameters).extra_size) = (copy, configuration.len() as i32);
            }
            let decoder = Self::describe(api, parameters);
            (api.avcodec_parameters_free)(&mut parameters);
            (api.av_opt_set_int)(decoder.0, c"block_align".as_ptr(), packet_size as i64, 0);
            decoder.open(name)
        }
    }

    /// One that can only be asked about its stream, until it is opened.
    ///
    /// # Safety
    /// `parameters` must be valid.
    pub(super) unsafe fn describe(api: &'static Api, parameters: *const Parameters) -> Self {
        // SAFETY: the context is new. If the copy fails, opening it does too.
        unsafe {
            let context = allocated((api.avcodec_alloc_context3)(null()));
            (api.avcodec_parameters_to_context)(context, parameters);
            Self(context, api)
        }
    }

    pub(super) fn open(self, name: &CStr) -> Result<Self, Error> {
        let (api, threads) = (self.1, std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS));
        // SAFETY: the context is ours and not yet open, and the names are C strings.
        unsafe {
            let codec = (api.avcodec_find_decoder_by_name)(name.as_ptr()).as_ref().ok_or(Error::Unsupported)?;
            (api.av_opt_set_int)(self.0, c"threads".as_ptr(), threads as i64, 0);
            (api.av_opt_set_int)(self.0, c"max_pixels".as_ptr(), MAX_PIXELS.into(), 0);
            check((api.avcodec_open2)(self.0, codec, null_mut())).map(|()| self)
        }
    }

    /// Takes a packet. `None` ends the stream, which lets out the frames that are held back.
    pub fn send(&mut self, packet: Option<&Packet>) -> Result<(), Error> {
        // SAFETY: both are valid, and the packet is only referred to.
        check(unsafe { (self.1.avcodec_send_packet)(self.0, packet.map_or(null(), |packet| packet.0)) })
    }

    /// The next frame, if one is ready.
    pub fn receive(&mut self) -> Option<Decoded> {
        let frame = Decoded::empty(self.1);
        // SAFETY: both are valid, and ours.
        (unsafe { (self.1.avcodec_receive_frame)(self.0, frame.0) } == 0).then_some(frame)
    }

    /// Forgets the stream so far.
    pub fn reset(&mut self) {
        // SAFETY: only an open context leaves this module.
        unsafe { (self.1.avcodec_flush_buffers)(self.0) }
    }

    /// What the stream says of itself, by the name of FFmpeg's option, or 0.
    pub fn number(&self, name: &CStr) -> u32 {
        let mut value = 0;
        // SAFETY: it reads the context, and writes one number.
        unsafe { (self.1.av_opt_get_int)(self.0, name.as_ptr(), 0, &mut value) };
        value.try_into().unwrap_or(0)
    }

    pub(super) fn size(&self) -> [u32; 2] {
        let [mut width, mut height] = [0; 2];
        // SAFETY: it reads the context, and writes two numbers.
        unsafe { (self.1.av_opt_get_image_size)(self.0, c"video_size".as_ptr(), 0, &mut width, &mut height) };
        [width, height].map(|side| side.max(0) as u32)
    }

    pub(super) fn channels(&self) -> u32 {
        let mut layout = [0; 3];
        // SAFETY: zeros are an empty layout, whose second half-word is its count. We free what the copy holds.
        unsafe {
            (self.1.av_opt_get_chlayout)(self.0, c"ch_layout".as_ptr(), 0, &mut layout);
            let count = (layout[0] >> 32) as u32;
            (self.1.av_channel_layout_uninit)(&mut layout);
            count
        }
    }
}

impl Drop for Decoder {
    fn drop(&mut self) {
        // SAFETY: it is ours, and is not used again.
        unsafe { (self.1.avcodec_free_context)(&mut self.0) }
    }
}
