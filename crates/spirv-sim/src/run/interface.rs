//! Starts and ends invocations: their registers, inputs and outputs.

use rspirv::spirv::ExecutionModel;

use super::{Invocation, Machine};
use crate::device::Location;
use crate::error::Result;
use crate::program::{Home, Port, Reg};
use crate::provenance::Tag;
use crate::race::Agent;
use crate::{BufferId, BuiltIn, Number, Output};

impl Machine<'_> {
    pub(super) fn start(&mut self, it: &mut Invocation) -> Result<()> {
        let program = self.program;
        match self.spare.pop() {
            Some(spare) => (it.regs, it.tags) = spare,
            None => {
                let count = program.registers as usize;
                let tagged = if self.dispatch.provenance { count } else { 0 };
                self.hold((8 * count + tagged * size_of::<Tag>()) as u64)?;
                (it.regs, it.tags) = (vec![0; count], vec![Tag::NONE; tagged]);
                program.constants.iter().for_each(|&(reg, value)| it.regs[reg.index()] = value);
                for &(reg, place, bits) in &program.specialised {
                    it.set(reg, it[reg], Tag::input(Location::new(place), bits, false));
                }
            }
        }
        for range in program.variables.iter().map(|range| range.start as usize..range.end as usize) {
            self.report.steps += range.len() as u64 / 8;
            it.regs[range.clone()].fill(0);
            it.tags.get_mut(range).into_iter().flatten().for_each(|tag| tag.reset(false));
        }
        let size = self.shape.subgroup;
        for (reg, value) in [(Reg::LANE, it.agent.0 % size), (Reg::SUBGROUP_SIZE, size), (Reg::HELPER, 0)] {
            it.regs[reg.index()] = value;
        }
        program.inputs.iter().try_for_each(|port| self.fill(port, it))
    }

    fn fill(&mut self, port: &Port, it: &mut Invocation) -> Result<()> {
        let given = self.dispatch.inputs.iter().find(|input| input.slot == port.slot);
        let supplied = port.built_in().and_then(|built_in| self.built_in(built_in, it.agent));
        if given.is_none() && supplied.is_none() {
            self.warn("an input of the stage is not given, so it is unknown");
        }
        let (group, index) = (it.agent.0 / self.shape.workgroup, it.agent.0 % self.shape.workgroup);
        let size = self.program.workgroup.map_or(self.shape.workgroup, |size| size.into_iter().product::<u32>().into());
        let mut offset = given.map_or(0, |input| (group * size + index).saturating_mul(input.stride));
        self.report.steps += port.scalars.len() as u64;
        for (at, &(home, scalar)) in port.scalars.iter().enumerate() {
            let (value, tag) = match (given, supplied) {
                (Some(input), _) => {
                    let place = input.start.buffer.at(input.start.offset.saturating_add(offset));
                    self.load(self.device.locate(place, scalar.bytes().into())?, scalar.bytes())?
                }
                (_, Some(values)) if scalar.bits == 64 => {
                    (u64::from(values[1]) << 32 | u64::from(values[0]), Tag::NONE)
                }
                (_, Some(values)) => (values[at % 4].into(), Tag::NONE),
                _ => (0, Tag::UNKNOWN),
            };
            offset += u64::from(scalar.bytes());
            match home {
                Home::Register(reg) => it.set(reg, if scalar.bits == 1 { value.min(1) } else { value }, tag),
                Home::Shared(at) if index == 0 => self.store(shared(at), scalar.bytes(), value, &tag)?,
                Home::Shared(_) => {}
            }
        }
        Ok(())
    }

    /// The built-in variables that follow from an invocation's place in the dispatch.
    fn built_in(&self, built_in: BuiltIn, agent: Agent) -> Option<[u32; 4]> {
        let (id, size) = (self.identify(agent), self.program.workgroup.unwrap_or([1; 3]));
        let local = [id.index % size[0], id.index / size[0] % size[1], id.index / (size[0] * size[1])];
        let lanes = self.shape.subgroup as u32;
        let (own, all) = (1_u64 << (id.index % lanes), crate::alu::ones(lanes as u8));
        let mask = |bits: u64| [(bits & all) as u32, ((bits & all) >> 32) as u32, 0];
        let [x, y, z] = match built_in {
            BuiltIn::NumWorkgroups => self.dispatch.groups,
            BuiltIn::WorkgroupSize => size,
            BuiltIn::WorkgroupId => id.group,
            BuiltIn::LocalInvocationId => local,
            BuiltIn::GlobalInvocationId => {
                [0, 1, 2].map(|axis| id.group[axis].wrapping_mul(size[axis]).wrapping_add(local[axis]))
            }
            BuiltIn::LocalInvocationIndex | BuiltIn::InvocationId | BuiltIn::VertexIndex | BuiltIn::LaunchIdKHR => {
                [id.index, 0, 0]
            }
            BuiltIn::LaunchSizeKHR => [self.dispatch.invocations, 1, 1],
            BuiltIn::SubgroupSize => [lanes; 3],
            BuiltIn::NumSubgroups => [self.shape.workgroup as u32 / lanes; 3],
            BuiltIn::SubgroupId => [id.index / lanes; 3],
            BuiltIn::SubgroupLocalInvocationId => [id.index % lanes; 3],
            BuiltIn::SubgroupEqMask => mask(own),
            BuiltIn::SubgroupLtMask => mask(own - 1),
            BuiltIn::SubgroupLeMask => mask((own - 1) | own),
            BuiltIn::SubgroupGtMask => mask(!((own - 1) | own)),
            BuiltIn::SubgroupGeMask => mask(!(own - 1)),
            BuiltIn::HelperInvocation | BuiltIn::DeviceIndex => [0; 3],
            _ => return None,
        };
        Some([x, y, z, 0])
    }

    pub(super) fn end(&mut self, it: &mut Invocation) {
        if it[Reg::HELPER] == 0 && self.program.model != Some(ExecutionModel::Geometry) {
            self.outputs(it);
        }
        self.spare.push((std::mem::take(&mut it.regs), std::mem::take(&mut it.tags)));
    }

    fn output(&mut self, agent: Agent, port: &Port, values: Vec<Number>) {
        if !values.is_empty() {
            self.held += (size_of::<Output>() + port.name.len() + size_of_val(&values[..])) as u64;
            let invocation = self.identify(agent);
            self.report.outputs.push(Output { invocation, slot: port.slot, name: port.name.clone(), values });
        }
    }

    pub(super) fn outputs(&mut self, it: &Invocation) {
        for port in &self.program.outputs {
            let values = port.scalars.iter().map_while(|&(home, scalar)| match home {
                Home::Register(reg) => Some(Number::new(scalar, it[reg])),
                Home::Shared(_) => None,
            });
            self.output(it.agent, port, values.collect());
        }
    }

    pub(super) fn shared_outputs(&mut self, first: Agent) -> Result<()> {
        for port in &self.program.outputs {
            let values = port.scalars.iter().map_while(|&(home, scalar)| match home {
                Home::Shared(at) => {
                    Some(self.load(shared(at), scalar.bytes()).map(|(bits, _)| Number::new(scalar, bits)))
                }
                Home::Register(_) => None,
            });
            let values = values.collect::<Result<_>>()?;
            self.output(first, port, values);
        }
        Ok(())
    }
}

fn shared(offset: u64) -> Location {
    Location::new(BufferId::SHARED.at(offset))
}
