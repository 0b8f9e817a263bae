//! Instructions that belong to one stage, and ray queries.
//!
//! An acceleration structure is opaque, so whatever a ray finds is unknown.

use rspirv::spirv::Op;

use super::{Compiler, Regs};
use crate::error::Result;
use crate::module::Instruction;
use crate::program::{self, Reg};
use crate::race::Order;

const NO_RAYS: &str = "rays are not traced, so what they find is unknown";

impl Compiler<'_> {
    pub(super) fn stage(&mut self, it: Instruction<'_>) -> Result<bool> {
        let getters = Op::RayQueryGetRayTMinKHR as u32..=Op::RayQueryGetIntersectionWorldToObjectKHR as u32;
        match it.op {
            Op::DemoteToHelperInvocation => {
                let yes = self.code.constant(1);
                self.code.copy(Reg::HELPER, yes);
            }
            Op::IsHelperInvocationEXT => {
                let helper = self.code.make(|to| program::Op::Copy { to, from: Reg::HELPER });
                self.define(it, [helper])?;
            }
            Op::EmitVertex | Op::EmitStreamVertex => _ = self.code.push(program::Op::EmitVertex),
            Op::ReadClockKHR => {
                let now = self.code.make(|to| program::Op::Clock { to });
                let regs = self.code.regroup(&[now], 64, self.ty(it.ty)?.bits()?);
                self.define(it, regs)?;
            }
            // Their effects lie beyond the shader.
            Op::EndPrimitive
            | Op::EndStreamPrimitive
            | Op::SetMeshOutputsEXT
            | Op::BeginInvocationInterlockEXT
            | Op::EndInvocationInterlockEXT
            | Op::RayQueryTerminateKHR
            | Op::RayQueryConfirmIntersectionKHR
            | Op::RayQueryGenerateIntersectionKHR => {}
            Op::ConvertUToAccelerationStructureKHR => {
                let value = self.operand(it, 0)?;
                let address = self.code.regroup(&value.regs, value.ty.bits()?, 64);
                address.iter().for_each(|&address| _ = self.code.push(program::Op::UseAddress(address)));
                let no_descriptor = self.code.constant(u64::MAX);
                self.define(it, [no_descriptor])?;
            }
            Op::RayQueryInitializeKHR => self.trace(self.scalar_operand(it, 1)?),
            Op::TraceRayKHR => {
                self.trace(self.scalar_operand(it, 0)?);
                self.forget(it, 10)?;
            }
            Op::ExecuteCallableKHR => {
                self.warn("callable shaders are not run, so what they give is unknown");
                self.forget(it, 1)?;
            }
            Op::RayQueryProceedKHR
            | Op::RayQueryGetIntersectionTypeKHR
            | Op::RayQueryGetIntersectionTriangleVertexPositionsKHR
            | Op::ReportIntersectionKHR => return self.define_unknown(it),
            op if getters.contains(&(op as u32)) => return self.define_unknown(it),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn trace(&mut self, structure: Reg) {
        self.code.push(program::Op::UseDescriptor(structure));
        self.warn(NO_RAYS);
    }

    /// Makes a variable unknown.
    fn forget(&mut self, it: Instruction<'_>, operand: usize) -> Result<()> {
        let pointer = self.operand(it, operand)?;
        let (ty, unknown) = (self.pointee(&pointer)?, self.code.make(|to| program::Op::Unknown { to }));
        let regs = Regs::from_elem(unknown, self.size_of(&ty)?);
        self.store(&pointer, &ty, &regs, Order::PRIVATE)
    }
}
