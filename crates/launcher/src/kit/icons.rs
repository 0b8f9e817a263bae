//! Small pictures, drawn with lines so that they are sharp at any scale.

use std::f32::consts::PI;

use egui::emath::Rot2;
use egui::{Color32, Painter, Pos2, Rect, Shape, Stroke, Vec2, vec2};
use setebos_emulator::findings::Verdict;
use setebos_host::controls::Control;

use super::Direction;
use super::theme::*;

/// Points around a centre, in multiples of a size.
fn points(centre: Pos2, size: f32, offsets: &[[f32; 2]]) -> Vec<Pos2> {
    offsets.iter().map(|&offset| centre + Vec2::from(offset) * size).collect()
}

/// Setebos is a moon of Uranus.
pub fn logo(painter: &Painter, rect: Rect) {
    let (centre, size) = (rect.center(), rect.width());
    let orbit = |angle: f32| centre + Rot2::from_angle(-0.45) * (Vec2::angled(angle) * vec2(0.4, 0.13)) * size;
    let arc = |from: usize| Vec::from_iter((from..=from + 24).map(|step| orbit(step as f32 * PI / 24.0)));
    painter.rect_filled(rect, ROUND, ACCENT);
    painter.line(arc(24), Stroke::new(size * 0.025, TEXT));
    painter.circle_filled(centre, size * 0.22, LIGHT);
    painter.line(arc(0), Stroke::new(size * 0.025, TEXT));
    painter.circle_filled(orbit(0.35), size * 0.07, TEXT);
}

pub fn chevron(painter: &Painter, centre: Pos2, direction: Direction, colour: Color32) {
    let offsets = [[-0.5, -1.0], [0.5, 0.0], [-0.5, 1.0]].map(|[x, y]| match direction {
        Direction::Right => [x, y],
        Direction::Left => [-x, y],
        Direction::Down => [y, x],
        Direction::Up => [y, -x],
    });
    painter.line(points(centre, 5.5, &offsets), Stroke::new(2.0, colour));
}

/// Cross, Circle, Square or Triangle.
pub fn face_button(painter: &Painter, centre: Pos2, radius: f32, button: Control, is_lit: bool) {
    painter.circle_filled(centre, radius, if is_lit { ACCENT } else { RAISED });
    let (size, stroke) = (radius * 0.42, Stroke::new(1.6, TEXT));
    let outline = |offsets| Shape::closed_line(points(centre, size, offsets), stroke);
    painter.add(match button {
        Control::Circle => Shape::circle_stroke(centre, size * 1.1, stroke),
        Control::Square => outline(&[[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]]),
        Control::Triangle => outline(&[[0.0, -1.2], [1.15, 0.8], [-1.15, 0.8]]),
        _ => Shape::Vec([1.0, -1.0].map(|y| Shape::line(points(centre, size, &[[-1.0, -y], [1.0, y]]), stroke)).into()),
    });
}

pub fn verdict(painter: &Painter, centre: Pos2, verdict: Verdict) {
    let (colour, lines): (_, &[&[[f32; 2]]]) = match verdict {
        Verdict::Good => (GOOD, &[&[[-1.0, 0.1], [-0.3, 0.8], [1.0, -0.7]]]),
        Verdict::Warning => (WARNING, &[&[[0.0, -1.2], [0.0, 0.3]], &[[0.0, 0.75], [0.0, 1.25]]]),
        Verdict::Failed => (BAD, &[&[[-0.9, -0.9], [0.9, 0.9]], &[[-0.9, 0.9], [0.9, -0.9]]]),
    };
    painter.circle_filled(centre, 11.0, colour);
    lines.iter().for_each(|line| _ = painter.line(points(centre, 5.0, line), Stroke::new(2.2, SUNK)));
}

pub fn folder(painter: &Painter, centre: Pos2, colour: Color32) {
    painter.rect_filled(Rect::from_min_size(centre + vec2(-10.0, -8.0), vec2(9.0, 6.0)), 2.0, colour);
    painter.rect_filled(Rect::from_min_size(centre + vec2(-10.0, -5.0), vec2(20.0, 13.0)), 2.0, colour);
}

pub fn file(painter: &Painter, centre: Pos2, colour: Color32) {
    let corners = [[-7.0, -9.0], [2.0, -9.0], [7.0, -4.0], [7.0, 9.0], [-7.0, 9.0]];
    painter.add(Shape::convex_polygon(points(centre, 1.0, &corners), colour, Stroke::NONE));
}

pub fn trophy(painter: &Painter, centre: Pos2, size: f32, colour: Color32) {
    let cup = [
        [-0.6, -0.9],
        [0.6, -0.9],
        [0.56, -0.3],
        [0.4, 0.05],
        [0.12, 0.25],
        [-0.12, 0.25],
        [-0.4, 0.05],
        [-0.56, -0.3],
    ];
    let parts: [&[[f32; 2]]; 3] = [
        &cup,
        &[[-0.1, 0.2], [0.1, 0.2], [0.1, 0.7], [-0.1, 0.7]],
        &[[-0.35, 0.62], [0.35, 0.62], [0.48, 0.9], [-0.48, 0.9]],
    ];
    painter.extend(parts.map(|part| Shape::convex_polygon(points(centre, size, part), colour, Stroke::NONE)));
    for side in [-1.0, 1.0] {
        let handle = [[0.55, -0.68], [0.9, -0.68], [0.84, -0.3], [0.45, -0.05]].map(|[x, y]| [x * side, y]);
        painter.line(points(centre, size, &handle), Stroke::new(size * 0.13, colour));
    }
}
