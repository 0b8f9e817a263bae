//! Runs modules from a description of their inputs in JSON, which `docs/simulator.md` defines.

mod format;

use std::collections::BTreeMap;
use std::path::Path;

use crate::error::Result;
use crate::image::{Image, Swizzle};
use crate::{
    Binding, BindingPoint, BufferId, Contents, Device, Dispatch, Error, Fault, Input, Module, Place, Program, Report,
    Settings,
};
pub use format::Script;
use format::{Chunk, Data, Descriptor, Step};

/// The version of the format.
pub const VERSION: u32 = 1;

/// A script that is being run.
pub struct Session<'s> {
    script: &'s Script,
    device: Device,
    buffers: BTreeMap<&'s str, BufferId>,
    next: usize,
}

fn bytes(chunks: &[Chunk]) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    chunks.iter().try_for_each(|chunk| chunk.append_to(&mut bytes)).map(|()| bytes)
}

impl Script {
    /// Reads the JSON.
    pub fn parse(json: &[u8]) -> Result<Self> {
        let script: Self = serde_json::from_slice(json).map_err(|error| Fault::Input(error.to_string()))?;
        match script.version {
            VERSION => Ok(script),
            other => Err(Fault::Input(format!("its version is {other}, and only {VERSION} is known"))),
        }
    }

    /// For each dispatch, the module that it names in place of the main one.
    pub fn modules(&self) -> impl Iterator<Item = Option<&Path>> {
        self.dispatches.iter().map(|step| step.module.as_deref())
    }

    /// Makes the buffers.
    pub fn start(&self) -> Result<Session<'_>> {
        let (mut device, mut buffers) = (Device::default(), BTreeMap::new());
        for (name, buffer) in &self.buffers {
            let data = bytes(&buffer.data)?;
            let size = buffer.size.map_or(data.len() as u64, |size| size.0);
            if size < data.len() as u64 || buffer.unknown && !data.is_empty() {
                return Err(Fault::Input(format!("buffer {name:?} has more data than its size, or is unknown too")));
            }
            let contents = if buffer.unknown { Contents::Unknown } else { Contents::Bytes(data) };
            let id = device.add_buffer(name.escape_debug().to_string(), size, contents)?;
            buffer.address.iter().try_for_each(|address| device.map(address.0, size, id.at(0)))?;
            buffers.insert(name.as_str(), id);
        }
        Ok(Session { script: self, device, buffers, next: 0 })
    }
}

impl Session<'_> {
    /// The memory.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Finds one of the script's buffers.
    pub fn buffer(&self, name: &str) -> Result<BufferId> {
        self.buffers.get(name).copied().ok_or_else(|| Fault::Input(format!("there is no buffer {name:?}")))
    }

    /// Runs the next dispatch.
    pub fn run(&mut self, module: Module) -> Result<Report, Error> {
        let Script { dispatches, subgroup, provenance, races, assume_unknown, robust, limits, .. } = self.script;
        let step: &Step = dispatches.get(self.next).ok_or_else(|| Fault::Input("every dispatch has run".into()))?;
        self.next += 1;
        let constants = self.places(&step.constants, "constant")?;
        let settings = Settings { entry: step.entry.clone(), constants, barrier_semantics: None };
        let program = Program::new(module, &settings, &self.device)?;
        let input = |(name, data): (&String, &Data)| {
            Ok(Input { slot: name.parse()?, start: self.place(data, &format!("input {name}"))?, stride: data.stride.0 })
        };
        let dispatch = Dispatch {
            inputs: step.inputs.iter().map(input).collect::<Result<_>>()?,
            bindings: step.bindings.iter().map(|descriptor| self.binding(descriptor)).collect::<Result<_>>()?,
            push_constants: step.push_constants.as_ref().map(|data| self.place(data, "push constants")).transpose()?,
            shader_record: step.shader_record.as_ref().map(|data| self.place(data, "shader record")).transpose()?,
            graph_constants: self.places(&step.graph_constants, "graph constant")?,
            first_group: step.first_group,
            groups: step.groups.unwrap_or([1; 3]),
            invocations: step.invocations.unwrap_or(1),
            subgroup_size: *subgroup,
            provenance: *provenance,
            races: *races,
            assume_unknown: *assume_unknown,
            robust: *robust,
            limits: *limits,
        };
        self.device.run(&program, &dispatch)
    }

    /// Data that is given on the spot becomes a buffer, which is named for its role.
    fn place(&mut self, data: &Data, role: &str) -> Result<Place> {
        let buffer = match &data.buffer {
            Some(_) if !data.data.is_empty() => return Err(Fault::Input(format!("{role}: give a buffer or data"))),
            Some(name) => self.buffer(name)?,
            None => {
                let (bytes, is_alone) = (bytes(&data.data)?, self.script.dispatches.len() == 1);
                let name = if is_alone { role.to_owned() } else { format!("{role} of dispatch {}", self.next - 1) };
                self.device.add_buffer(name, bytes.len() as u64, Contents::Bytes(bytes))?
            }
        };
        Ok(buffer.at(data.offset.0))
    }

    fn places(&mut self, all: &BTreeMap<u32, Data>, role: &str) -> Result<BTreeMap<u32, Place>> {
        all.iter().map(|(&id, data)| Ok((id, self.place(data, &format!("{role} {id}"))?))).collect()
    }

    fn binding(&self, it: &Descriptor) -> Result<(BindingPoint, Binding)> {
        let point = BindingPoint { set: it.set, binding: it.binding, element: it.element };
        let start =
            it.buffer.as_ref().map(|name| self.buffer(name).map(|buffer| buffer.at(it.offset.0))).transpose()?;
        let binding = match (start, &it.image, it.sampler, &it.tensor) {
            (Some(start), None, None, None) => {
                Binding::Buffer { start, size: it.size.map(|size| size.0), array_length: it.array_length }
            }
            (Some(start), Some(view), sampler, None) if (1..=3).contains(&view.size.len()) => {
                let [layers, levels, samples] = [view.layers, view.levels, view.samples].map(|it| it.unwrap_or(1));
                let image = Image::new(start, view.format, [0, 1, 2].map(|axis| *view.size.get(axis).unwrap_or(&1)));
                let swizzle = view.swizzle.unwrap_or(Swizzle::IDENTITY);
                Binding::Image(Image { layers, levels, samples, swizzle, ..image }, sampler)
            }
            (Some(start), None, None, Some(shape)) => Binding::Tensor { start, shape: shape.clone() },
            (None, None, Some(sampler), None) => Binding::Sampler(sampler),
            _ => return Err(Fault::Input(format!("{point} is not a buffer, an image, a sampler or a tensor"))),
        };
        Ok((point, binding))
    }
}
