//! The host's topologies for the guest's.

use ash::vk::PrimitiveTopology as Vk;
use setebos_gpu::state::{Fill, Topology};

/// Vulkan's topology with the same primitives, and whether it can restart.
pub(super) fn native(topology: Topology) -> Option<(Vk, bool)> {
    Some(match topology {
        Topology::Points => (Vk::POINT_LIST, false),
        Topology::Lines => (Vk::LINE_LIST, false),
        Topology::LineStrip => (Vk::LINE_STRIP, true),
        Topology::Triangles | Topology::Rectangles => (Vk::TRIANGLE_LIST, false),
        Topology::TriangleStrip => (Vk::TRIANGLE_STRIP, true),
        Topology::TriangleFan => (Vk::TRIANGLE_FAN, true),
        _ => return None,
    })
}

/// The topology of the same primitives as a plain list.
pub(super) fn list(topology: Topology) -> Vk {
    list_of(topology.fill())
}

pub(crate) fn list_of(primitives: Fill) -> Vk {
    match primitives {
        Fill::Points => Vk::POINT_LIST,
        Fill::Lines => Vk::LINE_LIST,
        Fill::Solid => Vk::TRIANGLE_LIST,
    }
}
