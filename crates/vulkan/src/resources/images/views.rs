//! Views of images, and the descriptors that name them.

use std::ops::Range;

use ash::vk;
use rustc_hash::FxHashMap;
use setebos_gpu::descriptor::ImageDescriptor;
use setebos_gpu::state::Plane;
use setebos_gpu::{Error, ScanOut};
use setebos_shader::layout::{SCALED, SLICE_SHIFT};
use setebos_shader::{Dimension, ImageBinding, ImageClass, ImageUse, NumberType};
use setebos_tiling::{self as tiling, Components, Format};

use super::format::{HostFormat, Storage};
use super::{CachedImage, Description, ImageId, MAIN, Resources, STENCIL, Selection, serves};
use crate::device::{Image, Owned};
use crate::recorder::{Recorder, Slot, Target};
use crate::{Result, Scale};

/// What a null descriptor is bound as. It reads zeros.
pub(in crate::resources) const NULL_IMAGE: ImageBinding = ImageBinding {
    index: 0,
    class: ImageClass { dimension: Dimension::D2, number: NumberType::Float, swizzle: [0; 4], packing: None },
};
/// How many descriptors are remembered. Titles that stream textures make new ones for ever.
const MAX_DESCRIPTORS: usize = 1 << 16;
/// An FMASK entry that says that each sample has its own colour, which is how our images are.
const IDENTITY_FMASK: u32 = 0x7654_3210;
/// How many sizes of it are kept.
const MAX_FMASKS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum ViewUse {
    Sampled,
    Storage,
    Attachment,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct ViewKey {
    kind: vk::ImageViewType,
    format: vk::Format,
    aspect: vk::ImageAspectFlags,
    levels: Range<u32>,
    layers: Range<u32>,
    /// `DST_SEL` values that name the host's channels.
    swizzle: [u8; 4],
    usage: ViewUse,
}

impl ViewKey {
    /// One level, with no swizzle.
    pub fn plain(
        kind: vk::ImageViewType,
        format: vk::Format,
        aspect: vk::ImageAspectFlags,
        level: u32,
        layers: Range<u32>,
        usage: ViewUse,
    ) -> Self {
        Self { kind, format, aspect, levels: level..level + 1, layers, swizzle: ImageClass::IDENTITY, usage }
    }
}

pub(super) struct View {
    raw: Owned<vk::ImageView>,
    slot: Option<Slot>,
}

impl View {
    fn new(recorder: &mut Recorder, image: &Image, key: &ViewKey) -> Result<Self> {
        use vk::{FormatFeatureFlags as Feature, ImageUsageFlags as Usage};
        let (usage, feature) = match key.usage {
            ViewUse::Sampled => (Usage::SAMPLED, Feature::SAMPLED_IMAGE),
            ViewUse::Storage => (Usage::STORAGE, Feature::STORAGE_IMAGE),
            ViewUse::Attachment if key.aspect == vk::ImageAspectFlags::COLOR => {
                (Usage::COLOR_ATTACHMENT, Feature::COLOR_ATTACHMENT)
            }
            ViewUse::Attachment => (Usage::DEPTH_STENCIL_ATTACHMENT, Feature::DEPTH_STENCIL_ATTACHMENT),
        };
        if !recorder.device.format_features(key.format).contains(feature) {
            return Err(Error::Unsupported("a use of an image format that the device lacks"));
        }
        let [r, g, b, a] = std::array::from_fn(|channel| match key.swizzle[channel] {
            0 => vk::ComponentSwizzle::ZERO,
            1 => vk::ComponentSwizzle::ONE,
            select if select == ImageClass::IDENTITY[channel] => vk::ComponentSwizzle::IDENTITY,
            select => vk::ComponentSwizzle::from_raw(vk::ComponentSwizzle::R.as_raw() + i32::from(select) - 4),
        });
        let range = Image::whole(key.aspect).base_mip_level(key.levels.start).level_count(key.levels.len() as u32);
        let raw = recorder.device.new_view(
            &vk::ImageViewCreateInfo::default()
                .image(*image.raw)
                .view_type(key.kind)
                .format(key.format)
                .components(vk::ComponentMapping { r, g, b, a })
                .subresource_range(range.base_array_layer(key.layers.start).layer_count(key.layers.len() as u32))
                .push_next(&mut vk::ImageViewUsageCreateInfo::default().usage(usage)),
        )?;
        let in_heap = (key.usage != ViewUse::Attachment)
            .then(|| recorder.heap.add_view(*raw, image, key.usage == ViewUse::Storage));
        Ok(Self { slot: in_heap.transpose()?, raw })
    }

    pub fn is_in_heap(&self) -> bool {
        self.slot.is_some()
    }

    fn index(&self) -> u32 {
        self.slot.as_ref().map_or(0, |slot| slot.index)
    }
}

/// An image whose texels are all the same.
struct ConstantImage {
    view: View,
    _image: Image,
}

impl ConstantImage {
    fn new(recorder: &mut Recorder, [width, height, layers]: [u32; 3], key: ViewKey, bits: u32) -> Result<Self> {
        let usage = vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::STORAGE | vk::ImageUsageFlags::TRANSFER_DST;
        let image =
            Image::new(&recorder.device, &Image::flat(key.format, [width, height], usage).array_layers(layers))?;
        recorder.adopt(&image);
        recorder.clear_image(&image, vk::ClearColorValue { uint32: [bits; 4] });
        Ok(Self { view: View::new(recorder, &image, &key)?, _image: image })
    }
}

/// What a descriptor was found to name.
#[derive(Clone)]
struct Resolved {
    /// If it is only read, the version of the resources at which it was last brought up to date.
    settled_at: Option<(u64, u64)>,
    image: ImageId,
    selection: Selection,
    binding: ImageBinding,
    /// The image's version when the selection was last brought up to date.
    version: Option<u64>,
}

pub(super) struct Views {
    descriptors: FxHashMap<(ImageDescriptor, ImageUse), Resolved>,
    fmasks: FxHashMap<[u32; 3], ConstantImage>,
    _nulls: [ConstantImage; 2],
}

impl Views {
    pub fn new(recorder: &mut Recorder) -> Result<Self> {
        let mut null = |usage: ViewUse| {
            let key = ViewKey::plain(
                vk::ImageViewType::TYPE_2D,
                vk::Format::R8G8B8A8_UNORM,
                vk::ImageAspectFlags::COLOR,
                0,
                0..1,
                usage,
            );
            ConstantImage::new(recorder, [1; 3], key, 0)
        };
        Ok(Self {
            _nulls: [null(ViewUse::Sampled)?, null(ViewUse::Storage)?],
            descriptors: Default::default(),
            fmasks: Default::default(),
        })
    }

    pub fn forget_descriptors(&mut self) {
        self.descriptors.clear();
    }

    pub fn forget_descriptors_of(&mut self, image: ImageId) {
        self.descriptors.retain(|_, it| it.image != image);
    }
}

impl Resources {
    /// A view, and its index in the heap.
    pub(super) fn view(&mut self, id: ImageId, key: ViewKey) -> Result<(vk::ImageView, u32)> {
        if key.usage == ViewUse::Storage {
            self.make_general(id);
        }
        let image = self.images.get(id);
        let view = match image.views.entry(key) {
            std::collections::hash_map::Entry::Occupied(entry) => entry.into_mut(),
            std::collections::hash_map::Entry::Vacant(entry) => {
                let view = View::new(&mut self.recorder, &image.image, entry.key())?;
                entry.insert(view)
            }
        };
        Ok((*view.raw, view.index()))
    }

    /// A view of one level, to draw to.
    pub(super) fn target(&mut self, id: ImageId, key: ViewKey) -> Result<Target> {
        let layers =
            vk::ImageSubresourceLayers::default().mip_level(key.levels.start).base_array_layer(key.layers.start);
        let part = self.images.get(id).image.layers(layers.layer_count(key.layers.len() as u32));
        Ok(Target { view: self.view(id, key)?.0, part })
    }

    /// Starts to fetch what [`Self::bind_image`] will read for this descriptor into the processor's cache.
    #[inline]
    pub(in crate::resources) fn expect_image(&self, descriptor: &[u32; 8]) {
        self.images.recent.fetch_ahead(descriptor);
    }

    /// The view that a descriptor names, with the newest bytes in it.
    #[inline]
    pub(in crate::resources) fn bind_image(
        &mut self,
        descriptor: ImageDescriptor,
        usage: ImageUse,
    ) -> Result<ImageBinding> {
        // A dispatch must know which image it reads.
        if self.uses.reads.is_none()
            && let Some(binding) =
                self.images.recent.find(self.space, &descriptor.0, usage, self.epoch, self.recorder.serial())
        {
            return Ok(binding);
        }
        self.bind_unusual_image(descriptor, usage)
    }

    /// For what is not among the recent textures, such as a target. It is still quick if nothing has changed.
    #[inline(never)]
    fn bind_unusual_image(&mut self, descriptor: ImageDescriptor, usage: ImageUse) -> Result<ImageBinding> {
        let now = self.version();
        let Some(known) =
            self.images.views.descriptors.get(&(descriptor, usage)).filter(|it| it.settled_at == Some(now))
        else {
            return self.bind_changed_image(descriptor, usage);
        };
        let (part, Some(image)) = ((known.image, known.selection.clone()), self.images.all.get_mut(&known.image))
        else {
            return self.bind_changed_image(descriptor, usage);
        };
        image.used = self.recorder.serial();
        self.uses.sampled_targets.extend(image.has_been_target.then(|| part.clone()));
        self.uses.reads.iter_mut().for_each(|reads| reads.images.push(part.clone()));
        Ok(known.binding)
    }

    fn bind_changed_image(&mut self, descriptor: ImageDescriptor, usage: ImageUse) -> Result<ImageBinding> {
        let Some(dimension) = descriptor.dimension() else { return Ok(NULL_IMAGE) };
        if descriptor.is_fmask() {
            return self.bind_fmask(descriptor, usage);
        }
        let generation = self.space.generation();
        // With two resolutions, whichever image was written last is the one to read.
        let settled = |it: &Resolved, image: &CachedImage| {
            self.scale == Scale::NATIVE || (Some(image.version), image.epoch) == (it.version, self.epoch)
        };
        let current = |it: &&Resolved| {
            self.images
                .all
                .get(&it.image)
                .is_some_and(|image| image.holes_at.is_none_or(|then| then == generation) && settled(it, image))
        };
        let mut resolved = match self.images.views.descriptors.get(&(descriptor, usage)).filter(current) {
            Some(resolved) => resolved.clone(),
            None => self.resolve(descriptor, dimension, usage)?,
        };
        let (id, binding) = (resolved.image, resolved.binding);
        if let Some(metadata) = descriptor.metadata() {
            self.apply_texture_clears(id, &resolved.selection, metadata, descriptor)?;
        }
        self.refresh_image(id, &resolved.selection)?;
        let image = self.images.get(id);
        resolved.version = Some(image.version);
        self.uses.sampled_targets.extend(image.has_been_target.then(|| (id, resolved.selection.clone())));
        self.uses
            .reads
            .iter_mut()
            .filter(|_| !usage.written)
            .for_each(|reads| reads.images.push((id, resolved.selection.clone())));
        self.uses.image_writes.extend(usage.written.then(|| (id, resolved.selection.clone())));
        let (is_texture, stamp) = (!image.has_been_target && image.holes_at.is_none(), image.stamp);
        let is_plain = !usage.written && descriptor.metadata().is_none();
        resolved.settled_at = is_plain.then(|| self.version());
        if is_plain && is_texture && self.uses.reads.is_none() {
            self.images.recent.insert(descriptor.0, usage, binding, stamp);
        }
        if self.images.views.descriptors.len() >= MAX_DESCRIPTORS {
            self.images.views.forget_descriptors();
        }
        self.images.views.descriptors.insert((descriptor, usage), resolved);
        Ok(binding)
    }

    #[cold]
    fn resolve(&mut self, descriptor: ImageDescriptor, dimension: Dimension, usage: ImageUse) -> Result<Resolved> {
        let ((address, surface), mut format) = (descriptor.surface()?, descriptor.format()?);
        let (id, plane) = self.find_texture(Plane { address, surface }, descriptor, dimension, usage)?;
        let image = &self.images.all[&id];
        let (levels, layers, aspect) = (descriptor.levels(), descriptor.layers(), image.aspect(plane));
        let first_level = levels.start.min(image.levels - 1);
        let levels = first_level..if usage.storage { first_level + 1 } else { levels.end.min(image.levels) };

        let [width, height] = descriptor.size();
        let cubes = if usage.dimension == Dimension::Cube && width == height { layers.len() as u32 / 6 } else { 0 };
        let (dimension, kind, view_layers) = match dimension {
            Dimension::D3 => (dimension, vk::ImageViewType::TYPE_3D, 0..1),
            _ if image.description.one_dimensional && dimension == Dimension::D1 => {
                (dimension, vk::ImageViewType::TYPE_1D, layers.clone())
            }
            _ if image.description.one_dimensional => (dimension, vk::ImageViewType::TYPE_1D_ARRAY, layers.clone()),
            Dimension::Cube if cubes > 0 => {
                (dimension, vk::ImageViewType::CUBE_ARRAY, layers.start..layers.start + cubes * 6)
            }
            Dimension::D2Multisample if image.samples > 1 => (dimension, vk::ImageViewType::TYPE_2D, layers.clone()),
            Dimension::D2MultisampleArray if image.samples > 1 => {
                (dimension, vk::ImageViewType::TYPE_2D_ARRAY, layers.clone())
            }
            Dimension::D1 | Dimension::D2 | Dimension::D2Multisample => {
                (Dimension::D2, vk::ImageViewType::TYPE_2D, layers.clone())
            }
            _ => (Dimension::D2Array, vk::ImageViewType::TYPE_2D_ARRAY, layers.clone()),
        };

        if usage.atomic {
            format =
                Format::new(if usage.wide { Components::X32x2 } else { Components::X32 }, tiling::NumberType::Uint);
        } else if usage.storage && format.number == tiling::NumberType::Srgb {
            format.number = tiling::NumberType::Unorm;
        }
        if usage.storage
            && (!image.usage.contains(vk::ImageUsageFlags::STORAGE)
                || format.components.bytes() != surface.element_bytes)
        {
            return Err(Error::Unsupported("a store to an image of this kind"));
        }

        let (image, packing) = (&self.images.all[&id], super::format::packing(format).filter(|_| usage.storage));
        let (host, components) = match aspect {
            _ if usage.wide && self.recorder.device.capabilities.shader.int64_image_atomics => {
                (HostFormat { format: vk::Format::R64_UINT, channels: [0; 4], number: NumberType::Uint }, 1)
            }
            _ if packing.is_some() => (
                HostFormat { format: vk::Format::R16_UINT, channels: [0, 1, 2, 3], number: NumberType::Float },
                format.components.count(),
            ),
            vk::ImageAspectFlags::COLOR => (HostFormat::new(format, false)?, format.components.count()),
            vk::ImageAspectFlags::DEPTH => {
                (HostFormat { format: image.format, channels: [0; 4], number: NumberType::Float }, 1)
            }
            _ => (HostFormat { format: image.format, channels: [0; 4], number: NumberType::Uint }, 1),
        };
        let swizzle = host.select(components, descriptor.swizzle());
        let (view_use, view_swizzle, swizzle) = match usage.storage {
            true => (ViewUse::Storage, ImageClass::IDENTITY, swizzle),
            false if usage.compare => (ViewUse::Sampled, ImageClass::IDENTITY, swizzle),
            false => (ViewUse::Sampled, swizzle, ImageClass::IDENTITY),
        };
        let key = ViewKey {
            kind,
            format: host.format,
            aspect,
            levels: levels.start - image.description.first_level..levels.end - image.description.first_level,
            layers: view_layers,
            swizzle: view_swizzle,
            usage: view_use,
        };
        let scaled = if image.description.scale == Scale::NATIVE { 0 } else { SCALED };
        let binding = ImageBinding {
            index: self.view(id, key)?.1 | scaled | descriptor.first_slice() << SLICE_SHIFT,
            class: ImageClass { dimension, number: host.number, swizzle, packing },
        };
        Ok(Resolved {
            image: id,
            selection: Selection { plane, levels, layers },
            binding,
            version: None,
            settled_at: None,
        })
    }

    /// The image and plane from which a texture is read.
    fn find_texture(
        &mut self,
        plane: Plane,
        descriptor: ImageDescriptor,
        dimension: Dimension,
        usage: ImageUse,
    ) -> Result<(ImageId, usize)> {
        let (format, texels) = (descriptor.format()?, descriptor.size());
        let level = descriptor.levels().start.min(plane.surface.levels - 1);
        let depth = Storage::depth_for(format).map(Storage::Depth).filter(|_| !plane.surface.volume);
        let mut storage = depth.filter(|_| usage.compare).unwrap_or(Storage::of(format));
        let one_dimensional = matches!(dimension, Dimension::D1 | Dimension::D1Array)
            && texels[1] == 1
            && format.components.block_side() == 1;
        if usage.storage && matches!(storage, Storage::Depth(_)) {
            storage = Storage::Color;
        } else if !usage.storage && !one_dimensional {
            // A depth target is sampled where it is.
            let is_stencil = format == Format::new(Components::X8, tiling::NumberType::Uint);
            let holds = |have: &Description, index: usize| {
                have.planes[index].is_some_and(|it| serves(&it, &plane))
                    && !have.one_dimensional
                    && have.first_level == 0
            };
            let targets = self.images.at(plane.address).filter_map(|(id, image)| match &image.description {
                have if is_stencil && holds(have, STENCIL) => Some((id, STENCIL)),
                have => (Some(have.storage) == depth && holds(have, MAIN)).then_some((id, MAIN)),
            });
            let drawn = |id: &ImageId| self.scale != Scale::NATIVE && self.images.all[id].is_drawn;
            let usable =
                |(id, _): &(ImageId, usize)| self.images.all[id].description.scale == Scale::NATIVE || drawn(id);
            if let Some(found) = targets.filter(usable).max_by_key(|(id, _)| (drawn(id), id.0)) {
                return Ok(found);
            }
        }
        let description =
            Description { one_dimensional, ..Description::new([Some(plane), None], storage, texels, level) };
        let scaled = if usage.storage { None } else { self.drawn_scaled(&description) };
        Ok((scaled.map_or_else(|| self.find_image(&description), Ok)?, MAIN))
    }

    #[cold]
    fn bind_fmask(&mut self, descriptor: ImageDescriptor, usage: ImageUse) -> Result<ImageBinding> {
        let ([width, height], layers) = (descriptor.size(), descriptor.layers().len() as u32);
        let size = [width, height, layers];
        Error::check_limit("the size of an FMASK", size.map(u64::from).into_iter().product(), 1 << 26)?;
        if usage.storage {
            return Ok(NULL_IMAGE);
        }
        if !self.images.views.fmasks.contains_key(&size) {
            if self.images.views.fmasks.len() == MAX_FMASKS {
                self.recorder.retire(std::mem::take(&mut self.images.views.fmasks));
                self.images.views.forget_descriptors();
                self.images.recent.clear();
            }
            let key = ViewKey::plain(
                vk::ImageViewType::TYPE_2D_ARRAY,
                vk::Format::R32_UINT,
                vk::ImageAspectFlags::COLOR,
                0,
                0..layers,
                ViewUse::Sampled,
            );
            self.images.views.fmasks.insert(size, ConstantImage::new(&mut self.recorder, size, key, IDENTITY_FMASK)?);
        }
        let class = ImageClass {
            dimension: Dimension::D2Array,
            number: NumberType::Uint,
            swizzle: ImageClass::IDENTITY,
            packing: None,
        };
        Ok(ImageBinding { index: self.images.views.fmasks[&size].view.index(), class })
    }

    /// The heap index of a view that shows a display buffer's newest pixels as red, green and blue, and its size.
    pub fn bind_display_buffer(&mut self, buffer: &ScanOut) -> Result<(u32, [u32; 2])> {
        let number =
            if buffer.components == Components::X16x4 { tiling::NumberType::Float } else { tiling::NumberType::Unorm };
        let format = Format::new(buffer.components, number);
        let (address, xor) = buffer.surface.mode.split_address(buffer.address.0);
        let plane =
            Plane { address: setebos_abi::GuestAddr(address), surface: tiling::Surface { xor, ..buffer.surface } };
        let (storage, texels) = (Storage::of(format), [plane.surface.width, plane.surface.height]);
        let description = Description::new([Some(plane), None], storage, texels, 0);
        let id = self.drawn_scaled(&description).map_or_else(|| self.find_image(&description), Ok)?;
        self.refresh_image(id, &Selection { plane: MAIN, levels: 0..1, layers: 0..1 })?;
        let host = HostFormat::new(format, false)?;
        let swizzle = host.select(4, if buffer.blue_first { [6, 5, 4, 1] } else { [4, 5, 6, 1] });
        let key = ViewKey::plain(
            vk::ImageViewType::TYPE_2D,
            host.format,
            vk::ImageAspectFlags::COLOR,
            0,
            0..1,
            ViewUse::Sampled,
        );
        Ok((self.view(id, ViewKey { swizzle, ..key })?.1, self.images.all[&id].host_size(0)))
    }
}
