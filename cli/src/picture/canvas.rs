//! Anti-aliased shapes and text, in pixels.

use ab_glyph::{Font, FontRef, ScaleFont, point};
use glam::Vec2;
use tiny_skia::{
    Color, ColorU8, FillRule, LineCap, LineJoin, Paint, Path, PathBuilder, Pixmap, PixmapPaint,
    Stroke, StrokeDash, Transform,
};

use super::theme::Colour;

pub struct Canvas {
    pixmap: Pixmap,
    font: FontRef<'static>,
}

impl Canvas {
    pub fn new(size: Vec2, ground: Colour) -> Self {
        let mut pixmap = Pixmap::new(size.x as u32, size.y as u32).expect("no canvas is empty");
        pixmap.fill(skia_colour(ground));
        let font = FontRef::try_from_slice(dejavu::sans::regular()).expect("the font is built in");
        Self { pixmap, font }
    }

    pub fn pixmap(&self) -> &Pixmap {
        &self.pixmap
    }

    pub fn size(&self) -> Vec2 {
        Vec2::new(self.pixmap.width() as f32, self.pixmap.height() as f32)
    }

    pub fn paste(&mut self, other: &Self, corner: Vec2) {
        let (x, y, paint) = (corner.x as i32, corner.y as i32, PixmapPaint::default());
        self.pixmap.draw_pixmap(x, y, other.pixmap.as_ref(), &paint, Transform::identity(), None);
    }

    pub fn line(&mut self, points: impl IntoIterator<Item = Vec2>, width: f32, colour: Colour) {
        let (line_cap, line_join) = (LineCap::Round, LineJoin::Round);
        self.stroke(
            path(points),
            &Stroke { width, line_cap, line_join, ..Stroke::default() },
            colour,
        );
    }

    /// Draws a line with square ends, dashed if `stripe` gives a dash length.
    pub fn band(
        &mut self,
        points: impl IntoIterator<Item = Vec2>,
        width: f32,
        stripe: Option<f32>,
        colour: Colour,
    ) {
        let dash = stripe.and_then(|length| StrokeDash::new(vec![length; 2], 0.0));
        let line_join = LineJoin::Round;
        self.stroke(path(points), &Stroke { width, dash, line_join, ..Stroke::default() }, colour);
    }

    pub fn outline(&mut self, corners: &[Vec2], width: f32, colour: Colour) {
        self.line(corners.iter().chain(corners.first()).copied(), width, colour);
    }

    pub fn polygon(&mut self, corners: &[Vec2], colour: Colour) {
        self.fill(path(corners.iter().copied()), colour);
    }

    pub fn polygon_with_holes(&mut self, rings: impl Iterator<Item = Vec<Vec2>>, colour: Colour) {
        let mut builder = PathBuilder::new();
        rings.filter_map(path).for_each(|ring| builder.push_path(&ring));
        if let Some(path) = builder.finish() {
            self.pixmap.fill_path(
                &path,
                &paint(colour),
                FillRule::EvenOdd,
                Transform::identity(),
                None,
            );
        }
    }

    pub fn rectangle(&mut self, low: Vec2, high: Vec2, colour: Colour) {
        self.polygon(&[low, low.with_x(high.x), high, low.with_y(high.y)], colour);
    }

    pub fn disc(&mut self, centre: Vec2, radius: f32, colour: Colour) {
        self.fill(PathBuilder::from_circle(centre.x, centre.y, radius), colour);
    }

    pub fn text_width(&self, text: &str, height: f32) -> f32 {
        let font = self.font.as_scaled(height);
        text.chars().map(|character| font.h_advance(font.glyph_id(character))).sum()
    }

    /// Draws text. `pen` is the left end of the baseline.
    pub fn text(&mut self, text: &str, mut pen: Vec2, height: f32, colour: Colour) {
        let font = self.font.clone().into_scaled(height);
        for character in text.chars() {
            let id = font.glyph_id(character);
            let glyph = id.with_scale_and_position(height, point(pen.x, pen.y.round()));
            if let Some(outline) = font.outline_glyph(glyph) {
                let corner = outline.px_bounds().min;
                outline.draw(|x, y, coverage| {
                    let pixel = Vec2::new(corner.x + x as f32, corner.y + y as f32);
                    self.blend(pixel, colour.with_alpha(coverage.min(1.0)));
                });
            }
            pen.x += font.h_advance(id);
        }
    }

    /// Tints one pixel. The canvas is opaque, so premultiplying changes nothing.
    pub fn blend(&mut self, pixel: Vec2, colour: Colour) {
        if pixel.cmplt(Vec2::ZERO).any() || pixel.cmpge(self.size()).any() {
            return;
        }
        let index = pixel.y as usize * self.pixmap.width() as usize + pixel.x as usize;
        let target = &mut self.pixmap.pixels_mut()[index];
        let under = [target.red(), target.green(), target.blue()].map(f32::from);
        let [red, green, blue] = std::array::from_fn(|channel| {
            let step = f32::from(colour.rgb[channel]) - under[channel];
            (under[channel] + step * colour.alpha).round() as u8
        });
        *target = ColorU8::from_rgba(red, green, blue, u8::MAX).premultiply();
    }

    fn stroke(&mut self, path: Option<Path>, stroke: &Stroke, colour: Colour) {
        if let Some(path) = path {
            self.pixmap.stroke_path(&path, &paint(colour), stroke, Transform::identity(), None);
        }
    }

    fn fill(&mut self, path: Option<Path>, colour: Colour) {
        if let Some(path) = path {
            let rule = FillRule::Winding;
            self.pixmap.fill_path(&path, &paint(colour), rule, Transform::identity(), None);
        }
    }
}

fn path(points: impl IntoIterator<Item = Vec2>) -> Option<Path> {
    let mut points = points.into_iter();
    let (mut builder, first) = (PathBuilder::new(), points.next()?);
    builder.move_to(first.x, first.y);
    points.for_each(|point| builder.line_to(point.x, point.y));
    builder.finish()
}

fn skia_colour(Colour { rgb: [red, green, blue], alpha }: Colour) -> Color {
    Color::from_rgba8(red, green, blue, (alpha * 255.0).round() as u8)
}

fn paint(colour: Colour) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color(skia_colour(colour));
    paint
}
