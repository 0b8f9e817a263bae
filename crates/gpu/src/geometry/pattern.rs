//! Which vertices of a run form each primitive. The CPU and a renderer's own shaders both assemble by this.

use smallvec::SmallVec;

use crate::state::Topology;

/// How a draw's vertices are to become a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Assembly {
    /// Points, lines or triangles, each of which keeps its winding.
    Primitives {
        /// How the vertices are joined.
        topology: Topology,
        /// Whether the provoking vertex goes last rather than first.
        last: bool,
        /// Whether primitives keep the adjacent vertices that their topology has.
        neighbours: bool,
    },
    /// Patches of so many control points.
    Patches(u32),
}

/// A vertex of a primitive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Corner {
    /// So far into the window.
    At(u32),
    /// The first of the run.
    Hub,
    /// The second before the window, or the second of the first window.
    Before,
    /// The first after the window, or the last of the last window.
    After,
}

/// The edges of a primitive that are on the outline of its polygon, a bit each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outline {
    /// In any window.
    pub always: u32,
    /// Also in a run's first.
    pub first: u32,
    /// Also in a run's last.
    pub last: u32,
}

/// A window slides along each run of vertices, and makes one or two primitives wherever it stops.
#[derive(Clone, Debug)]
pub struct Pattern {
    /// How many vertices the window spans.
    pub size: u32,
    /// How far it moves.
    pub step: u32,
    /// How many vertices a primitive has.
    pub corners: u32,
    /// The corners of all its primitives, at even and at odd stops.
    pub vertices: [SmallVec<[Corner; 6]>; 2],
    /// The outline of each of its primitives.
    pub outlines: SmallVec<[Outline; 2]>,
    /// Whether a run ends with a line from its last vertex to its first.
    pub closes: bool,
    /// Whether the primitives of a run share one number, rather than those of a stop.
    pub numbers_runs: bool,
}

impl Assembly {
    /// Its pattern.
    pub fn pattern(self) -> Pattern {
        use Corner::*;
        use Topology::*;
        let (topology, last, neighbours) = match self {
            Self::Primitives { topology, last, neighbours } => (topology, last, neighbours),
            Self::Patches(_) => (Patches, false, false),
        };
        let at = |offsets: &[u32]| offsets.iter().copied().map(At).collect::<SmallVec<_>>();
        let either = |if_first: &[u32], if_last: &[u32]| at(if last { if_last } else { if_first });
        let whole = |size: u32, step: u32| (size, step, (0..size).map(At).collect(), None);
        let (size, step, even, odd): (_, _, SmallVec<_>, _) = match topology {
            Patches if let Self::Patches(points) = self => whole(points, points),
            Points | Patches => whole(1, 1),
            Lines => whole(2, 2),
            LineStrip | LineLoop => whole(2, 1),
            Triangles | Rectangles => whole(3, 3),
            LinesAdjacent if neighbours => whole(4, 4),
            LineStripAdjacent if neighbours => whole(4, 1),
            TrianglesAdjacent if neighbours => whole(6, 6),
            // Each corner is followed by the vertex beyond the edge that starts there.
            TriangleStripAdjacent if neighbours => {
                let mut odd = [At(0), At(3), At(4), After, At(2), Before];
                odd.rotate_right(if last { 2 } else { 0 });
                (6, 2, [At(0), Before, At(2), After, At(4), At(3)].into(), Some(odd.into()))
            }
            LinesAdjacent => (4, 4, at(&[1, 2]), None),
            LineStripAdjacent => (4, 1, at(&[1, 2]), None),
            TrianglesAdjacent => (6, 6, at(&[0, 2, 4]), None),
            TriangleStrip => (3, 1, at(&[0, 1, 2]), Some(either(&[0, 2, 1], &[1, 0, 2]))),
            TriangleStripAdjacent => (6, 2, at(&[0, 2, 4]), Some(either(&[0, 4, 2], &[2, 0, 4]))),
            Quads => (4, 4, either(&[0, 1, 2, 0, 2, 3], &[0, 1, 3, 1, 2, 3]), None),
            QuadStrip => (4, 2, either(&[0, 1, 3, 0, 3, 2], &[0, 1, 3, 2, 0, 3]), None),
            // A polygon's first vertex always provokes, and a fan's never does.
            TriangleFan | Polygon if (topology == Polygon) != last => (3, 1, [Hub, At(1), At(2)][..].into(), None),
            TriangleFan | Polygon => (3, 1, [At(1), At(2), Hub][..].into(), None),
        };
        let fixed = |edges: &[u32]| edges.iter().map(|&always| Outline { always, first: 0, last: 0 }).collect();
        let outlines: SmallVec<_> = match topology {
            Quads if last => fixed(&[0b101, 0b011]),
            QuadStrip if last => fixed(&[0b011, 0b101]),
            Quads | QuadStrip => fixed(&[0b011, 0b110]),
            Polygon if last => [Outline { always: 0b001, first: 0b100, last: 0b010 }][..].into(),
            Polygon => [Outline { always: 0b010, first: 0b001, last: 0b100 }][..].into(),
            _ => fixed(&[0b111]),
        };
        Pattern {
            size,
            step,
            corners: (even.len() / outlines.len()) as u32,
            vertices: [even.clone(), odd.unwrap_or(even)],
            outlines,
            closes: topology == LineLoop,
            numbers_runs: topology == Polygon,
        }
    }
}

impl Pattern {
    /// How often the window stops in a run of `length` vertices.
    pub fn stops(&self, length: u32) -> u32 {
        length.checked_sub(self.size).map_or(0, |room| room / self.step + 1)
    }

    /// The most primitives that `length` vertices make, however they are divided into runs.
    pub fn most_primitives(&self, length: u32) -> u32 {
        self.stops(length).saturating_mul(self.outlines.len() as u32).saturating_add(self.closes.into())
    }
}
