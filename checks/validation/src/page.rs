//! One page of figures, each beside its bounds.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub struct Page {
    name: &'static str,
    folder: PathBuf,
    text: String,
    is_in_table: bool,
    all_hold: bool,
    is_skipped: bool,
}

impl Page {
    pub fn new(name: &'static str) -> Result<Self> {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/validation");
        std::fs::create_dir_all(&folder)?;
        Ok(Self {
            name,
            folder,
            text: String::new(),
            is_in_table: false,
            all_hold: true,
            is_skipped: false,
        })
    }

    /// Adds a paragraph, a heading or a table of Markdown.
    pub fn text(&mut self, text: &str) {
        let gap = if self.text.is_empty() { "" } else { "\n" };
        self.text += &format!("{gap}{}\n", text.trim());
        self.is_in_table = false;
    }

    /// Adds a row to a table of figures. An infinite bound is omitted.
    pub fn figure(&mut self, what: &str, value: f64, decimals: usize, bounds: RangeInclusive<f64>) {
        if !self.is_in_table {
            self.text("| Metric | Measured | Expected | Passes |\n|---|--:|--:|---|");
            self.is_in_table = true;
        }
        let (least, most, holds) = (*bounds.start(), *bounds.end(), bounds.contains(&value));
        let wanted = match (least.is_finite(), most.is_finite()) {
            _ if least == most => format!("{least:.decimals$}"),
            (true, true) => format!("{least:.decimals$} to {most:.decimals$}"),
            (true, false) => format!("at least {least:.decimals$}"),
            (false, _) => format!("at most {most:.decimals$}"),
        };
        let row = format!(
            "| {what} | {value:.decimals$} | {wanted} | {} |\n",
            if holds { "yes" } else { "**no**" }
        );
        eprint!("{row}");
        self.text += &row;
        self.all_hold &= holds;
    }

    /// Adds a picture to the page, and returns the path to write it to.
    pub fn picture(&mut self, file: &str, description: &str) -> PathBuf {
        self.text(&format!("![{description}]({file})"));
        self.folder.join(file)
    }

    /// Returns the path of a file in the folder `THRONG_MAPS`. If the file is missing, the page is skipped.
    pub fn data(&mut self, file: &str) -> Option<PathBuf> {
        let path = std::env::var_os("THRONG_MAPS").map(|folder| Path::new(&folder).join(file));
        path.filter(|path| path.exists()).or_else(|| {
            self.skip(&format!("{file} is not in the folder THRONG_MAPS"));
            None
        })
    }

    /// Leaves the page's file unchanged, and prints the cause.
    pub fn skip(&mut self, cause: &str) {
        eprintln!("{}: skipped, because {cause}", self.name);
        self.is_skipped = true;
    }

    /// Writes the page, and returns whether every figure is within its bounds.
    pub fn finish(self) -> Result<bool> {
        if !self.is_skipped {
            std::fs::write(self.folder.join(self.name).with_extension("md"), self.text)?;
        }
        Ok(self.all_hold)
    }
}
