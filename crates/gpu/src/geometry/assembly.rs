//! Turns any topology into a plain list.

use crate::state::Topology;

/// Appends the points, lines or triangles of one run of vertices. Each keeps its winding, and has its provoking
/// vertex first or, with `last`, last.
pub fn assemble(topology: Topology, last: bool, run: &[u32], out: &mut Vec<u32>) {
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

/// A list of primitives, as the primitive shader is given them.
pub struct Primitives {
    /// How many vertices each has.
    pub corners: u32,
    topology: Topology,
    last: bool,
    indices: Vec<u32>,
    /// Each one's number, and one bit for each of its edges that is on the outline of its polygon.
    labels: Vec<(u32, u32)>,
}

impl Primitives {
    /// An empty list. With `neighbours`, primitives keep the adjacent vertices that their topology has.
    pub fn new(topology: Topology, last: bool, neighbours: bool) -> Self {
        use Topology::*;
        let adjacent =
            matches!(topology, LinesAdjacent | LineStripAdjacent | TrianglesAdjacent | TriangleStripAdjacent);
        let corners = topology.fill().corners() << u32::from(adjacent && neighbours);
        Self { corners, topology, last, indices: Vec::new(), labels: Vec::new() }
    }

    /// Adds the primitives of one run of vertices.
    pub fn append(&mut self, run: &[u32]) {
        let out = &mut self.indices;
        match (self.topology, self.corners) {
            (Topology::LinesAdjacent, 4) => out.extend(run.chunks_exact(4).flatten()),
            (Topology::LineStripAdjacent, 4) => out.extend(run.windows(4).flatten()),
            (Topology::TrianglesAdjacent, 6) => out.extend(run.chunks_exact(6).flatten()),
            (Topology::TriangleStripAdjacent, 6) => adjacent_strip(self.last, run, out),
            _ => assemble(self.topology, self.last, run, out),
        }
        let (first_id, last) = (self.labels.last().map_or(0, |label| label.0 + 1), self.last);
        let count = (out.len() / self.corners as usize - self.labels.len()) as u32;
        self.labels.extend((0..count).map(|number| match (self.topology, number as usize % 2) {
            (Topology::Quads, half) if last => (first_id + number / 2, [0b101, 0b011][half]),
            (Topology::QuadStrip, half) if last => (first_id + number / 2, [0b011, 0b101][half]),
            (Topology::Quads | Topology::QuadStrip, half) => (first_id + number / 2, [0b011, 0b110][half]),
            (Topology::Polygon, _) => {
                let (opens, closes) = (u32::from(number == 0), u32::from(number + 1 == count));
                (first_id, if last { 1 | closes << 1 | opens << 2 } else { opens | 2 | closes << 2 })
            }
            _ => (first_id + number, 0b111),
        }));
    }

    /// Each primitive's number, edges and vertices.
    pub fn iter(&self) -> impl Iterator<Item = (u32, u32, &[u32])> {
        self.labels.iter().zip(self.indices.chunks(self.corners as usize)).map(|(&(id, edges), it)| (id, edges, it))
    }
}

/// Each corner of a triangle is followed by the vertex beyond the edge that starts there.
fn adjacent_strip(last: bool, run: &[u32], out: &mut Vec<u32>) {
    let count = run.len().saturating_sub(4) / 2;
    for (number, at) in (0..count).map(|number| (number, 2 * number)) {
        let (before, after) = (if number == 0 { 1 } else { at - 2 }, at + if number + 1 == count { 5 } else { 6 });
        let corners = match number % 2 {
            0 => [at, before, at + 2, after, at + 4, at + 3],
            _ if last => [at + 2, before, at, at + 3, at + 4, after],
            _ => [at, at + 3, at + 4, after, at + 2, before],
        };
        out.extend(corners.map(|corner| run[corner]));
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
