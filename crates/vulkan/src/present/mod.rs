//! The pictures of flips.
//!
//! A flip copies its buffer when the GPU reaches it. The copy is shown later, from the display's own thread.

mod swapchain;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ash::vk;
use parking_lot::Mutex;
use setebos_gpu::{Picture, ScanOut};

use self::swapchain::Swapchain;
use crate::device::{Buffer, Device, Image, Location, Owned};
use crate::helpers::{Kernel, picture};
use crate::recorder::{Recorder, Slice, Slot};
use crate::resources::Resources;
use crate::{Options, Result, SetupError};

const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;

pub(crate) struct Display {
    swapchain: Option<Mutex<Swapchain>>,
    read_back: bool,
    read_back_now: Arc<AtomicBool>,
    /// Canvases that no picture has.
    spare: Mutex<Vec<Canvas>>,
}

/// The memory of a picture.
struct Canvas {
    slot: Slot,
    _view: Owned<vk::ImageView>,
    image: Image,
    pixels: Option<Buffer>,
    size: [u32; 2],
}

impl Canvas {
    fn new(recorder: &mut Recorder, size: [u32; 2], read_back: bool) -> Result<Self> {
        let usage = vk::ImageUsageFlags::STORAGE | vk::ImageUsageFlags::TRANSFER_SRC;
        let image = Image::new(&recorder.device, &Image::flat(FORMAT, size, usage))?;
        let view = image.view(vk::ImageViewType::TYPE_2D, FORMAT)?;
        let bytes = u64::from(size[0]) * u64::from(size[1]) * 4;
        let pixels = read_back.then(|| Buffer::new(&recorder.device, bytes, Location::GpuToCpu)).transpose()?;
        let slot = recorder.heap.add_view(*view, &image, true)?;
        recorder.adopt(&image);
        Ok(Self { slot, _view: view, image, pixels, size })
    }
}

fn color_layer() -> vk::ImageSubresourceLayers {
    vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR).layer_count(1)
}

impl Display {
    pub fn new(device: &Arc<Device>, options: &Options) -> Result<Arc<Self>, SetupError> {
        let swapchain = options.window.as_ref().map(|window| Swapchain::new(device, window)).transpose()?;
        Ok(Arc::new(Self {
            swapchain: swapchain.map(Mutex::new),
            read_back: options.read_back_pictures,
            read_back_now: Arc::clone(&options.read_back_now),
            spare: Mutex::default(),
        }))
    }

    pub fn take_picture(self: &Arc<Self>, resources: &mut Resources, buffer: &ScanOut) -> Result<Box<dyn Picture>> {
        let (from, size @ [width, height]) = resources.bind_display_buffer(buffer)?;
        let recorder = &mut resources.recorder;
        let read_back = self.read_back || self.read_back_now.load(Ordering::Relaxed);
        let canvas = match self.spare.lock().pop() {
            Some(canvas) if canvas.size == size && canvas.pixels.is_some() == read_back => canvas,
            other => {
                recorder.retire(other);
                Canvas::new(recorder, size, read_back)?
            }
        };
        let parameters = picture::Parameters { from, to: canvas.slot.index, size };
        let drawn = resources.helpers.run(recorder, Kernel::Picture(buffer.encoding), &parameters, [width, height, 1]);
        if let Some(pixels) = &canvas.pixels {
            let region = vk::BufferImageCopy::default().image_subresource(color_layer());
            recorder.copy_image(
                &canvas.image,
                Slice::of(pixels),
                region.image_extent(vk::Extent3D { width, height, depth: 1 }),
                false,
            );
        }
        let picture = Flipped { canvas: Some(canvas), size, display: Arc::clone(self) };
        drawn.map(|()| Box::new(picture) as Box<dyn Picture>)
    }
}

struct Flipped {
    /// Only dropping takes it.
    canvas: Option<Canvas>,
    size: [u32; 2],
    display: Arc<Display>,
}

impl Picture for Flipped {
    fn size(&self) -> [u32; 2] {
        self.size
    }

    fn pixels(&self) -> Option<&[u8]> {
        Some(self.canvas.as_ref()?.pixels.as_ref()?.bytes())
    }

    fn show(&self) -> Result<()> {
        let (Some(swapchain), Some(canvas)) = (&self.display.swapchain, &self.canvas) else { return Ok(()) };
        swapchain.lock().show(&canvas.image, self.size)
    }
}

impl Drop for Flipped {
    fn drop(&mut self) {
        self.display.spare.lock().extend(self.canvas.take());
    }
}
