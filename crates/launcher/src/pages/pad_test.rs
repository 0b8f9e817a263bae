//! Each player's pad as a game would see it, and a test of its motors, light bar and triggers.

use std::time::{Duration, Instant};

use egui::ecolor::Hsva;
use egui::{Align, Color32, Pos2, Rect, Ui, Vec2, vec2};
use setebos_host::Gamepad;
use setebos_host::controls::Control;
use setebos_libs_services::MAX_USERS;
use setebos_libs_services::pad::{Buttons, Feedback, PadState, Touch, TriggerEffect};

use crate::app::{App, Takes, View};
use crate::kit::theme::*;
use crate::kit::{Direction, Kit, Look, Slice, icons};

const TEST_TIME: Duration = Duration::from_millis(1500);
const IDLE_LIGHT: [u8; 3] = [0, 0, 64];

pub struct PadTest;

/// A test that is running. It is not the page's, so that it ends even if the player leaves.
pub struct Trial {
    player: usize,
    since: Instant,
}

impl Trial {
    fn colour(&self) -> [u8; 3] {
        Hsva::new(self.since.elapsed().div_duration_f32(TEST_TIME), 1.0, 1.0, 1.0).to_srgb()
    }

    /// The large motor, then the small one, then both, while the light goes through its colours.
    pub fn advance(app: &mut App) {
        let Some(trial) = app.trial.take() else { return };
        let Some(pad) = &mut app.seats.pads[trial.player] else { return };
        let third = (3.0 * trial.since.elapsed().div_duration_f32(TEST_TIME)) as usize;
        if let Some(&motors) = [[200, 0], [0, 200], [200, 200]].get(third) {
            pad.show(Feedback::Rumble(motors));
            pad.show(Feedback::LightBar(trial.colour()));
            app.trial = Some(trial);
        } else {
            pad.rest();
            pad.show(Feedback::LightBar(IDLE_LIGHT));
        }
    }
}

/// A pad, in a space of 400 by 190 around its centre.
struct Drawing<'a> {
    ui: &'a Ui,
    kit: &'a Kit,
    centre: Pos2,
    state: PadState,
}

impl Drawing<'_> {
    fn rect(&self, [x, y]: [f32; 2], size: [f32; 2]) -> Rect {
        Rect::from_center_size(self.centre + vec2(x, y), size.into())
    }

    fn fill(&self, button: Buttons) -> Color32 {
        if self.state.buttons.contains(button) { ACCENT } else { RAISED }
    }

    fn labelled(&self, rect: Rect, button: Buttons, label: &str) {
        self.ui.painter().rect_filled(rect, 6.0, self.fill(button));
        self.kit.aligned(self.ui, rect, label, SMALL, TEXT, Align::Center);
    }

    /// The shoulder, the trigger, the stick and the small button of one side.
    fn side(&self, index: usize, buttons: [Buttons; 3], letter: char) {
        let (painter, x) = (self.ui.painter(), [-1.0, 1.0][index]);
        let trigger = self.rect([x * 140.0, -86.0], [76.0, 20.0]);
        self.kit.bar(self.ui, trigger, f32::from(self.state.triggers[index]) / 255.0, ACCENT);
        self.kit.aligned(self.ui, trigger, &format!("{letter}2"), SMALL, TEXT, Align::Center);
        self.labelled(self.rect([x * 140.0, -62.0], [76.0, 20.0]), buttons[0], &format!("{letter}1"));
        painter.rect_filled(self.rect([x * 86.0, -34.0], [9.0, 20.0]), 4.0, self.fill(buttons[1]));
        let (well, push) = (self.centre + vec2(x * 58.0, 58.0), [self.state.left_stick, self.state.right_stick][index]);
        painter.circle(well, 32.0, SUNK, (1.0, HOVER));
        let is_moved = push.iter().any(|it| it.abs_diff(128) > 2);
        let knob = well + Vec2::from(push.map(|it| f32::from(it) / 128.0 - 1.0)) * 17.0;
        painter.circle(knob, 16.0, self.fill(buttons[2]), (2.0, if is_moved { LIGHT } else { HOVER }));
    }

    fn draw(&self, light: Color32) {
        let painter = self.ui.painter();
        self.side(0, [Buttons::L1, Buttons::CREATE, Buttons::L3], 'L');
        self.side(1, [Buttons::R1, Buttons::OPTIONS, Buttons::R3], 'R');
        let touch_pad = self.rect([0.0, -28.0], [136.0, 76.0]);
        painter.rect(touch_pad, ROUND, self.fill(Buttons::TOUCH_PAD), (3.0, light), egui::StrokeKind::Outside);
        for Touch { x, y } in self.state.touches.into_iter().flatten() {
            let place = Vec2::from([x, y].map(f32::from)) / Vec2::from(Touch::RESOLUTION.map(f32::from));
            painter.circle_filled(touch_pad.lerp_inside(place), 6.0, TEXT);
        }
        let around = [
            (vec2(0.0, -1.0), Direction::Up, Buttons::UP, Control::Triangle),
            (vec2(0.0, 1.0), Direction::Down, Buttons::DOWN, Control::Cross),
            (vec2(-1.0, 0.0), Direction::Left, Buttons::LEFT, Control::Square),
            (vec2(1.0, 0.0), Direction::Right, Buttons::RIGHT, Control::Circle),
        ];
        for (offset, direction, arrow, face) in around {
            let [left, right] = [-140.0, 140.0].map(|x| self.centre + vec2(x, 6.0) + offset * 29.0);
            painter.rect_filled(Rect::from_center_size(left, Vec2::splat(27.0)), 6.0, self.fill(arrow));
            icons::chevron(painter, left, direction, TEXT);
            icons::face_button(painter, right, 16.0, face, self.state.buttons.contains(face.button()));
        }
        for (y, rate) in [40.0, 54.0, 68.0].into_iter().zip(self.state.motion.iter().flat_map(|it| it.angular_velocity))
        {
            let track = self.rect([0.0, y], [36.0, 6.0]);
            painter.rect_filled(track, 3.0, RAISED);
            painter.circle_filled(track.center() + vec2((rate * 4.0).clamp(-15.0, 15.0), 0.0), 4.0, LIGHT);
        }
    }
}

fn description(kit: &Kit, pad: &Gamepad) -> String {
    let link = pad.is_wireless().map(|is_wireless| kit.say(if is_wireless { "pad-wireless" } else { "pad-wired" }));
    let battery = pad.battery().map(|percent| kit.words.with("percent", [("percent", percent.into())]));
    Vec::from_iter([Some(pad.name()), link, battery].into_iter().flatten()).join(" · ")
}

fn card(ui: &Ui, kit: &Kit, app: &mut App, player: usize, rect: Rect) {
    let (mut room, profile) = (kit.panel(ui, rect), app.settings.profile());
    let (mut top, pad) = (room.cut_top(66.0), app.seats.pads[player].as_mut());
    let state = profile.map(player, pad.as_ref().map(|pad| &pad.reading), &app.desktop);
    let mut about = pad
        .as_ref()
        .map_or_else(|| kit.say(if state.connected { "column-keys" } else { "pad-none" }), |pad| description(kit, pad));
    if state.connected && player >= app.settings.console.users.len().max(1) {
        about = kit.say("pad-no-user");
    }
    if let Some(pad) =
        pad.filter(|_| kit.button_right(ui, &mut top, &format!("pad-try/{player}")) && app.trial.is_none())
    {
        let effect = TriggerEffect::Resistance([5; 10]);
        [Feedback::LeftTrigger(effect), Feedback::RightTrigger(effect)].into_iter().for_each(|it| pad.show(it));
        app.trial = Some(Trial { player, since: Instant::now() });
    }
    // Trying Cross should not leave the page.
    if app.seats.pads[player].is_some() {
        kit.prefer_last();
    }
    kit.two_lines(ui, top, [&kit.words.with("player", [("number", (player + 1).into())]), &about]);
    let light = app.trial.as_ref().filter(|trial| trial.player == player).map(Trial::colour);
    let light = light.map_or(HOVER, |[red, green, blue]| Color32::from_rgb(red, green, blue));
    Drawing { ui, kit, centre: room.center() - vec2(0.0, 4.0), state }.draw(light);
    if !state.connected {
        ui.painter().rect_filled(room, 0.0, PANEL.gamma_multiply(0.8));
    }
    // A stick that the mouse has pushed comes back by itself.
    if [state.left_stick, state.right_stick] != [[128; 2]; 2] && app.seats.pads[player].is_none() {
        ui.ctx().request_repaint_after(Duration::from_millis(60));
    }
}

impl View for PadTest {
    fn show(&mut self, ui: &mut Ui, kit: &Kit, app: &mut App) {
        let mut room = kit.row(ui, 46.0);
        if kit.buttons_right(ui, &mut room, &[("hint-back", Look::Plain)]).is_some() {
            app.back();
        }
        let title = kit.say("pad-test");
        kit.text(ui, room.cut_left(kit.width_of(&title, TITLE) + 20.0), &title, TITLE, TEXT);
        kit.text(ui, room, &kit.say("pad-test-help"), SMALL, FAINT);
        kit.list(ui, MAX_USERS / 2, 288.0, GAP, |ui, row, mut room| {
            card(ui, kit, app, 2 * row, room.cut_left((room.width() - GAP) / 2.0));
            room.cut_left(GAP);
            card(ui, kit, app, 2 * row + 1, room);
        });
    }

    fn takes(&self) -> Takes {
        Takes::Pads
    }
}
