//! Lays a dialog out, from the top down. The tallest fits in 720 rows.

use crate::canvas::{Area, Canvas, Colour, LINE_HEIGHT, Picture};
use crate::dialog::{COMMANDS, Dialog, Entry};
use crate::fonts::Fonts;

/// The width of every dialog, in pixels.
pub const WIDTH: u32 = 760;
const MAX_HEIGHT: u32 = 720;
const MARGIN: u32 = 32;
const INNER: u32 = WIDTH - 2 * MARGIN;
const GAP: u32 = 8;
const ROW_HEIGHT: u32 = 46;
/// How many choices a list shows at once.
const LISTED: usize = 7;

const BACKGROUND: Colour = [0x1b, 0x1f, 0x29];
const RAISED: Colour = [0x30, 0x37, 0x47];
const SUNK: Colour = [0x0e, 0x10, 0x16];
const ACCENT: Colour = [0x2f, 0x6f, 0xe4];
const TEXT: Colour = [0xf2, 0xf4, 0xf8];
const FAINT: Colour = [0x8b, 0x93, 0xa5];

struct Page<'a> {
    canvas: Canvas<'a>,
    y: u32,
}

pub fn dialog(dialog: &Dialog, fonts: &mut Fonts) -> Picture {
    let picture = Picture { width: WIDTH, height: MAX_HEIGHT, pixels: vec![BACKGROUND; (WIDTH * MAX_HEIGHT) as usize] };
    let (mut page, prompt) = (Page { canvas: Canvas { picture, fonts }, y: MARGIN }, &dialog.prompt);
    let fits_in_a_row = prompt.choices.len() <= 2 && prompt.choices.iter().all(|choice| choice.chars().count() < 24);
    page.message(&prompt.text, if fits_in_a_row && prompt.entry.is_none() { 14 } else { 5 });
    if let Some(percent) = prompt.progress {
        page.bar(percent);
    }
    if let Some(entry) = &prompt.entry {
        page.field(entry);
        page.keyboard(dialog);
    } else if fits_in_a_row {
        page.buttons(&prompt.choices, Some(prompt.focus));
    } else {
        page.list(&prompt.choices, prompt.focus);
    }
    let mut picture = page.canvas.picture;
    picture.height = (page.y + MARGIN - GAP).min(MAX_HEIGHT);
    picture.pixels.truncate((WIDTH * picture.height) as usize);
    picture
}

/// Lines of figures, in a box of a fixed width.
pub fn figures(lines: &[String], fonts: &mut Fonts) -> Picture {
    let (width, height) = (WIDTH / 2, LINE_HEIGHT * lines.len() as u32 + 2 * GAP);
    let picture = Picture { width, height, pixels: vec![SUNK; (width * height) as usize] };
    let mut canvas = Canvas { picture, fonts };
    for (row, line) in (0..).zip(lines) {
        let area = Area { x: 0, y: GAP + row * LINE_HEIGHT, width, height: LINE_HEIGHT };
        canvas.label(area, line, if row == 0 { TEXT } else { FAINT });
    }
    canvas.picture
}

/// A few lines, in a box that fits them.
pub fn notice(text: &str, fonts: &mut Fonts) -> Picture {
    let mut canvas = Canvas { picture: Picture { width: 0, height: 0, pixels: Vec::new() }, fonts };
    let lines = canvas.wrap(text, INNER, 3);
    let width = lines.iter().map(|line| canvas.measure(line)).max().unwrap_or(0) + 2 * MARGIN;
    let height = LINE_HEIGHT * lines.len() as u32 + 2 * GAP;
    canvas.picture = Picture { width, height, pixels: vec![RAISED; (width * height) as usize] };
    for (row, line) in (0..).zip(&lines) {
        canvas.label(Area { x: 0, y: GAP + row * LINE_HEIGHT, width, height: LINE_HEIGHT }, line, TEXT);
    }
    canvas.picture
}

impl Page<'_> {
    fn row(&mut self, height: u32, gap: u32) -> Area {
        self.y += height + gap;
        Area { x: MARGIN, y: self.y - height - gap, width: INNER, height }
    }

    fn message(&mut self, text: &str, lines: usize) {
        for line in self.canvas.wrap(text, INNER, lines) {
            let row = self.row(LINE_HEIGHT, 0);
            self.canvas.label(row, &line, TEXT);
        }
        self.y += 3 * GAP;
    }

    fn bar(&mut self, percent: u32) {
        let bar = self.row(12, 3 * GAP);
        self.canvas.fill(bar, SUNK);
        self.canvas.fill(Area { width: INNER * percent.min(100) / 100, ..bar }, ACCENT);
    }

    fn buttons(&mut self, labels: &[impl AsRef<str>], selected: Option<usize>) {
        let Some(pitch) = (INNER + GAP).checked_div(labels.len() as u32) else { return };
        let row = self.row(ROW_HEIGHT, GAP);
        for (index, label) in labels.iter().enumerate() {
            let button = Area { x: row.x + index as u32 * pitch, width: pitch - GAP, ..row };
            self.canvas.fill(button, if selected == Some(index) { ACCENT } else { RAISED });
            let label = self.canvas.wrap(label.as_ref(), button.width.saturating_sub(3 * GAP), 1);
            self.canvas.label(button, &label[0], TEXT);
        }
    }

    fn list(&mut self, choices: &[String], focus: usize) {
        let first = focus.saturating_sub(LISTED / 2).min(choices.len().saturating_sub(LISTED));
        for (index, choice) in choices.iter().enumerate().skip(first).take(LISTED) {
            self.buttons(&[choice], (index == focus).then_some(0));
        }
        if choices.len() > LISTED {
            let row = self.row(LINE_HEIGHT, 0);
            self.canvas.label(row, &format!("{} of {}", focus + 1, choices.len()), FAINT);
        }
    }

    /// Shows as much of the end of the text as fits.
    fn field(&mut self, entry: &Entry) {
        let field = self.row(ROW_HEIGHT + GAP, 3 * GAP);
        self.canvas.fill(field, SUNK);
        if entry.text.is_empty() && !entry.placeholder.is_empty() {
            let placeholder = self.canvas.wrap(&entry.placeholder, INNER - MARGIN, 1);
            return self.canvas.label(field, &placeholder[0], FAINT);
        }
        let mut shown = String::from("|");
        for character in entry.text.chars().rev() {
            if self.canvas.measure(&shown) > INNER - 2 * MARGIN {
                break;
            }
            shown.insert(0, if entry.is_secret { '•' } else { character });
        }
        self.canvas.label(field, &shown, TEXT);
    }

    fn keyboard(&mut self, dialog: &Dialog) {
        let (column, selected_row) = dialog.key;
        for (row, keys) in dialog.keys().iter().enumerate() {
            self.buttons(&keys.chars().map(String::from).collect::<Vec<_>>(), (row == selected_row).then_some(column));
        }
        self.buttons(&COMMANDS, (selected_row == dialog.keys().len()).then_some(column / 2));
    }
}
