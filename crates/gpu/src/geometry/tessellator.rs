//! The tessellator, by the rules that Vulkan and Direct3D share. Like theirs, its choice of diagonals is its own.

use setebos_shader::{Domain, Spacing, Tessellator};

use crate::state::Topology;

type Point = [f32; 2];

/// What the tessellator makes.
pub fn tessellated(tessellator: Tessellator) -> Topology {
    match tessellator.domain {
        _ if tessellator.points => Topology::Points,
        Domain::Isolines => Topology::Lines,
        _ => Topology::Triangles,
    }
}

/// The ends of the segments into which a factor divides 0 to 1. They are symmetric, so that neighbours meet.
fn divide(factor: f32, spacing: Spacing) -> Vec<f32> {
    let factor = if factor >= 1.0 { factor.min(64.0) } else { 1.0 };
    let (count, factor) = match (spacing, factor.ceil() as usize) {
        (Spacing::Integer, count) => (count, count as f32),
        (Spacing::PowerOfTwo, count) => (count.next_power_of_two(), count.next_power_of_two() as f32),
        (Spacing::FractionalOdd, count) => (count.min(63) | 1, factor.min(63.0)),
        (Spacing::FractionalEven, count) => (count.next_multiple_of(2), factor.max(2.0)),
    };
    // The two short segments lie nearest the middle.
    let short = (factor + 2.0 - count as f32) / 2.0;
    let lower = |index: usize| match index {
        0 => 0.0,
        _ if index < count / 2 => index as f32 / factor,
        _ => ((index - 1) as f32 + short) / factor,
    };
    (0..=count)
        .map(|index| if index <= count / 2 { 1.0 - (1.0 - lower(index)) } else { 1.0 - lower(count - index) })
        .collect()
}

fn along(from: Point, to: Point, fractions: impl IntoIterator<Item = f32>) -> Vec<Point> {
    let mix = |a: f32, b: f32, share: f32| if a == b { a } else { a * (1.0 - share) + b * share };
    fractions.into_iter().map(|share| [0, 1].map(|axis| mix(from[axis], to[axis], share))).collect()
}

/// Fills the band between two rows of points. `inner` lies where increasing angles lead from `outer`.
fn stitch(outer: &[Point], inner: &[Point], out: &mut Vec<Point>) {
    let (mut a, mut b) = (0, 0);
    while a + 1 < outer.len() || b + 1 < inner.len() {
        if b + 1 == inner.len()
            || a + 1 < outer.len() && (2 * a + 1) * (inner.len() - 1) <= (2 * b + 1) * (outer.len() - 1)
        {
            out.extend([outer[a], outer[a + 1], inner[b]]);
            a += 1;
        } else {
            out.extend([outer[a], inner[b + 1], inner[b]]);
            b += 1;
        }
    }
}

fn triangle(edges: &[Vec<f32>], inner: &[f32], out: &mut Vec<Point>) {
    let corners = |inset: f32| {
        let (near, far) = (2.0 * inset / 3.0, 1.0 - 4.0 * inset / 3.0);
        [[near, far], [near, near], [far, near]]
    };
    let mut ring =
        [0, 1, 2].map(|side| along(corners(0.0)[side], corners(0.0)[(side + 1) % 3], edges[side].iter().copied()));
    let count = inner.len() - 1;
    for depth in 1..=count / 2 {
        let (marks, corners) = (&inner[depth..=count - depth], corners(inner[depth]));
        let share = |mark: &f32| (mark - marks[0]) / (marks[marks.len() - 1] - marks[0]);
        let next = [0, 1, 2].map(|side| match marks {
            [_] => vec![[1.0 / 3.0; 2]],
            _ => along(corners[side], corners[(side + 1) % 3], marks.iter().map(share)),
        });
        ring.iter().zip(&next).for_each(|(outer, inner)| stitch(outer, inner, out));
        ring = next;
    }
    if count % 2 == 1 {
        out.extend(ring.map(|side| side[0]));
    }
}

fn quad(edges: &[Vec<f32>], across: &[f32], down: &[f32], out: &mut Vec<Point>) {
    const CORNERS: [Point; 4] = [[0.0, 1.0], [0.0, 0.0], [1.0, 0.0], [1.0, 1.0]];
    if across.len() == 2 {
        return stitch(&[CORNERS[1], CORNERS[2]], &[CORNERS[0], CORNERS[3]], out);
    }
    let (across, down) = (&across[1..across.len() - 1], &down[1..down.len() - 1]);
    let row = |v: f32| across.iter().map(|&u| [u, v]).collect::<Vec<_>>();
    let column = |u: f32| down.iter().map(|&v| [u, v]).collect::<Vec<_>>();
    let mut sides = [column(across[0]), row(down[0]), column(across[across.len() - 1]), row(down[down.len() - 1])];
    [0, 3].into_iter().for_each(|side| sides[side].reverse());
    for (side, inner) in sides.iter().enumerate() {
        stitch(&along(CORNERS[side], CORNERS[(side + 1) % 4], edges[side].iter().copied()), inner, out);
    }
    down.windows(2).for_each(|pair| stitch(&row(pair[0]), &row(pair[1]), out));
}

/// The corners of a patch's primitives, as a list. `factors` are as they lie in the ring.
pub fn tessellate(tessellator: Tessellator, factors: &[f32]) -> Vec<Point> {
    let Tessellator { domain, spacing, points, clockwise } = tessellator;
    let (outer, inner) = factors.split_at(domain.factors()[0] as usize);
    let mut out = Vec::new();
    if !outer.iter().all(|&factor| factor > 0.0) {
        return out;
    }
    let edges: Vec<_> = outer.iter().map(|&factor| divide(factor, spacing)).collect();
    // If anything is divided at all, there is an inner vertex for it to reach.
    let divided = factors.iter().any(|&factor| divide(factor, spacing).len() > 2);
    let inner = |axis: usize| divide(inner[axis].max(if divided { 1.0001 } else { 1.0 }), spacing);
    match domain {
        Domain::Isolines => {
            for &v in divide(outer[1], Spacing::Integer).iter().filter(|&&v| v < 1.0) {
                out.extend(edges[0].windows(2).flatten().map(|&u| [u, v]));
            }
        }
        Domain::Triangle => triangle(&edges, &inner(0), &mut out),
        Domain::Quad => quad(&edges, &inner(0), &inner(1), &mut out),
    }
    if points {
        out.sort_by_key(|point| point.map(f32::to_bits));
        out.dedup();
    } else if domain != Domain::Isolines && !clockwise {
        out.chunks_mut(3).for_each(|corners| corners.swap(1, 2));
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    const SPACINGS: [Spacing; 4] =
        [Spacing::Integer, Spacing::PowerOfTwo, Spacing::FractionalOdd, Spacing::FractionalEven];

    #[test]
    fn triangles_cover_the_patch_once_and_all_turn_one_way() {
        let cases = [[1.0; 6], [1.0, 2.5, 7.0, 1.0, 1.0, 3.2], [5.0, 1.0, 64.0, 4.4, 9.0, 2.0], [3.0; 6]];
        for (domain, count, whole) in [(Domain::Triangle, 4, 1.0), (Domain::Quad, 6, 2.0)] {
            for (spacing, factors) in SPACINGS.into_iter().flat_map(|spacing| cases.map(|case| (spacing, case))) {
                let corners =
                    tessellate(Tessellator { domain, spacing, points: false, clockwise: true }, &factors[..count]);
                let area = |it: &[Point]| {
                    (it[1][0] - it[0][0]) * (it[2][1] - it[0][1]) - (it[2][0] - it[0][0]) * (it[1][1] - it[0][1])
                };
                let total: f32 = corners.chunks(3).map(area).sum();
                assert!((total - whole).abs() < 1e-3, "{domain:?} {spacing:?} {factors:?}");
                assert!(corners.chunks(3).all(|it| area(it) > -1e-6), "{domain:?} {spacing:?} {factors:?}");
            }
        }
    }

    #[test]
    fn points_are_as_many_as_the_rules_say() {
        let count = |domain, factors: &[f32]| {
            tessellate(Tessellator { domain, spacing: Spacing::Integer, points: true, clockwise: false }, factors).len()
        };
        assert_eq!(count(Domain::Triangle, &[4.0; 4]), 12 + 6 + 1);
        assert_eq!(count(Domain::Quad, &[3.0; 6]), 16);
        assert_eq!(count(Domain::Isolines, &[4.0, 2.0]), 10);
        assert_eq!(count(Domain::Triangle, &[4.0, 0.0, 4.0, 4.0]), 0);
    }
}
