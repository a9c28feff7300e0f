//! Bus and tram lines, in the format that an export writes.

use serde::{Deserialize, Serialize};
use throng::Mode;
use throng::city::Line;

use crate::Fault;
use crate::error::quotable;
use crate::key::id_of;
use crate::printable;

/// Ids are text, as in a lane. Stops are in the plan's metres.
#[derive(Deserialize, Serialize)]
pub(super) struct LineRecord {
    id: String,
    name: String,
    mode: String,
    lanes: Vec<String>,
    #[serde(default)]
    stops: Vec<[f64; 3]>,
    headway_seconds: f32,
}

impl LineRecord {
    pub fn of(line: &Line) -> Self {
        Self {
            id: line.id.to_string(),
            name: line.name.clone(),
            mode: line.mode.name().into(),
            lanes: line.lanes.iter().map(u64::to_string).collect(),
            stops: line.stops.clone(),
            headway_seconds: line.headway_seconds,
        }
    }

    pub fn into_line(self) -> Result<Line, Fault> {
        let id = |text: &String| id_of(text);
        let mode = [Mode::Bus, Mode::Tram]
            .into_iter()
            .find(|it| it.name().eq_ignore_ascii_case(&self.mode));
        let wrong = || {
            Fault::Invalid(format!(
                "a line's mode must be bus or tram, not \"{}\"",
                quotable(&self.mode)
            ))
        };
        let mut line = Line::new(
            id(&self.id),
            printable(&self.name),
            mode.ok_or_else(wrong)?,
            self.lanes.iter().map(id).collect(),
        );
        (line.stops, line.headway_seconds) = (self.stops, self.headway_seconds);
        Ok(line)
    }
}
