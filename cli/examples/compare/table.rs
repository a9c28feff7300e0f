//! Lays out a scene's figures.

use throng_scene::internals::grouped;

/// What one side measured in one round. Every side and round has the same labels in the same order.
pub type Figures = Vec<(String, f64)>;

/// By nearest rank, of one value or more.
pub fn percentile(values: impl Iterator<Item = f64>, percent: usize) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() * percent).div_ceil(100).max(1) - 1]
}

/// Of an even count, the mean of the middle two, so that two rounds favour neither side.
fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

/// Medians over the rounds, of which there is at least one. A ratio is taken within each round.
pub fn render(scene: &str, rounds: &[[Figures; 2]]) -> String {
    let mut text = format!("{scene:<40}{:>12}{:>12}{:>12}\n", "old", "new", "old / new");
    for (row, (label, _)) in rounds[0][0].iter().enumerate() {
        let side = |side: usize| rounds.iter().map(move |round| round[side][row].1);
        let ratios = || side(0).zip(side(1)).map(|(old, new)| old / new);
        let [old, new] = [0, 1].map(|index| figure(median(side(index))));
        let [min, max] = [0, 100].map(|percent| ratio(percentile(ratios(), percent)));
        let middle = ratio(median(ratios()));
        let range = if min == max { String::new() } else { format!("  ({min} to {max})") };
        text += &format!("  {label:<38}{old:>12}{new:>12}{middle:>12}{range}\n");
    }
    text
}

fn figure(value: f64) -> String {
    match value {
        _ if value >= 100.0 || value.fract() == 0.0 => grouped(value.round() as u64),
        _ if value >= 1.0 => format!("{value:.2}"),
        _ => format!("{value:.3}"),
    }
}

fn ratio(value: f64) -> String {
    if value.is_finite() { format!("{value:.2}") } else { "-".to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(rounds: &[[f64; 2]]) -> String {
        let rounds = rounds.iter().map(|sides| sides.map(|value| vec![("p50".to_owned(), value)]));
        let text = render("city", &rounds.collect::<Vec<_>>());
        text.lines().last().unwrap().split_whitespace().collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ratios_are_old_over_new_within_each_round() {
        assert_eq!(words(&[[6.0, 2.0]]), "p50 6 2 3.00");
        // The medians alone would give 3.
        assert_eq!(words(&[[6.0, 3.0], [4.0, 2.0], [8.0, 1.0]]), "p50 6 2 2.00 (2.00 to 8.00)");
        assert_eq!(words(&[[2.0, 2.0], [6.0, 2.0]]), "p50 4 2 2.00 (1.00 to 3.00)");
        assert_eq!(words(&[[1.0, 0.0]]), "p50 1 0 -");
    }
}
