//! Names the kind of an element by its main tag, for counting what is not used.

/// The main keys, most significant first. The flag says whether the value is part of the kind's name.
#[rustfmt::skip]
const MAIN_KEYS: [(&str, bool); 27] = [
    ("highway", true), ("railway", true), ("route", true), ("barrier", true), ("entrance", false),
    ("traffic_calming", false), ("traffic_sign", false), ("public_transport", true),
    ("area:highway", false), ("building", false), ("building:part", false), ("amenity", false),
    ("shop", false), ("landuse", true), ("leisure", false), ("natural", false), ("waterway", false),
    ("aeroway", false), ("aerialway", false), ("man_made", false), ("power", false),
    ("tourism", false), ("historic", false), ("office", false), ("boundary", false),
    ("place", false), ("type", true),
];
const MAX_VALUE_CHARS: usize = 40;

/// The most significant of the tags seen so far.
#[derive(Clone, Default)]
pub(crate) struct MainTag {
    /// Its index in `MAIN_KEYS`, and its value if that is part of the name.
    best: Option<(usize, String)>,
    has_tags: bool,
}

impl MainTag {
    pub fn add(&mut self, key: &str, value: &str) {
        self.has_tags = true;
        let Some(rank) = MAIN_KEYS.iter().position(|(main, _)| *main == key) else { return };
        if self.best.as_ref().is_none_or(|(best, _)| rank < *best) {
            let length = if MAIN_KEYS[rank].1 { MAX_VALUE_CHARS } else { 0 };
            self.best = Some((rank, value.trim().chars().take(length).collect()));
        }
    }

    pub fn has_tags(&self) -> bool {
        self.has_tags
    }

    /// Such as `highway=raceway` or `building=*`.
    pub fn name(&self) -> Option<String> {
        let (rank, value) = self.best.as_ref()?;
        Some(format!("{}={}", MAIN_KEYS[*rank].0, if value.is_empty() { "*" } else { value }))
    }
}
