//! Connects the renderer, and takes each flip to the window, the hashes and the dumps.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use parking_lot::Mutex;
use serde::Serialize;
use setebos_gpu::job::Job;
use setebos_gpu::{Counters, Picture, Renderer};
use setebos_host::Host;
use setebos_kernel::{Ending, Process};
use setebos_libs_graphics::{Devices, Screen};
use setebos_overlay::{Desk, Prompt};
use setebos_vulkan::{Progress, Scaling, VulkanRenderer, Window};
use sha2::{Digest, Sha256};

use crate::devices::Flips;
use crate::meter::Tally;
use crate::settings::{self, Graphics};
use crate::snapshots::Snapshots;
use crate::{Error, Frame, FrameReader, Options, Scale, Title};

/// How many frames' times are kept: the latest, of some hours of play.
const MAX_FRAME_TIMES: usize = 1 << 20;

/// When flips happened, in milliseconds.
#[derive(Default, Serialize)]
pub struct FrameTimes {
    /// From the start of the process.
    first_frame_ms: Option<f64>,
    median_frame_ms: Option<f32>,
    p99_frame_ms: Option<f32>,
    longest_frame_ms: Option<f32>,
}

#[derive(Default)]
struct Record {
    hashes: Option<(PathBuf, File)>,
    /// The times of the first and the last flip.
    span: Option<[f64; 2]>,
    intervals: std::collections::VecDeque<f32>,
    /// Whether the run is over, so that later flips do not count.
    closed: bool,
    failure: Option<Error>,
    /// How the capture went, once it has ended.
    captured: Option<Result<(), Error>>,
}

pub struct Display {
    process: &'static Process,
    flips: Flips,
    last_flip: Option<u64>,
    dumps: Option<PathBuf>,
    reader: Option<FrameReader>,
    capture: Option<(PathBuf, u64)>,
    record: Mutex<Record>,
    tally: Mutex<Tally>,
    snapshots: Arc<Snapshots>,
}

fn window(host: &Host, options: &Options, graphics: &Graphics) -> Window {
    let surface = host.surface();
    let (display, handle) = (surface.display, surface.window);
    // SAFETY: `run` never drops the host, so its window lasts as long as the process.
    let mut window = unsafe { Window::new(display, handle, Arc::new(move || surface.size().into())) };
    window.vsync = graphics.vsync && !options.no_vsync;
    let is_sharp = options.sharp || graphics.scaling == settings::Scaling::Sharp;
    window.scaling = if is_sharp { Scaling::Sharp } else { Scaling::Smooth };
    window
}

/// Shows a bar while the pipelines of earlier runs are made, and lets the player stop waiting for them.
fn progress_bar(desk: Arc<Desk>) -> Progress {
    let ticket = Mutex::new(None);
    Progress(Arc::new(move |done, total| {
        let mut ticket = ticket.lock();
        let bar = ticket.get_or_insert_with(|| desk.open(Prompt::new("Preparing shaders", &["Skip"])));
        bar.update(|prompt| prompt.progress = Some((100 * done / total) as u32));
        let waits = bar.answer().is_none();
        ticket.take_if(|_| done == total);
        waits
    }))
}

impl Display {
    pub fn connect(
        process: &'static Process,
        title: &Title,
        options: &Options,
        graphics: &Graphics,
        host: Option<&Host>,
        flips: &Flips,
        snapshots: &Arc<Snapshots>,
    ) -> Result<Arc<Self>, Error> {
        let create = |path: &PathBuf| Ok::<_, Error>((path.clone(), File::create(path).map_err(Error::at(path))?));
        let record = Record { hashes: options.frame_hashes.as_ref().map(create).transpose()?, ..Record::default() };
        options.dump_frames.iter().try_for_each(|folder| fs::create_dir_all(folder).map_err(Error::at(folder)))?;
        let environment = setebos_vulkan::Options::from_environment();
        let vulkan = setebos_vulkan::Options {
            window: host.map(|host| window(host, options, graphics)),
            scale: options.resolution.or(Scale::from_percent(graphics.resolution.0.unsigned_abs())).unwrap_or_default(),
            device: environment.device.clone().or(Some(graphics.gpu.clone()).filter(|name| !name.is_empty())),
            read_back_now: snapshots.wants_picture.clone(),
            cache: Some(options.home.cache.join("pipelines").join(title.storage_name())),
            progress: host.map(|host| progress_bar(host.dialogs())),
            read_back_pictures: options.frame_hashes.is_some()
                || options.dump_frames.is_some()
                || options.frame_reader.is_some(),
            ..environment
        };
        let open_renderer = Box::new(move || match VulkanRenderer::new(process.memory(), &vulkan) {
            Ok(renderer) => Ok(Box::new(renderer) as Box<dyn Renderer>),
            Err(error) => Err(error.to_string()),
        });
        let (flips, last_flip, dumps) = (flips.clone(), options.frames, options.dump_frames.clone());
        let capture = options.capture.clone();
        capture.iter().try_for_each(|(path, _)| create(path).map(drop))?;
        let meter = host.map(Host::meter).unwrap_or_default();
        if options.overlay || graphics.frame_counter {
            meter.toggle();
        }
        let (record, tally) = (Mutex::new(record), Mutex::new(Tally::new(meter)));
        let (reader, snapshots) = (options.frame_reader.clone(), snapshots.clone());
        let display = Arc::new(Self { process, capture, flips, last_flip, dumps, reader, record, tally, snapshots });
        process.provide(Devices { open_renderer, screen: display.clone(), throttled: !options.unthrottled });
        setebos_libs_graphics::add_devices(process);
        Ok(display)
    }

    /// Lets the last flips through, and ends the record.
    pub fn finish(&self) -> Result<FrameTimes, Error> {
        if !self.record.lock().closed {
            setebos_libs_graphics::finish();
        }
        setebos_libs_graphics::save_caches();
        let mut record = self.record.lock();
        record.closed = true;
        record.failure.take().map_or(Ok(()), Err)?;
        if let Some((path, frame)) = &self.capture {
            let missed = || Err(Error::at(path)(format!("the title ended before frame {frame} was flipped")));
            record.captured.take().unwrap_or_else(missed)?;
        }
        let first_frame_ms = record.span.map(|[first, _]| first);
        let intervals = record.intervals.make_contiguous();
        intervals.sort_by(f32::total_cmp);
        let percentile = |percent: usize| intervals.get(intervals.len().saturating_sub(1) * percent / 100).copied();
        Ok(FrameTimes {
            first_frame_ms,
            median_frame_ms: percentile(50),
            p99_frame_ms: percentile(99),
            longest_frame_ms: percentile(100),
        })
    }

    /// Where the capture that the options ask for will go, until it has.
    fn planned_capture(&self) -> Option<&Path> {
        self.capture.as_ref().filter(|_| self.record.lock().captured.is_none()).map(|(path, _)| path.as_path())
    }

    /// A blank screen hashes as no pixels, and has no dump.
    fn write(&self, record: &mut Record, number: u64, picture: Option<&dyn Picture>) -> Result<(), Error> {
        let pixels = picture.and_then(Picture::pixels).unwrap_or_default();
        if let Some((path, file)) = &mut record.hashes {
            file.write_all(format!("{number} {:x}\n", Sha256::digest(pixels)).as_bytes()).map_err(Error::at(path))?;
        }
        let (Some(folder), Some(picture)) = (&self.dumps, picture) else { return Ok(()) };
        let path = folder.join(format!("{number:06}.png"));
        write_png(&path, picture.size(), pixels).map_err(Error::at(&path))
    }
}

pub fn write_job(path: &Path, job: Result<Job, setebos_gpu::Error>) -> Result<(), Error> {
    let json = job.map_err(Error::at(path))?.to_json().map_err(Error::at(path))?;
    fs::write(path, json).map_err(Error::at(path))
}

pub fn write_png(path: &Path, [width, height]: [u32; 2], pixels: &[u8]) -> Result<(), png::EncodingError> {
    let mut file = BufWriter::new(File::create(path)?);
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels)?;
    writer.finish()?;
    Ok(file.flush()?)
}

impl Screen for Display {
    fn frame_recorded(&self, counters: Counters) {
        self.tally.lock().add(counters);
    }

    fn frame_to_capture(&self) -> Option<u64> {
        self.capture.as_ref().map(|&(_, frame)| frame)
    }

    /// The hotkey waits until the frame that the options name has been captured.
    fn wants_capture(&self) -> bool {
        let wanted = &self.snapshots.wants_capture;
        wanted.load(Ordering::Relaxed) && self.planned_capture().is_none() && wanted.swap(false, Ordering::Relaxed)
    }

    fn captured(&self, job: Result<Job, setebos_gpu::Error>) {
        let Some(path) = self.planned_capture() else { return self.snapshots.captured(job) };
        let written = write_job(path, job);
        self.record.lock().captured = Some(written);
    }

    fn flip(&self, picture: Option<&dyn Picture>) {
        let (mut record, number) = (self.record.lock(), self.flips.load(Ordering::Acquire));
        if record.closed {
            return;
        }
        if self.last_flip != Some(number) {
            let now = self.process.clock().process_time().as_secs_f64() * 1e3;
            if let Some([_, before]) = record.span {
                let room = record.intervals.len() < MAX_FRAME_TIMES;
                record.intervals.pop_front_if(|_| !room);
                record.intervals.push_back((now - before) as f32);
            }
            record.span = Some([record.span.map_or(now, |[first, _]| first), now]);
            if let Some(Err(error)) = picture.map(Picture::show) {
                self.process.warn("a picture was not shown", error);
            }
            picture.inspect(|&picture| self.snapshots.flip(picture));
            record.failure = self.write(&mut record, number, picture).err();
            let (size, pixels) = picture.and_then(|it| Some((it.size(), it.pixels()?))).unwrap_or_default();
            record.closed = self.reader.as_ref().is_some_and(|it| it.read(Frame { number, size, pixels }).is_break());
            self.flips.store(number + 1, Ordering::Release);
        }
        if record.closed || record.failure.is_some() || self.last_flip.is_some_and(|last| number + 1 >= last) {
            record.closed = true;
            self.process.end(Ending::Exited(0));
        }
    }
}
