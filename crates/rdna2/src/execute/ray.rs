//! `image_bvh_intersect_ray`. The layout of the nodes is as Mesa's RADV builds them for this family.

use super::Context;
use super::image::Addresses;
use super::memory::{Data, access};
use crate::instruction::ImageFields;
use crate::micro::{Access, AccessKind, Space, Val};

type Vector<'m> = [Val<'m>; 3];

struct Ray<'m> {
    extent: Val<'m>,
    origin: Vector<'m>,
    direction: Vector<'m>,
    inverse: Vector<'m>,
}

/// Node types below this are triangles.
const BOX_16: u32 = 4;
const BOX_32: u32 = 5;

pub(super) fn intersect<'m>(
    context: Context<'m>,
    fields: &ImageFields,
    addresses: &mut Addresses<'_, 'm>,
    wide: bool,
) -> Data<'m> {
    let low = addresses.dword();
    let pointer = if wide { low.pack(addresses.dword()) } else { low.widen() };
    let extent = addresses.dword();
    let [origin, direction, inverse] =
        [false, fields.a16, fields.a16].map(|half| [(); 3].map(|()| addresses.number(half, true)));
    let ray = Ray { extent, origin, direction, inverse };

    let descriptor = [0, 1, 2, 3].map(|index| context.dword(fields.resource, index));
    let (kind, index) = (low & 7, pointer >> 3);
    let valid = context.exec() & descriptor[2].pack(descriptor[3] & 0x3ff).uge(index) & kind.ult(BOX_32 + 1);
    let address = (descriptor[0].pack(descriptor[1] & 0xff) << 8) + (index << 6);
    let load = Access { kind: AccessKind::Load, space: Space::Global, bytes: 16, coherent: false, scalar: false };
    let parts =
        (0..7).map(|n| access(load, if n < 4 { valid } else { valid & kind.eq(BOX_32) }, address + 16 * n, [low; 4]));
    let node: Vec<_> = parts.flatten().collect();

    let boxes = ray.boxes(&node, kind.eq(BOX_16), descriptor[1]);
    let triangle = ray.triangle(&node, kind, descriptor[3].bit(24));
    [0, 1, 2, 3].map(|n| valid.select(kind.ult(BOX_16).select(triangle[n], boxes[n]), -1))
}

fn subtract<'m>(a: Vector<'m>, b: Vector<'m>) -> Vector<'m> {
    [0, 1, 2].map(|axis| a[axis].fsub(b[axis]))
}

fn cross<'m>(a: Vector<'m>, b: Vector<'m>) -> Vector<'m> {
    [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i].fmul(b[j]).fsub(a[j].fmul(b[i])))
}

fn dot<'m>(a: Vector<'m>, b: Vector<'m>) -> Val<'m> {
    a[0].fmul(b[0]).fadd(a[1].fmul(b[1])).fadd(a[2].fmul(b[2]))
}

impl<'m> Ray<'m> {
    /// The children that the ray enters, nearest first if the descriptor asks, and -1 for the rest.
    fn boxes(&self, node: &[Val<'m>], halves: Val<'m>, control: Val<'m>) -> Data<'m> {
        let growth = control.bits(23, 8).f32_from_u32().fmul(2f64.powi(-24)).fadd(1.0);
        let mut children = [0, 1, 2, 3].map(|child| {
            let bound = |number: usize| {
                let number = 6 * child + number;
                halves.select((node[4 + number / 2] >> (16 * (number as u32 % 2))).f32_from_f16(), node[4 + number])
            };
            let (mut enter, mut leave) = (self.extent.like(0.0), self.extent);
            for axis in 0..3 {
                let [low, high] = [axis, axis + 3].map(|n| bound(n).fsub(self.origin[axis]).fmul(self.inverse[axis]));
                let backward = self.inverse[axis].flt(0.0);
                enter = enter.fmax(backward.select(high, low));
                leave = leave.fmin(backward.select(low, high));
            }
            let hit = enter.fle(leave.fmul(growth)) & !bound(0).is_nan();
            (hit.select(enter, f64::INFINITY), hit.select(node[child], -1))
        });
        for (first, second) in [(0, 1), (2, 3), (0, 2), (1, 3), (1, 2)] {
            let (a, b) = (children[first], children[second]);
            let swap = control.bit(31) & b.0.flt(a.0);
            children[first] = (swap.select(b.0, a.0), swap.select(b.1, a.1));
            children[second] = (swap.select(a.0, b.0), swap.select(a.1, b.1));
        }
        children.map(|(_, child)| child)
    }

    /// The distance as a fraction, then either the barycentrics over the same denominator or the id and a hit flag.
    fn triangle(&self, node: &[Val<'m>], kind: Val<'m>, barycentrics: Val<'m>) -> Data<'m> {
        // A node holds a fan of five vertices, and its type picks three.
        let [a, b, c] = [[0, 1, 2, 2], [1, 3, 3, 4], [2, 2, 4, 0]].map(|by_kind| {
            let vertex = [0, 1, 2].map(|axis| {
                let pair = |n: usize| kind.bit(0).select(node[3 * by_kind[n + 1] + axis], node[3 * by_kind[n] + axis]);
                kind.bit(1).select(pair(2), pair(0))
            });
            subtract(vertex, self.origin)
        });
        // An edge that two triangles share gives each the same product, negated, so no ray slips between them.
        let weights = [(c, b), (a, c), (b, a)].map(|(from, to)| dot(cross(from, to), self.direction));
        let denominator = weights[0].fadd(weights[1]).fadd(weights[2]);
        let numerator = dot(cross(subtract(c, a), subtract(b, a)), a);
        let signed = |value: Val<'m>| denominator.flt(0.0).select(value.fneg(), value);
        let inside = [weights[0], weights[1], weights[2], numerator].map(|value| value.like(0.0).fle(signed(value)));
        let hit = inside.into_iter().fold(denominator.flg(0.0), |all, one| all & one);

        let id = node[15];
        let [i, j] = [0, 2].map(|first| {
            let which = id >> ((kind << 3) + first);
            which.bit(1).select(weights[2], which.bit(0).select(weights[1], weights[0]))
        });
        let (third, fourth) = (barycentrics.select(i, id + kind), barycentrics.select(j, hit.number()));
        [hit.select(numerator, f64::INFINITY), hit.select(denominator, 1.0), third, fourth]
    }
}
