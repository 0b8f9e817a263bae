//! Colours, sizes and fonts.

use std::sync::Arc;

use egui::epaint::text::{FallbackRequest, FontInsert, FontPriority, InsertFontFamily};
use egui::{Color32, Context, FontData, FontDefinitions, FontFamily, FontId, vec2};
use setebos_overlay::HostFonts;

pub const SUNK: Color32 = Color32::from_rgb(0x0a, 0x0c, 0x12);
pub const BACKGROUND: Color32 = Color32::from_rgb(0x10, 0x13, 0x1b);
pub const PANEL: Color32 = Color32::from_rgb(0x1b, 0x1f, 0x2b);
pub const RAISED: Color32 = Color32::from_rgb(0x2a, 0x31, 0x42);
pub const HOVER: Color32 = Color32::from_rgb(0x39, 0x42, 0x58);
pub const SHADE: Color32 = Color32::from_black_alpha(170);
pub const ACCENT: Color32 = Color32::from_rgb(0x2f, 0x6f, 0xe4);
pub const LIGHT: Color32 = Color32::from_rgb(0x7f, 0xb0, 0xff);
pub const TEXT: Color32 = Color32::from_rgb(0xf2, 0xf4, 0xf8);
pub const FAINT: Color32 = Color32::from_rgb(0x9a, 0xa3, 0xb6);
pub const GOOD: Color32 = Color32::from_rgb(0x4c, 0xd0, 0x8a);
pub const WARNING: Color32 = Color32::from_rgb(0xf2, 0xb6, 0x4b);
pub const BAD: Color32 = Color32::from_rgb(0xf4, 0x6b, 0x6b);

pub const ROUND: f32 = 8.0;
pub const GAP: f32 = 10.0;
pub const BUTTON_HEIGHT: f32 = 42.0;

#[derive(Clone, Copy)]
pub struct Font {
    pub size: f32,
    pub is_bold: bool,
}

pub const TITLE: Font = Font { size: 28.0, is_bold: true };
pub const HEADING: Font = Font { size: 20.0, is_bold: true };
pub const STRONG: Font = Font { size: 15.5, is_bold: true };
pub const BODY: Font = Font { size: 15.5, is_bold: false };
pub const SMALL: Font = Font { size: 13.0, is_bold: false };

/// egui has two families of its own, and nothing here is monospaced.
const BOLD: FontFamily = FontFamily::Monospace;

impl From<Font> for FontId {
    fn from(font: Font) -> Self {
        Self::new(font.size, if font.is_bold { BOLD } else { FontFamily::Proportional })
    }
}

pub fn apply(context: &Context) {
    let mut fonts = FontDefinitions::empty();
    for (family, file) in [(FontFamily::Proportional, notosans::REGULAR_TTF), (BOLD, notosans::BOLD_TTF)] {
        fonts.font_data.insert(family.to_string(), Arc::new(FontData::from_static(file)));
        fonts.families.insert(family.clone(), vec![family.to_string()]);
    }
    context.set_fonts(fonts);
    let host = HostFonts::default();
    context.add_font_provider(Arc::new(move |request: &FallbackRequest<'_>| {
        let (file, index) = host.with(request.cluster.chars().next()?)?;
        let families =
            [FontFamily::Proportional, BOLD].map(|family| InsertFontFamily { family, priority: FontPriority::Lowest });
        let name = format!("host {} {index}", file.len());
        Some(FontInsert::new(&name, FontData { index, ..FontData::from_owned(file) }, families.into()))
    }));
    context.set_theme(egui::Theme::Dark);
    // An intent is carried out once, so a frame cannot be laid out twice.
    context.options_mut(|options| {
        (options.max_passes, options.zoom_with_keyboard) = (std::num::NonZero::<usize>::MIN, false)
    });
    context.all_styles_mut(|style| {
        style.spacing.item_spacing = vec2(GAP, GAP);
        style.spacing.scroll = egui::style::ScrollStyle::thin();
        style.scroll_animation = egui::style::ScrollAnimation::duration(0.12);
        style.interaction.selectable_labels = false;
        style.visuals.extreme_bg_color = SUNK;
        style.visuals.selection.bg_fill = ACCENT;
        style.visuals.text_cursor.stroke.color = TEXT;
        // Blinking would keep an idle launcher awake.
        style.visuals.text_cursor.blink = false;
    });
}
