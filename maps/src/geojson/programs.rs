//! Signal programs, in the format that an export writes.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use throng::Light;
use throng::city::{SignalPhase, SignalProgram};

use crate::Fault;
use crate::error::quotable;
use crate::json::text;
use crate::key::id_of;

const LETTERS: [(char, Light); 3] = [('r', Light::Red), ('a', Light::Amber), ('g', Light::Green)];

#[derive(Deserialize, Serialize)]
pub(super) struct ProgramRecord {
    /// A number or any text, as in a lane.
    junction: Value,
    #[serde(default)]
    offset_seconds: f32,
    phases: Vec<PhaseRecord>,
}

#[derive(Deserialize, Serialize)]
struct PhaseRecord {
    seconds: f32,
    /// A letter for each signal group.
    lights: String,
}

impl ProgramRecord {
    pub fn of(program: &SignalProgram) -> Self {
        let letter = |light: &Light| LETTERS.iter().find(|it| it.1 == *light).map(|it| it.0);
        let phases = program.phases.iter().map(|phase| PhaseRecord {
            seconds: phase.seconds,
            lights: phase.lights.iter().filter_map(letter).collect(),
        });
        let junction = program.junction.to_string().into();
        Self { junction, offset_seconds: program.offset_seconds, phases: phases.collect() }
    }

    pub fn into_program(self) -> Result<SignalProgram, Fault> {
        let light = |letter: char| {
            LETTERS.iter().find(|it| it.0.eq_ignore_ascii_case(&letter)).map(|it| it.1)
        };
        let phases = self.phases.into_iter().map(|PhaseRecord { seconds, lights }| {
            let read: Option<Vec<Light>> = lights.chars().map(light).collect();
            read.map(|read| SignalPhase::new(seconds, read)).ok_or_else(|| {
                let lights = quotable(lights);
                Fault::Invalid(format!(
                    "a phase's lights must be the letters r, a and g, not \"{lights}\""
                ))
            })
        });
        let id = text(&self.junction).unwrap_or_default();
        let junction = id_of(&id);
        let mut program = SignalProgram::new(junction, phases.collect::<Result<_, _>>()?);
        program.offset_seconds = self.offset_seconds;
        Ok(program)
    }
}
