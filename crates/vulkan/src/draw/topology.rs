//! Turns any topology into a plain list, for the draws that Vulkan cannot take as they are.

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

/// The topology of what [`assemble`] gives.
pub(super) fn list(topology: Topology) -> Vk {
    match topology.fill() {
        Fill::Points => Vk::POINT_LIST,
        Fill::Lines => Vk::LINE_LIST,
        Fill::Solid => Vk::TRIANGLE_LIST,
    }
}

/// Appends the points, lines or triangles of one run of vertices. Each keeps its winding, and has its provoking
/// vertex first or, with `last`, last.
pub(super) fn assemble(topology: Topology, last: bool, run: &[u32], out: &mut Vec<u32>) {
    let mut emit = |size: usize, step: usize, corners: &dyn Fn(usize) -> &'static [usize]| {
        for (number, window) in run.windows(size).step_by(step).enumerate() {
            out.extend(corners(number).iter().map(|&corner| window[corner]));
        }
    };
    match topology {
        Topology::Points | Topology::Patches => emit(1, 1, &|_| &[0]),
        Topology::Lines => emit(2, 2, &|_| &[0, 1]),
        Topology::LineStrip | Topology::LineLoop => emit(2, 1, &|_| &[0, 1]),
        Topology::LinesAdjacent => emit(4, 4, &|_| &[1, 2]),
        Topology::LineStripAdjacent => emit(4, 1, &|_| &[1, 2]),
        Topology::Triangles | Topology::Rectangles => emit(3, 3, &|_| &[0, 1, 2]),
        Topology::TrianglesAdjacent => emit(6, 6, &|_| &[0, 2, 4]),
        Topology::TriangleStrip => {
            emit(3, 1, &|number| [&[0, 1, 2], if last { &[1, 0, 2] } else { &[0, 2, 1] }][number % 2])
        }
        Topology::TriangleStripAdjacent => {
            emit(6, 2, &|number| [&[0, 2, 4], if last { &[2, 0, 4] } else { &[0, 4, 2] }][number % 2])
        }
        Topology::Quads => emit(4, 4, &|_| if last { &[0, 1, 3, 1, 2, 3] } else { &[0, 1, 2, 0, 2, 3] }),
        Topology::QuadStrip => emit(4, 2, &|_| if last { &[0, 1, 3, 2, 0, 3] } else { &[0, 1, 3, 0, 3, 2] }),
        Topology::TriangleFan | Topology::Polygon => {
            // A polygon's first vertex always provokes, and a fan's never does.
            let hub_first = (topology == Topology::Polygon) != last;
            for rim in run.windows(2).skip(1) {
                out.extend(if hub_first { [run[0], rim[0], rim[1]] } else { [rim[0], rim[1], run[0]] });
            }
        }
    }
    if let (Topology::LineLoop, &[first, .., end]) = (topology, run) {
        out.extend([end, first]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assembled(topology: Topology, last: bool, count: u32) -> Vec<u32> {
        let mut out = Vec::new();
        assemble(topology, last, &(0..count).collect::<Vec<_>>(), &mut out);
        out
    }

    #[test]
    fn primitives_keep_their_winding_and_provoking_vertex() {
        assert_eq!(assembled(Topology::TriangleStrip, false, 4), [0, 1, 2, 1, 3, 2]);
        assert_eq!(assembled(Topology::TriangleStrip, true, 4), [0, 1, 2, 2, 1, 3]);
        assert_eq!(assembled(Topology::TriangleFan, false, 4), [1, 2, 0, 2, 3, 0]);
        assert_eq!(assembled(Topology::Polygon, false, 4), [0, 1, 2, 0, 2, 3]);
        assert_eq!(assembled(Topology::LineLoop, false, 3), [0, 1, 1, 2, 2, 0]);
    }

    #[test]
    fn incomplete_primitives_are_dropped() {
        assert_eq!(assembled(Topology::Quads, false, 7), [0, 1, 2, 0, 2, 3]);
        assert_eq!(assembled(Topology::LineLoop, false, 1), [0_u32; 0]);
        assert_eq!(assembled(Topology::TriangleFan, true, 2), [0_u32; 0]);
    }
}
