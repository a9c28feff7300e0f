//! Results go to stdout; warnings, errors and progress to stderr. A closed stream never panics.

use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use throng_maps::{Progress, printable};

use crate::failure::{Failure, Result};

const TICK: Duration = Duration::from_millis(100);

pub fn print(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    let written = writeln!(stdout, "{text}").and_then(|()| stdout.flush());
    written.map_err(|error| Failure::writing(Path::new("stdout"), &error))
}

pub fn print_json(report: &impl Serialize) -> Result<()> {
    print(&crate::json::to_line(report))
}

pub fn warn(message: &str) {
    print_message("warning", message);
}

pub fn error(message: &str) {
    print_message("error", message);
}

fn print_message(label: &str, message: &str) {
    // If stderr is closed, there is nowhere to report the failure.
    let _ = writeln!(io::stderr(), "{label}: {}", printable(message));
}

/// A progress bar that shows only on a terminal, and is cleared when dropped.
pub struct Bar {
    bar: ProgressBar,
    stage: &'static str,
}

impl Bar {
    /// `total` is zero for work of unknown length.
    pub fn new(stage: &'static str, total: u64) -> Self {
        let bar = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
        let mut bar = Self { bar, stage };
        bar.begin(stage, total);
        bar
    }

    pub fn begin(&mut self, stage: &'static str, total: u64) {
        let template = match total {
            0 => "{spinner} {msg}",
            _ => "{spinner} {msg} [{bar:30}] {percent}%, {eta} left",
        };
        let style = ProgressStyle::with_template(template).expect("the templates are valid");
        self.stage = stage;
        self.bar.set_style(style.progress_chars("=> "));
        self.bar.set_length(total);
        self.bar.reset();
        self.bar.set_message(stage);
        // Only work of unknown length needs a ticker thread for the spinner. Timed work must not have one.
        if total == 0 && !self.bar.is_hidden() {
            self.bar.enable_steady_tick(TICK);
        } else {
            self.bar.disable_steady_tick();
        }
    }

    pub fn advance(&self) {
        self.bar.inc(1);
    }

    pub fn follow(&mut self, progress: Progress) {
        if progress.stage != self.stage {
            self.begin(progress.stage, progress.total);
        }
        self.bar.set_position(progress.done);
    }
}
