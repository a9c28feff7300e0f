//! Bar charts, as SVG.

const LABELS_PX: usize = 230;
const BARS_PX: f64 = 380.0;
const ROW_PX: usize = 22;

pub struct Bar {
    pub label: String,
    pub value: f64,
    /// Whether it is drawn in colour, to stand out.
    pub is_marked: bool,
}

/// Draws horizontal bars from zero, each labelled with its value. Bars without a finite value are omitted.
pub fn bars(title: &str, bars: &[Bar]) -> String {
    let bars: Vec<&Bar> = bars.iter().filter(|bar| bar.value.is_finite()).collect();
    let longest = bars.iter().map(|bar| bar.value).fold(f64::MIN_POSITIVE, f64::max);
    let height = (bars.len() + 2) * ROW_PX;
    let mut lines = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="680" height="{height}" font-family="sans-serif" font-size="13">"#
        ),
        r#"<rect width="100%" height="100%" fill="white"/>"#.to_owned(),
        format!(r#"<text x="10" y="20" font-weight="bold">{title}</text>"#),
    ];
    for (row, Bar { label, value, is_marked }) in bars.into_iter().enumerate() {
        let (top, width) = (row * ROW_PX + 34, (BARS_PX * value / longest).round() as usize);
        let (left, right, y) = (LABELS_PX - 8, LABELS_PX + width + 6, top + 13);
        let fill = if *is_marked { "#0072b2" } else { "#aaaaaa" };
        lines.extend([
            format!(r#"<text x="{left}" y="{y}" text-anchor="end">{label}</text>"#),
            format!(
                r#"<rect x="{LABELS_PX}" y="{top}" width="{width}" height="16" fill="{fill}"/>"#
            ),
            format!(r#"<text x="{right}" y="{y}">{value:.2}</text>"#),
        ]);
    }
    lines.join("\n") + "\n</svg>\n"
}
