//! The functions that we call, and the first fields of some structures, which are alike in every version that we load.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::path::PathBuf;
use std::sync::OnceLock;

use libloading::Library;

use super::Error;

/// The major versions of libavcodec and libavformat, newest first. That of libavutil is two less.
const VERSIONS: [u32; 5] = [63, 62, 61, 60, 59];
const QUIET: c_int = -8;

pub const END_OF_FILE: c_int = -0x2046_4f45;

pub type Opaque = *mut c_void;
pub type ReadFn = unsafe extern "C" fn(Opaque, *mut u8, c_int) -> c_int;
pub type SeekFn = unsafe extern "C" fn(Opaque, i64, c_int) -> i64;
/// A numerator and a denominator.
pub type Rational = [c_int; 2];

#[repr(C)]
pub struct Codec {
    names: [*const c_char; 2],
    pub kind_and_id: [c_int; 2],
}

#[repr(C)]
pub struct Parameters {
    pub kind_and_id: [c_int; 2],
    tag: u32,
    pub extra: *mut u8,
    pub extra_size: c_int,
}

#[repr(C)]
pub struct Packet {
    buffer: Opaque,
    pub time: i64,
    decoding_time: i64,
    pub data: *mut u8,
    size: c_int,
    pub stream: c_int,
}

#[repr(C)]
pub struct Frame {
    pub planes: [*const u8; 8],
    pub pitches: [c_int; 8],
    more_planes: Opaque,
    pub size: [c_int; 2],
    pub samples: c_int,
    pub format: c_int,
    varying: [c_int; 4],
    pub time: i64,
}

#[repr(C)]
pub struct Format {
    classes: [Opaque; 4],
    pub io: *mut Io,
    flags: c_int,
    pub stream_count: u32,
    pub streams: *const *mut u8,
}

#[repr(C)]
pub struct Io {
    class: Opaque,
    pub buffer: Opaque,
}

/// The part of a stream that starts at [`Api::stream_offsets`]' first.
#[repr(C)]
pub struct Stream {
    pub time_base: Rational,
    start: i64,
    pub duration: i64,
    frames: i64,
    disposition: c_int,
    pub discard: c_int,
    pub pixel_aspect: Rational,
    pub metadata: Opaque,
    pub frame_rate: Rational,
}

macro_rules! functions {
    ($($library:ident { $(fn $name:ident($($argument:ty),*) $(-> $result:ty)?;)* })*) => {
        pub struct Api {
            /// Where a stream has its [`Stream`], and its pointer to [`Parameters`].
            pub stream_offsets: [usize; 2],
            /// Where a format has its duration, in microseconds.
            pub duration_offset: usize,
            _libraries: [Library; 3],
            $($(pub $name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*)*
        }

        fn load(version: u32) -> Result<Api, libloading::Error> {
            $(let $library = open(stringify!($library), version)?;)*
            Ok(Api {
                stream_offsets: if version == 59 { [16, 208] } else { [32, 16] },
                duration_offset: if version <= 60 { 72 } else { 104 },
                // SAFETY: the types are those of FFmpeg's headers, and the libraries stay loaded beside the pointers.
                $($($name: *unsafe { $library.get(stringify!($name).as_bytes()) }?,)*)*
                _libraries: [$($library),*],
            })
        }
    };
}

functions! {
    avutil {
        fn av_log_set_level(c_int);
        fn av_mallocz(usize) -> *mut u8;
        fn av_free(Opaque);
        fn av_frame_alloc() -> *mut Frame;
        fn av_frame_free(*mut *mut Frame);
        fn av_get_pix_fmt_name(c_int) -> *const c_char;
        fn av_dict_get(Opaque, *const c_char, Opaque, c_int) -> *const [*const c_char; 2];
        fn av_opt_set(Opaque, *const c_char, *const c_char, c_int) -> c_int;
        fn av_opt_set_int(Opaque, *const c_char, i64, c_int) -> c_int;
        fn av_opt_get_int(Opaque, *const c_char, c_int, *mut i64) -> c_int;
        fn av_opt_get_image_size(Opaque, *const c_char, c_int, *mut c_int, *mut c_int) -> c_int;
        fn av_opt_get_chlayout(Opaque, *const c_char, c_int, *mut [u64; 3]) -> c_int;
        fn av_channel_layout_uninit(*mut [u64; 3]);
    }
    avcodec {
        fn avcodec_get_name(c_int) -> *const c_char;
        fn avcodec_find_decoder_by_name(*const c_char) -> *const Codec;
        fn avcodec_alloc_context3(*const Codec) -> Opaque;
        fn avcodec_free_context(*mut Opaque);
        fn avcodec_parameters_alloc() -> *mut Parameters;
        fn avcodec_parameters_free(*mut *mut Parameters);
        fn avcodec_parameters_to_context(Opaque, *const Parameters) -> c_int;
        fn avcodec_open2(Opaque, *const Codec, Opaque) -> c_int;
        fn avcodec_send_packet(Opaque, *const Packet) -> c_int;
        fn avcodec_receive_frame(Opaque, *mut Frame) -> c_int;
        fn avcodec_flush_buffers(Opaque);
        fn av_packet_alloc() -> *mut Packet;
        fn av_packet_free(*mut *mut Packet);
        fn av_new_packet(*mut Packet, c_int) -> c_int;
    }
    avformat {
        fn avio_alloc_context(*mut u8, c_int, c_int, Opaque, ReadFn, Opaque, SeekFn) -> *mut Io;
        fn avio_context_free(*mut *mut Io);
        fn av_find_input_format(*const c_char) -> Opaque;
        fn avformat_alloc_context() -> *mut Format;
        fn avformat_open_input(*mut *mut Format, *const c_char, Opaque, Opaque) -> c_int;
        fn avformat_find_stream_info(*mut Format, Opaque) -> c_int;
        fn avformat_close_input(*mut *mut Format);
        fn av_read_frame(*mut Format, *mut Packet) -> c_int;
        fn av_seek_frame(*mut Format, c_int, i64, c_int) -> c_int;
    }
}

fn open(name: &str, version: u32) -> Result<Library, libloading::Error> {
    let version = if name == "avutil" { version - 2 } else { version };
    let file = if cfg!(windows) { format!("{name}-{version}.dll") } else { format!("lib{name}.so.{version}") };
    let folder = std::env::var_os("SETEBOS_FFMPEG").map(PathBuf::from).unwrap_or_default();
    // Windows looks beside a DLL for those that it needs only when it is told to, and given a full path.
    #[cfg(windows)]
    if let Ok(folder) = std::path::absolute(&folder) {
        use libloading::os::windows::{LOAD_WITH_ALTERED_SEARCH_PATH, Library};
        // SAFETY: as below.
        return unsafe { Library::load_with_flags(folder.join(file), LOAD_WITH_ALTERED_SEARCH_PATH) }.map(Into::into);
    }
    // SAFETY: FFmpeg's libraries do nothing on loading but set up their own state.
    unsafe { Library::new(folder.join(file)) }
}

impl Api {
    pub fn get() -> Result<&'static Self, Error> {
        static API: OnceLock<Option<Api>> = OnceLock::new();
        let find = || {
            // SAFETY: it only stores the number.
            VERSIONS.into_iter().find_map(|it| load(it).ok()).inspect(|api| unsafe { (api.av_log_set_level)(QUIET) })
        };
        API.get_or_init(find).as_ref().ok_or(Error::Absent)
    }
}

/// # Safety
/// `text` must be null, or a C string that outlives the result.
pub unsafe fn text<'a>(text: *const c_char) -> &'a CStr {
    // SAFETY: the caller's promise.
    if text.is_null() { c"" } else { unsafe { CStr::from_ptr(text) } }
}
