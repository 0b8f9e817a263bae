//! Images that stand for surfaces in guest memory.

mod clears;
mod depth_copy;
mod format;
mod layouts;
mod metadata;
mod recent;
mod scaling;
mod targets;
mod transfer;
mod views;

use std::ops::Range;

use ash::vk;
use rustc_hash::FxHashMap;
use setebos_abi::GuestAddr;
use setebos_gpu::Error;
use setebos_gpu::state::Plane;
use setebos_memory::BackingAddr;
use setebos_tiling::{Equation, Layout, Surface};
use smallvec::SmallVec;

pub(crate) use self::format::HostFormat;
use self::format::Storage;
use self::recent::{Recent, StampId};
pub(crate) use self::targets::Attachment;
pub(super) use self::views::NULL_IMAGE;
use self::views::{View, ViewKey, Views};
use super::translate::Pieces;
use super::{Owner, Resources, Span};
use crate::device::{Buffer, Image, Location};
use crate::helpers::metadata::Verdict;
use crate::range_map::{RangeSet, intersection};
use crate::recorder::{Recorder, Serial};
use crate::{Options, Result, Scale};

/// The log2 of the bytes of backing that share a list of images.
const BUCKET_SHIFT: u32 = 20;
/// The largest surface that is believed.
const MAX_SURFACE_BYTES: u64 = 2 << 30;
/// The plane of colour or depth.
const MAIN: usize = 0;
/// The plane of stencil.
const STENCIL: usize = 1;

/// Names an image. No name is used twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ImageId(u64);

/// Some levels and layers of one plane. For a volume, the layers are slices.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Selection {
    plane: usize,
    levels: Range<u32>,
    layers: Range<u32>,
}

impl Selection {
    pub fn overlaps(&self, other: &Self) -> bool {
        self.plane == other.plane
            && !intersection(&self.levels, &other.levels).is_empty()
            && !intersection(&self.layers, &other.layers).is_empty()
    }
}

/// The least that is loaded or claimed at once: a level, or the whole mip tail, of some slabs.
#[derive(Clone, Debug)]
struct Part {
    plane: usize,
    levels: Range<u32>,
    slabs: Range<u32>,
    /// From its first byte in the plane to its last. With several slabs, other levels lie in between.
    bytes: Range<u64>,
}

/// What an image stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Description {
    planes: [Option<Plane>; 2],
    storage: Storage,
    /// The size of level 0 in texels.
    texels: [u32; 2],
    one_dimensional: bool,
    /// The guest's level that is the image's level 0.
    first_level: u32,
    scale: Scale,
}

impl Description {
    /// The image that holds `level`. A surface may have levels beyond its first of 1×1, as an integer view of
    /// compressed blocks does. A Vulkan image may not, so each of those is an image of its own.
    fn new(planes: [Option<Plane>; 2], storage: Storage, texels: [u32; 2], level: u32) -> Self {
        let slices = planes.iter().flatten().filter(|it| it.surface.volume).map(|it| it.surface.depth);
        let beyond =
            level > slices.chain(texels).max().unwrap_or(1).ilog2() && !matches!(storage, Storage::Compressed(_));
        Self {
            planes,
            storage,
            texels,
            one_dimensional: false,
            first_level: if beyond { level } else { 0 },
            scale: Scale::NATIVE,
        }
    }
}

struct PlaneState {
    layout: Layout,
    pieces: Pieces,
    /// The bytes of the plane whose newest values the image lacks.
    stale: RangeSet<u64>,
}

struct CachedImage {
    /// Changes whenever some of it becomes stale.
    version: u64,
    /// When the CPU's writes were last looked for.
    epoch: u64,
    used: Serial,
    stamp: StampId,
    has_been_target: bool,
    /// If some of its memory is not mapped, the address space's generation when that was so.
    holes_at: Option<u64>,
    views: FxHashMap<ViewKey, View>,
    image: Image,
    description: Description,
    planes: [Option<PlaneState>; 2],
    format: vk::Format,
    usage: vk::ImageUsageFlags,
    /// The guest's level after its last.
    levels: u32,
    layers: u32,
    samples: u32,
    /// Whether it was written last, of all that hold some of its memory.
    is_drawn: bool,
}

pub(super) struct Images {
    all: FxHashMap<ImageId, Box<CachedImage>>,
    next_id: u64,
    by_address: FxHashMap<GuestAddr, SmallVec<[ImageId; 2]>>,
    buckets: FxHashMap<u64, SmallVec<[ImageId; 4]>>,
    /// Metadata that is known to hold no clear.
    examined: RangeSet<BackingAddr>,
    equations: FxHashMap<Equation, Buffer>,
    /// Where the GPU says which clears some metadata asks for.
    verdict: Buffer,
    views: Views,
    recent: Recent,
    /// A diagnostic switch: with it off, every image is in the general layout.
    has_layouts: bool,
    pub bytes: u64,
}

fn buckets(span: &Span) -> Range<u64> {
    span.start.0 >> BUCKET_SHIFT..span.end.0.div_ceil(1 << BUCKET_SHIFT)
}

/// Whether an image of `have` serves for `want`. It may have more layers.
fn serves(have: &Plane, want: &Plane) -> bool {
    let depth = if want.surface.volume { want.surface.depth } else { have.surface.depth.max(want.surface.depth) };
    have.address == want.address && have.surface == Surface { depth, ..want.surface }
}

impl PlaneState {
    /// The backing of some of the plane's bytes, and the offset in the plane at which each piece starts.
    fn spans(&self, bytes: &Range<u64>) -> SmallVec<[(u64, Span); 1]> {
        let overlaps = self.pieces.iter().map(|it| (it, intersection(bytes, &(it.offset..it.offset + it.size()))));
        let backing = |piece: &super::translate::Piece, offset: u64| piece.span.start + (offset - piece.offset);
        overlaps
            .filter(|(_, part)| !part.is_empty())
            .map(|(it, part)| (part.start, backing(it, part.start)..backing(it, part.end)))
            .collect()
    }

    /// The reverse of [`Self::spans`].
    fn offsets(&self, span: &Span) -> SmallVec<[(Range<u64>, BackingAddr); 1]> {
        let overlaps =
            self.pieces.iter().map(|it| (it, intersection(span, &it.span))).filter(|(_, part)| !part.is_empty());
        overlaps
            .map(|(it, part)| {
                (it.offset + (part.start - it.span.start)..it.offset + (part.end - it.span.start), part.start)
            })
            .collect()
    }
}

impl CachedImage {
    fn plane(&self, plane: usize) -> &PlaneState {
        self.planes[plane].as_ref().expect("selections name only the planes that an image has")
    }

    fn surface(&self) -> &Surface {
        self.plane(usize::from(self.planes[MAIN].is_none())).layout.surface()
    }

    fn spans(&self) -> impl Iterator<Item = &Span> {
        self.planes.iter().flatten().flat_map(|plane| &plane.pieces).map(|piece| &piece.span)
    }

    fn aspect(&self, plane: usize) -> vk::ImageAspectFlags {
        match self.description.storage {
            _ if plane == STENCIL => vk::ImageAspectFlags::STENCIL,
            Storage::Depth(_) => vk::ImageAspectFlags::DEPTH,
            _ => vk::ImageAspectFlags::COLOR,
        }
    }

    /// A level's width and height in texels, and its layers or slices.
    fn extent(&self, level: u32) -> [u32; 3] {
        let [width, height] = self.description.texels.map(|size| (size >> level).max(1));
        [width, height, if self.surface().volume { (self.surface().depth >> level).max(1) } else { self.layers }]
    }

    /// The parts that hold a selection, a slab each.
    fn parts(&self, selection: &Selection) -> impl Iterator<Item = Part> {
        let (plane, layout) = (selection.plane, &self.plane(selection.plane).layout);
        let (tail, deep) = (layout.first_tail_level(), layout.block_shape()[2]);
        let layers = selection.layers.clone();
        (selection.levels.start.min(tail)..selection.levels.end.min(tail + 1).min(self.levels)).flat_map(move |level| {
            let place = layout.levels()[level as usize];
            let levels = level.max(self.description.first_level)..if level == tail { self.levels } else { level + 1 };
            (layers.start >> deep..layers.end.min(self.extent(level)[2]).div_ceil(1 << deep)).map(move |slab| {
                let start = u64::from(slab) * layout.slab_bytes() + place.offset;
                Part { plane, levels: levels.clone(), slabs: slab..slab + 1, bytes: start..start + place.bytes }
            })
        })
    }
}

impl Images {
    pub fn new(recorder: &mut Recorder, options: &Options) -> Result<Self> {
        let (all, by_address, buckets, examined, equations) = Default::default();
        let verdict = Buffer::new(&recorder.device, size_of::<Verdict>() as u64, Location::GpuOnly)?;
        Ok(Self {
            all,
            next_id: 0,
            verdict,
            by_address,
            buckets,
            examined,
            equations,
            views: Views::new(recorder)?,
            recent: Recent::default(),
            has_layouts: options.allows("layouts"),
            bytes: 0,
        })
    }

    fn get(&mut self, id: ImageId) -> &mut CachedImage {
        self.all.get_mut(&id).expect("an image is looked up just before it is used")
    }

    pub fn oldest(&self) -> Option<(Serial, ImageId)> {
        self.all
            .iter()
            .map(|(&id, image)| (image.used.max(self.recent.used(image.stamp)), id))
            .min_by_key(|&(used, id)| (used, id.0))
    }

    /// At least the images that overlap a range. One may come more than once.
    fn near(&self, span: &Span) -> SmallVec<[ImageId; 8]> {
        if buckets(span).count() > self.all.len() {
            return self.all.keys().copied().collect();
        }
        let mut ids: SmallVec<[ImageId; 8]> =
            buckets(span).filter_map(|it| self.buckets.get(&it)).flatten().copied().collect();
        ids.dedup();
        ids
    }

    /// Marks a range stale in every image but `writer`.
    pub fn invalidate(&mut self, span: &Span, writer: Option<ImageId>) {
        self.examined.remove(span);
        for id in self.near(span).into_iter().filter(|&id| Some(id) != writer) {
            let Some(image) = self.all.get_mut(&id) else { continue };
            for plane in image.planes.iter_mut().flatten() {
                for (bytes, _) in plane.offsets(span) {
                    plane.stale.insert(bytes, ());
                    (image.version, image.is_drawn) = (image.version + 1, false);
                    self.recent.outdate(image.stamp);
                }
            }
        }
    }

    fn at(&self, address: GuestAddr) -> impl Iterator<Item = (ImageId, &CachedImage)> {
        self.by_address.get(&address).into_iter().flatten().map(|id| (*id, &*self.all[id]))
    }
}

impl Resources {
    /// An image with at least the planes of `wanted`.
    fn find_image(&mut self, wanted: &Description) -> Result<ImageId> {
        let first = wanted.planes.iter().flatten().next().ok_or(Error::Malformed("a target has no planes"))?;
        let generation = self.space.generation();
        let alike = |have: &Description, test: &dyn Fn(&Plane, &Plane) -> bool| {
            let plane_fits = |plane: usize| {
                wanted.planes[plane].is_none_or(|want| have.planes[plane].is_some_and(|it| test(&it, &want)))
            };
            let same_kind = have.storage == wanted.storage || wanted.planes[MAIN].is_none();
            same_kind
                && (have.texels, have.one_dimensional, have.first_level, have.scale)
                    == (wanted.texels, wanted.one_dimensional, wanted.first_level, wanted.scale)
                && plane_fits(MAIN)
                && plane_fits(STENCIL)
        };
        let current = |image: &CachedImage| image.holes_at.is_none_or(|then| then == generation);
        let fitting =
            self.images.at(first.address).filter(|(_, image)| alike(&image.description, &serves) && current(image));
        if let Some((id, _)) = fitting.max_by_key(|(id, _)| id.0) {
            return Ok(id);
        }
        // The new image replaces any with fewer layers, or whose holes may have been filled.
        let replaced =
            self.images.at(first.address).filter(|(_, it)| alike(&it.description, &|have, want| serves(want, have)));
        let replaced: Vec<ImageId> = replaced.map(|(id, _)| id).collect();
        let id = self.create_image(wanted)?;
        replaced.into_iter().try_for_each(|old| self.drop_image(old))?;
        Ok(id)
    }

    #[cold]
    fn create_image(&mut self, description: &Description) -> Result<ImageId> {
        let (mut planes, mut whole) = ([None, None], true);
        for (state, plane) in planes.iter_mut().zip(&description.planes) {
            let Some(Plane { address, surface }) = *plane else { continue };
            let layout = Layout::new(surface)?;
            let size = layout.total_bytes();
            Error::check_limit("the size of a surface", size, MAX_SURFACE_BYTES)?;
            let pieces = self.translator.mapped(address, size, address.spans_guest_space(size));
            if pieces.is_empty() {
                return Err(Error::Unmapped { address, size });
            }
            whole &= pieces.iter().map(|piece| piece.size()).sum::<u64>() == size;
            let mut stale = RangeSet::default();
            stale.insert(0..size, ());
            *state = Some(PlaneState { layout, pieces, stale });
        }
        let surface = description
            .planes
            .iter()
            .flatten()
            .map(|plane| plane.surface)
            .next()
            .ok_or(Error::Malformed("a target has no planes"))?;
        let info = self.image_info(description, &surface)?;
        let spans = planes.iter().flatten().flat_map(|plane| &plane.pieces).map(|piece| piece.span.clone());
        let hull = spans.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or_default();
        let image = CachedImage {
            image: self.new_image(&info)?,
            stamp: self.images.recent.add_image(hull),
            views: FxHashMap::default(),
            description: *description,
            planes,
            format: info.format,
            usage: info.usage,
            levels: description.first_level + info.mip_levels,
            layers: info.array_layers,
            samples: info.samples.as_raw(),
            holes_at: (!whole).then(|| self.space.generation()),
            version: 0,
            epoch: 0,
            used: self.recorder.serial(),
            has_been_target: false,
            is_drawn: false,
        };

        let images = &mut self.images;
        let id = ImageId(images.next_id);
        images.next_id += 1;
        images.bytes += image.image.size();
        description
            .planes
            .iter()
            .flatten()
            .for_each(|plane| images.by_address.entry(plane.address).or_default().push(id));
        image.spans().flat_map(buckets).for_each(|bucket| images.buckets.entry(bucket).or_default().push(id));
        if let Storage::Depth(_) = description.storage {
            // Textures at this address can now be sampled from it, with no copy.
            images.views.forget_descriptors();
            images.recent.clear();
        }
        images.all.insert(id, Box::new(image));
        Ok(id)
    }

    fn image_info(&mut self, description: &Description, surface: &Surface) -> Result<vk::ImageCreateInfo<'static>> {
        use vk::{ImageCreateFlags as Flags, ImageUsageFlags as Usage};
        let device = &self.recorder.device;
        let samples = if surface.samples > 1 { device.nearest_samples(surface.samples) } else { 1 };
        let can_store = samples == 1 || device.capabilities.features.shader_storage_image_multisample == vk::TRUE;
        let (mut flags, usage) = match description.storage {
            Storage::Depth(_) => (Flags::empty(), Usage::DEPTH_STENCIL_ATTACHMENT),
            Storage::Compressed(_) => (Flags::MUTABLE_FORMAT, Usage::empty()),
            _ if can_store => (Flags::MUTABLE_FORMAT, Usage::COLOR_ATTACHMENT | Usage::STORAGE),
            _ => (Flags::MUTABLE_FORMAT, Usage::COLOR_ATTACHMENT),
        };
        let shrunk = |size: u32| (size >> description.first_level).max(1);
        let [width, height] = description.texels.map(|size| description.scale.apply(shrunk(size)));
        let (kind, depth, layers) = match () {
            () if surface.volume => (vk::ImageType::TYPE_3D, shrunk(surface.depth), 1),
            () if description.one_dimensional => (vk::ImageType::TYPE_1D, 1, surface.depth),
            () => (vk::ImageType::TYPE_2D, 1, surface.depth),
        };
        if surface.volume && usage.contains(Usage::COLOR_ATTACHMENT) {
            flags |= Flags::TYPE_2D_ARRAY_COMPATIBLE;
        } else if kind == vk::ImageType::TYPE_2D && width == height && layers >= 6 && samples == 1 {
            flags |= Flags::CUBE_COMPATIBLE;
        }
        let (stencil, needed) = (
            description.planes[STENCIL].is_some(),
            vk::FormatFeatureFlags::DEPTH_STENCIL_ATTACHMENT | vk::FormatFeatureFlags::SAMPLED_IMAGE,
        );
        let exact = description.storage.exact_format(stencil).filter(|&it| device.format_features(it).contains(needed));
        let format = exact.map_or_else(|| description.storage.base_format(surface.element_bytes, stencil), Ok)?;
        let usage = usage | Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        // SAFETY: this only queries the device.
        let most = unsafe {
            let instance = &device.instance.raw;
            instance.get_physical_device_image_format_properties(
                device.physical,
                format,
                kind,
                vk::ImageTiling::OPTIMAL,
                usage,
                flags,
            )
        };
        let samples = vk::SampleCountFlags::from_raw(samples);
        let fits = |most: vk::ImageFormatProperties| {
            let vk::Extent3D { width: wide, height: high, depth: deep } = most.max_extent;
            width <= wide
                && height <= high
                && depth <= deep
                && layers <= most.max_array_layers
                && most.sample_counts.contains(samples)
        };
        if !most.is_ok_and(fits) {
            return Err(Error::Unsupported("an image of a kind or size that the device lacks"));
        }
        if samples.as_raw() != surface.samples {
            self.warn("the device lacks a number of samples, so another stands in");
        }
        let info = Image::flat(format, description.texels, usage).flags(flags).image_type(kind).samples(samples);
        let levels = surface.levels.min(width.max(height).max(depth).ilog2() + 1);
        Ok(info.extent(vk::Extent3D { width, height, depth }).array_layers(layers).mip_levels(levels))
    }

    /// Drops an image, after moving what it owns to buffers.
    pub(super) fn drop_image(&mut self, id: ImageId) -> Result<()> {
        let Some(image) = self.images.all.get(&id) else { return Ok(()) };
        let owned: Vec<_> =
            image.spans().flat_map(|span| self.owners.within(span)).filter(|it| it.1 == Owner::Image(id)).collect();
        owned.iter().try_for_each(|(span, _)| self.refresh(span).map(drop))?;
        let images = &mut self.images;
        let Some(image) = images.all.remove(&id) else { return Ok(()) };
        for plane in image.description.planes.iter().flatten() {
            unlist(&mut images.by_address, plane.address, id);
        }
        image.spans().flat_map(buckets).for_each(|bucket| unlist(&mut images.buckets, bucket, id));
        images.bytes -= image.image.size();
        images.recent.remove_image(image.stamp);
        self.recorder.retire(image);
        self.changes += 1;
        Ok(())
    }

    pub(super) fn drop_images_in(&mut self, span: &Span) -> Result<()> {
        let overlaps = |id: &ImageId| self.images.all[id].spans().any(|it| !intersection(it, span).is_empty());
        let ids: Vec<ImageId> = self.images.near(span).into_iter().filter(overlaps).collect();
        ids.into_iter().try_for_each(|id| self.drop_image(id))
    }

    /// Takes the CPU's writes to an image's memory, once for each resume.
    fn take_image_writes(&mut self, id: ImageId) {
        let image = self.images.get(id);
        image.used = self.recorder.serial();
        if std::mem::replace(&mut image.epoch, self.epoch) != self.epoch {
            let spans: SmallVec<[Span; 2]> = image.spans().cloned().collect();
            spans.iter().for_each(|span| self.take_cpu_writes(span));
        }
    }

    /// Gives a selection the newest bytes.
    fn refresh_image(&mut self, id: ImageId, selection: &Selection) -> Result<()> {
        self.take_image_writes(id);
        let image = &self.images.all[&id];
        let plane = image.plane(selection.plane);
        if plane.stale.is_empty() {
            return Ok(());
        }
        // Loading many slabs at once reads what lies between them too, which is free unless the GPU holds it.
        let together = !plane.pieces.iter().any(|piece| self.owners.overlaps(&piece.span)) || image.levels == 1;
        let (mut loads, mut loaded) = (Vec::<Part>::new(), Vec::new());
        for part in image.parts(selection).filter(|part| plane.stale.overlaps(&part.bytes)) {
            loaded.push(part.bytes.clone());
            match loads.last_mut() {
                Some(last) if together && last.levels == part.levels && last.slabs.end == part.slabs.start => {
                    (last.slabs.end, last.bytes.end) = (part.slabs.end, part.bytes.end);
                }
                _ => loads.push(part),
            }
        }
        self.load_parts(id, &loads)?;
        loaded.iter().for_each(|bytes| self.mark_loaded(id, selection.plane, bytes));
        Ok(())
    }

    fn mark_loaded(&mut self, id: ImageId, plane: usize, bytes: &Range<u64>) {
        self.images.get(id).planes[plane].iter_mut().for_each(|plane| plane.stale.remove(bytes));
    }

    /// Records that a selection, which is up to date, is about to be written.
    pub fn claim_image(&mut self, id: ImageId, selection: &Selection) -> Result<()> {
        let Some(image) = self.images.all.get_mut(&id) else { return Ok(()) };
        image.is_drawn = true;
        let mut spans = RangeSet::default();
        for part in image.parts(selection) {
            image.plane(part.plane).spans(&part.bytes).into_iter().for_each(|(_, span)| spans.insert(span, ()));
        }
        for (span, ()) in spans.iter() {
            if self.owners.covering(&span) != Some(Owner::Image(id)) {
                self.guard(&span)?;
                self.claim(&span, Owner::Image(id));
            }
        }
        Ok(())
    }
}

fn unlist<K: Eq + std::hash::Hash, A: smallvec::Array<Item = ImageId>>(
    lists: &mut FxHashMap<K, SmallVec<A>>,
    key: K,
    id: ImageId,
) {
    if let std::collections::hash_map::Entry::Occupied(mut list) = lists.entry(key) {
        list.get_mut().retain(|other| *other != id);
        if list.get().is_empty() {
            list.remove();
        }
    }
}
