//! The GPU and the display, and how they reach the host.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use setebos_abi::Ambient;
use setebos_gpu::job::Job;
use setebos_gpu::{Counters, Error, Flip, Gpu, Listener, Picture, QueueId, Renderer, ScanOut, StreamError};
use setebos_kernel::{AwaitGpu, Ending, FloatControl, Process};

use crate::driver::Interrupts;
use crate::video_out::Display;

/// The exit status of a title that needs a GPU and cannot have one.
const NO_DEVICE_STATUS: i32 = 2;
/// How long the last flips of a title that has ended may take.
const LAST_FLIPS: Duration = Duration::from_secs(10);

/// Makes the renderer, or says why there is none and how to mend that.
pub type OpenRenderer = Box<dyn Fn() -> Result<Box<dyn Renderer>, String> + Send + Sync>;

/// Receives what the display shows.
pub trait Screen: Send + Sync {
    /// A flip takes effect; with no picture, the screen is blank. The title hears of the flip when this returns.
    fn flip(&self, picture: Option<&dyn Picture>);

    /// The command thread has recorded a frame, and these are the renderer's counts so far.
    fn frame_recorded(&self, _counters: Counters) {}

    /// The frame to capture, counting flips from 0.
    fn frame_to_capture(&self) -> Option<u64> {
        None
    }

    /// Whether to capture the frame that is beginning, too.
    fn wants_capture(&self) -> bool {
        false
    }

    /// A captured frame, as a job.
    fn captured(&self, _job: Result<Job, Error>) {}
}

/// The host's side of graphics.
pub struct Devices {
    /// Called once, when the title first needs the GPU.
    pub open_renderer: OpenRenderer,
    /// Where flips go.
    pub screen: Arc<dyn Screen>,
    /// Whether flips wait for the vertical blank.
    pub throttled: bool,
}

static HARDWARE: OnceLock<Result<Hardware, String>> = OnceLock::new();

pub(crate) struct Hardware {
    pub gpu: Arc<Gpu>,
    pub display: Arc<Display>,
    pub interrupts: Arc<Interrupts>,
}

impl Hardware {
    fn start(process: &'static Process) -> Result<Self, String> {
        let devices = process.provided::<Devices>().ok_or("this process has no graphics devices")?;
        let (display, interrupts) = (Display::new(process, devices).map_err(|it| it.to_string())?, Arc::default());
        let wiring = Wiring {
            process,
            screen: Arc::clone(&devices.screen),
            display: Arc::clone(&display),
            interrupts: Arc::clone(&interrupts),
        };
        let gpu =
            Gpu::start(process.memory(), (devices.open_renderer)()?, Arc::new(wiring)).map_err(|it| it.to_string())?;
        display.start(Arc::clone(&gpu)).map_err(|error| error.to_string())?;
        process.provide(AwaitGpu(|| _ = Self::started().map(|it| it.gpu.settle())));
        Ok(Self { gpu, display, interrupts })
    }

    /// The hardware, if the title has used it.
    pub fn started() -> Option<&'static Self> {
        HARDWARE.get()?.as_ref().ok()
    }
}

impl Ambient for Hardware {
    #[inline]
    fn get() -> &'static Self {
        let process = <Process as Ambient>::get();
        // The threads that start here, the driver's too, must not inherit the title's float modes.
        let start = || FloatControl::as_host(|| Self::start(process)).inspect_err(|reason| tracing::error!("{reason}"));
        HARDWARE.get_or_init(start).as_ref().unwrap_or_else(|_| process.exit(NO_DEVICE_STATUS))
    }
}

/// Lets the flips that a title has queued reach the screen.
pub fn finish() {
    if let Some(hardware) = Hardware::started() {
        // A failure has been reported already.
        _ = hardware.gpu.settle();
        hardware.display.drain(LAST_FLIPS);
    }
}

/// Has the renderer store what makes the next run faster.
pub fn save_caches() {
    // With the command thread gone, the caches stay as they were last stored.
    Hardware::started().inspect(|it| _ = it.gpu.with_renderer(|renderer| renderer.save()));
}

/// The renderer's counters, if the title has used the GPU.
pub fn counters() -> Counters {
    Hardware::started().and_then(|it| it.gpu.with_renderer(|renderer| renderer.counters()).ok()).unwrap_or_default()
}

struct Wiring {
    screen: Arc<dyn Screen>,
    process: &'static Process,
    display: Arc<Display>,
    interrupts: Arc<Interrupts>,
}

impl Listener for Wiring {
    fn interrupt(&self, queue: QueueId, context: u32) {
        self.interrupts.deliver(queue, context);
    }

    fn flip_reached(&self, flip: Flip) -> Option<ScanOut> {
        self.display.flip_reached(flip)
    }

    fn flip_ready(&self, flip: Flip, picture: Option<Box<dyn Picture>>) {
        self.display.flip_ready(flip, picture);
    }

    fn frame_recorded(&self, counters: Counters) {
        self.screen.frame_recorded(counters);
    }

    fn frame_to_capture(&self) -> Option<u64> {
        self.screen.frame_to_capture()
    }

    fn wants_capture(&self) -> bool {
        self.screen.wants_capture()
    }

    fn captured(&self, job: Result<Job, Error>) {
        self.screen.captured(job);
    }

    fn error(&self, error: StreamError) {
        let kind = match &error.cause {
            Error::Device(_) => {
                return self.process.end(Ending::Faulted(format!("the GPU has failed: {error}")));
            }
            Error::Unsupported(what) => format!("GPU: {what}"),
            Error::Shader(address, _) => format!("GPU: the shader at {address}"),
            _ => format!("GPU: {}", error.packet),
        };
        self.process.warn(&kind, error);
    }
}
