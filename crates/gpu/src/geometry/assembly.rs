//! Turns any topology into a plain list.

use super::{Assembly, Corner, Pattern};

/// A list of primitives.
pub struct Primitives {
    pattern: Pattern,
    indices: Vec<u32>,
    /// Each one's number, and one bit for each of its edges that is on the outline of its polygon.
    labels: Vec<(u32, u32)>,
}

impl Primitives {
    /// Assembles vertices, in which the `restart` index parts the runs.
    pub fn new(assembly: Assembly, vertices: &[u32], restart: Option<u32>) -> Self {
        let mut list = Self { pattern: assembly.pattern(), indices: Vec::new(), labels: Vec::new() };
        vertices.split(|&index| Some(index) == restart).for_each(|run| list.append(run));
        list
    }

    fn append(&mut self, run: &[u32]) {
        let pattern = &self.pattern;
        let (first_id, stops) = (self.labels.last().map_or(0, |label| label.0 + 1), pattern.stops(run.len() as u32));
        for stop in 0..stops {
            let (start, first, last) = (stop * pattern.step, stop == 0, stop + 1 == stops);
            let place = |corner: &Corner| match *corner {
                Corner::At(offset) => start + offset,
                Corner::Hub => 0,
                Corner::Before if first => 1,
                Corner::Before => start - 2,
                Corner::After => start + pattern.size - u32::from(last),
            };
            self.indices.extend(pattern.vertices[stop as usize % 2].iter().map(|corner| run[place(corner) as usize]));
            let id = if pattern.numbers_runs { first_id } else { first_id + stop };
            self.labels.extend(
                (pattern.outlines.iter()).map(|edges| {
                    (id, edges.always | (u32::from(first) * edges.first) | (u32::from(last) * edges.last))
                }),
            );
        }
        if let (true, &[first, .., last]) = (pattern.closes, run) {
            self.indices.extend([last, first]);
            self.labels.push((first_id + stops, 0b111));
        }
    }

    /// The vertices of them all.
    pub fn indices(&self) -> &[u32] {
        &self.indices
    }

    /// Each primitive's number, edges and vertices.
    pub fn iter(&self) -> impl Iterator<Item = (u32, u32, &[u32])> {
        let vertices = self.indices.chunks(self.pattern.corners as usize);
        self.labels.iter().zip(vertices).map(|(&(id, edges), it)| (id, edges, it))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::state::Topology;

    fn assembled(topology: Topology, last: bool, count: u32) -> Vec<u32> {
        let assembly = Assembly::Primitives { topology, last, neighbours: false };
        Primitives::new(assembly, &(0..count).collect::<Vec<_>>(), None).indices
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
