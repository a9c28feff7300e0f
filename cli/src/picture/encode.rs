//! Writes a PNG with a palette, which is a third of the size of one in full colour.

use std::collections::BTreeMap;

use tiny_skia::Pixmap;

const PALETTE_SIZE: usize = 256;

type Rgb = [u8; 3];

/// A colour in the picture, and its nearest palette entry so far.
struct Shade {
    rgb: Rgb,
    pixels: u64,
    nearest: u8,
    error: u64,
}

pub fn png(pixmap: &Pixmap) -> Vec<u8> {
    let colours = || pixmap.pixels().iter().map(|pixel| [pixel.red(), pixel.green(), pixel.blue()]);
    let mut counts = BTreeMap::new();
    colours().for_each(|rgb| *counts.entry(rgb).or_insert(0) += 1);
    let shade = |(rgb, pixels)| Shade { rgb, pixels, nearest: 0, error: u32::MAX.into() };
    let mut shades: Vec<Shade> = counts.into_iter().map(shade).collect();
    let palette = choose_palette(&mut shades);
    let index = |rgb: Rgb| shades[shades.partition_point(|shade| shade.rgb < rgb)].nearest;
    let indices: Vec<u8> = colours().map(index).collect();

    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, pixmap.width(), pixmap.height());
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(palette.as_flattened());
    encoder.set_compression(png::Compression::High);
    // Differences between palette indices mean nothing, so filtering only makes the file larger.
    encoder.set_filter(png::Filter::NoFilter);
    let written = encoder.write_header().and_then(|mut writer| {
        writer.write_image_data(&indices)?;
        writer.finish()
    });
    written.expect("encoding to memory cannot fail");
    bytes
}

/// Repeatedly adds the colour with the largest total error, so that flat areas stay exact.
fn choose_palette(shades: &mut [Shade]) -> Vec<Rgb> {
    let mut palette = Vec::new();
    while palette.len() < PALETTE_SIZE
        && let Some(worst) = shades.iter().max_by_key(|shade| shade.pixels * shade.error)
        && worst.error > 0
    {
        let added = worst.rgb;
        for shade in shades.iter_mut() {
            let gaps = (0..3).map(|channel| u64::from(shade.rgb[channel].abs_diff(added[channel])));
            let error = gaps.map(|gap| gap * gap).sum();
            if error < shade.error {
                (shade.nearest, shade.error) = (palette.len() as u8, error);
            }
        }
        palette.push(added);
    }
    palette
}
