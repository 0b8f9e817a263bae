//! How a renderer is set up.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use raw_window_handle::{RawDisplayHandle, RawWindowHandle};

use crate::Scale;

/// How a renderer is set up.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Where flips are shown.
    pub window: Option<Window>,
    /// The internal resolution.
    pub scale: Scale,
    /// The file in which pipelines are kept between runs. Making the renderer compiles all that it names.
    pub cache: Option<PathBuf>,
    /// Hears how that is going.
    pub progress: Option<Progress>,
    /// Whether the pixels of each flip are copied to the CPU.
    pub read_back_pictures: bool,
    /// While this is set, they are copied whatever `read_back_pictures` says.
    pub read_back_now: Arc<AtomicBool>,
    /// Whether Vulkan's validation layer runs, with its synchronisation checks. Any message is then an error.
    pub validate: bool,
    /// A part of the name of the device to use. By default the most capable one is taken.
    pub device: Option<String>,
    /// Optional extensions to do without, by a part of their names. `all` names every one.
    pub without: Vec<String>,
    /// The most bytes of buffers and images to keep. By default, three quarters of the device's memory.
    pub memory_budget: Option<u64>,
    /// A folder that receives the SPIR-V of every translated shader.
    pub dump_shaders: Option<PathBuf>,
}

impl Options {
    /// The defaults, with the diagnostic switches of the environment: `SETEBOS_VULKAN_VALIDATE`, `_DEVICE`,
    /// `_WITHOUT`, `_BUDGET_MIB` and `_DUMP_SHADERS`.
    pub fn from_environment() -> Self {
        let variable =
            |name: &str| std::env::var(format!("SETEBOS_VULKAN_{name}")).ok().filter(|text| !text.is_empty());
        Self {
            validate: variable("VALIDATE").is_some_and(|value| value != "0"),
            device: variable("DEVICE"),
            without: variable("WITHOUT").iter().flat_map(|list| list.split(',')).map(str::to_owned).collect(),
            memory_budget: variable("BUDGET_MIB")
                .and_then(|text| text.parse::<u32>().ok())
                .map(|mib| u64::from(mib) << 20),
            dump_shaders: variable("DUMP_SHADERS").map(PathBuf::from),
            ..Self::default()
        }
    }

    /// Whether an optional ability may be used.
    pub(crate) fn allows(&self, name: &str) -> bool {
        !self.without.iter().any(|part| part == "all" || name.contains(part.as_str()))
    }
}

/// Is told how many of how many things have been made, and says whether to wait for the rest. In its last call, the two
/// numbers are equal.
#[derive(Clone)]
pub struct Progress(pub Arc<dyn Fn(usize, usize) -> bool + Send + Sync>);

impl std::fmt::Debug for Progress {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Progress")
    }
}

/// How a picture is stretched to the window.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scaling {
    /// With a bilinear filter.
    #[default]
    Smooth,
    /// By the nearest pixel.
    Sharp,
}

/// Gives the size of a window in pixels. It is called from other threads than the window's.
pub type WindowSize = Arc<dyn Fn() -> [u32; 2] + Send + Sync>;

/// A window of the host.
#[derive(Clone)]
pub struct Window {
    pub(crate) display: RawDisplayHandle,
    pub(crate) handle: RawWindowHandle,
    pub(crate) size: WindowSize,
    /// Whether pictures wait for the monitor's refresh rather than tear.
    pub vsync: bool,
    /// How pictures are stretched. They always keep their aspect ratio.
    pub scaling: Scaling,
}

// SAFETY: the handles are only passed to Vulkan, which takes them on any thread.
unsafe impl Send for Window {}
// SAFETY: likewise, and nothing is changed through a shared reference.
unsafe impl Sync for Window {}

impl Window {
    /// Wraps a window's handles.
    ///
    /// # Safety
    /// The handles must stay valid for as long as a renderer made with this, or one of its pictures, is used.
    pub unsafe fn new(display: RawDisplayHandle, handle: RawWindowHandle, size: WindowSize) -> Self {
        Self { display, handle, size, vsync: true, scaling: Scaling::default() }
    }
}

impl std::fmt::Debug for Window {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.handle.fmt(f)
    }
}
