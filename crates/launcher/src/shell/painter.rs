//! Draws egui's triangles with SDL's renderer, which works on any driver, or with none.

use std::collections::HashMap;

use egui::epaint::{ClippedPrimitive, ImageData, ImageDelta, Primitive};
use egui::{Color32, TextureId, TexturesDelta};
use sdl3::pixels::{Color, FColor, PixelFormat};
use sdl3::rect::Rect;
use sdl3::render::{FPoint, Texture, TextureCreator, Vertex, WindowCanvas};
use sdl3::sys::blendmode::{SDL_BLENDMODE_BLEND, SDL_BLENDMODE_BLEND_PREMULTIPLIED};
use sdl3::sys::render::SDL_SetTextureBlendMode;
use sdl3::video::{Window, WindowContext};

use super::Fallible;

pub struct Painter {
    textures: HashMap<TextureId, Texture<'static>>,
    /// Textures borrow it. There is one for the life of the process.
    creator: &'static TextureCreator<WindowContext>,
    canvas: WindowCanvas,
}

impl Painter {
    pub fn new(window: Window) -> Fallible<Self> {
        let mut canvas = sdl3::render::create_renderer(window, None)?;
        canvas.window_mut().show();
        Ok(Self { textures: HashMap::new(), creator: Box::leak(Box::new(canvas.texture_creator())), canvas })
    }

    pub fn window(&mut self) -> &mut Window {
        self.canvas.window_mut()
    }

    /// Whether it is SDL's own rasteriser, which blends neither premultiplied colours nor soft edges well.
    pub fn is_software(&self) -> bool {
        self.canvas.renderer_name == "software"
    }

    fn channels(&self) -> fn(&Color32) -> [u8; 4] {
        if self.is_software() { Color32::to_srgba_unmultiplied } else { Color32::to_array }
    }

    fn upload(&mut self, id: TextureId, delta: &ImageDelta) -> Fallible {
        let ImageData::Color(image) = &delta.image;
        let ([width, height], [x, y]) = (image.resolution().map(|side| side as u32), delta.pos.unwrap_or_default());
        if delta.pos.is_none() {
            let texture = self.creator.create_texture_static(PixelFormat::RGBA32, width, height)?;
            let mode = if self.is_software() { SDL_BLENDMODE_BLEND } else { SDL_BLENDMODE_BLEND_PREMULTIPLIED };
            // SAFETY: the texture is alive. The bindings have no name for the second mode.
            unsafe { SDL_SetTextureBlendMode(texture.raw(), mode) };
            self.textures.insert(id, texture);
        }
        let bytes = Vec::from_iter(image.pixels().iter().flat_map(self.channels()));
        let (texture, area) = (self.textures.get_mut(&id), Rect::new(x as i32, y as i32, width, height));
        Ok(texture.ok_or("a texture is missing")?.update(area, &bytes, 4 * image.width())?)
    }

    pub fn draw(
        &mut self,
        changes: &mut TexturesDelta,
        all: &[ClippedPrimitive],
        scale: f32,
        back: Color32,
    ) -> Fallible {
        let (set, freed) = (std::mem::take(&mut changes.set), std::mem::take(&mut changes.free));
        set.iter().try_for_each(|(&id, deltas)| deltas.iter().try_for_each(|delta| self.upload(id, delta)))?;
        self.canvas.set_clip_rect(None);
        self.canvas.set_draw_color(Color::RGB(back.r(), back.g(), back.b()));
        self.canvas.clear();
        let channels = self.channels();
        for ClippedPrimitive { clip_rect, primitive } in all {
            let Primitive::Mesh(mesh) = primitive else { continue };
            let [least, most] = [clip_rect.min, clip_rect.max].map(|corner| (corner * scale).round());
            let size = most - least;
            self.canvas.set_clip_rect(Rect::new(least.x as i32, least.y as i32, size.x as u32, size.y as u32));
            let vertices = Vec::from_iter(mesh.vertices.iter().map(|vertex| {
                let [r, g, b, a] = channels(&vertex.color).map(|part| f32::from(part) / 255.0);
                Vertex {
                    position: FPoint::new(vertex.pos.x * scale, vertex.pos.y * scale),
                    color: FColor::RGBA(r, g, b, a),
                    tex_coord: FPoint::new(vertex.uv.x.clamp(0.0, 1.0), vertex.uv.y.clamp(0.0, 1.0)),
                }
            }));
            self.canvas.render_geometry(&vertices, self.textures.get(&mesh.texture_id), mesh.indices.as_slice())?;
        }
        self.canvas.present();
        self.textures.retain(|id, _| !freed.contains(id));
        Ok(())
    }
}
