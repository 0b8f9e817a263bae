//! Gives one shader its resources.

use std::collections::BTreeMap;

use setebos_abi::GuestAddr;
use setebos_gpu::Error;
use setebos_gpu::descriptor::{ImageDescriptor, SamplerDescriptor};
use setebos_shader::layout::{self, DESCRIPTOR_PROBES, DESCRIPTOR_SLOTS, DescriptorSlot, DescriptorTag};
use setebos_shader::{Binder, BufferRequest, DeviceAddress, ImageBinding, ImageUse, Memory};
use setebos_spirv_sim::image::Sampler;
use setebos_spirv_sim::{Binding, BindingPoint};

use crate::images;
use crate::memory::{Area, Guest};

pub(crate) struct Resources<'a, 'g, 'r> {
    pub guest: &'a mut Guest<'g, 'r>,
    memory: Area,
    /// The descriptor heap. Index 0 is null.
    pub heap: BTreeMap<BindingPoint, Binding>,
    /// The slots in use of the table in which shaders look descriptors up.
    pub looked_up: BTreeMap<usize, DescriptorSlot>,
    pub warnings: Vec<&'static str>,
}

impl<'a, 'g, 'r> Resources<'a, 'g, 'r> {
    pub fn new(guest: &'a mut Guest<'g, 'r>, memory: Area) -> Self {
        let null = Binding::Image(images::null(memory.buffer.at(0)).0, None);
        let nulls = [
            (layout::SAMPLED_IMAGES, null.clone()),
            (layout::STORAGE_IMAGES, null),
            (layout::SAMPLERS, Binding::Sampler(Sampler::default())),
        ];
        let heap = nulls.into_iter().map(|(binding, it)| (BindingPoint { set: 0, binding, element: 0 }, it)).collect();
        Self { guest, memory, heap, looked_up: BTreeMap::new(), warnings: Vec::new() }
    }

    fn add(&mut self, binding: u32, descriptor: Binding) -> u32 {
        let element = self.heap.len() as u32;
        self.heap.insert(BindingPoint { set: 0, binding, element }, descriptor);
        element
    }

    /// Enters a descriptor that a shader did not find. The answer says whether the table has changed.
    pub fn learn(&mut self, words: [u32; 8], tag: u32) -> bool {
        let first = layout::descriptor_slot(&words, tag);
        let mut slots = (first..first + DESCRIPTOR_PROBES).map(|slot| slot % DESCRIPTOR_SLOTS);
        let slot = slots.find(|slot| self.looked_up.get(slot).is_none_or(|it| (it.words, it.tag) == (words, tag)));
        let Some(slot) = slot.filter(|slot| !self.looked_up.contains_key(slot)) else { return false };
        let index = match DescriptorTag::from_bits(tag) {
            Some(DescriptorTag::Image(usage)) => self.image(&words, usage).index,
            Some(DescriptorTag::Sampler { compare }) => {
                self.sampler(&[words[0], words[1], words[2], words[3]], compare)
            }
            None => return false,
        };
        self.looked_up.insert(slot, DescriptorSlot { words, tag, index });
        true
    }
}

impl Memory for Resources<'_, '_, '_> {
    fn read(&mut self, address: GuestAddr, words: &mut [u32]) -> bool {
        Memory::read(self.guest, address, words)
    }
}

impl Binder for Resources<'_, '_, '_> {
    fn buffer(&mut self, request: BufferRequest) -> (DeviceAddress, u64) {
        (
            DeviceAddress(self.memory.address.wrapping_add(request.address.0)),
            self.guest.extent(request.address, request.size),
        )
    }

    fn image(&mut self, descriptor: &[u32; 8], usage: ImageUse) -> ImageBinding {
        match images::view(self.memory.buffer, ImageDescriptor(*descriptor), usage) {
            Ok(Some((image, class))) => {
                let binding = if usage.storage { layout::STORAGE_IMAGES } else { layout::SAMPLED_IMAGES };
                return ImageBinding { index: self.add(binding, Binding::Image(image, None)), class };
            }
            Ok(None) => {}
            Err(Error::Unsupported(what)) => self.warnings.push(what),
            Err(_) => self.warnings.push("an invalid descriptor read as null"),
        }
        ImageBinding { index: 0, class: images::null(self.memory.buffer.at(0)).1 }
    }

    fn sampler(&mut self, descriptor: &[u32; 4], _: bool) -> u32 {
        let (sampler, warning) = images::sampler(SamplerDescriptor(*descriptor));
        self.warnings.extend(warning);
        self.add(layout::SAMPLERS, Binding::Sampler(sampler))
    }
}
