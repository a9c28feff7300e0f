//! Operations that only the owner of a world's loop can provide: pausing, rewinding and moving the observers.
#![allow(missing_docs, reason = "only the program uses it")]

use serde::{Deserialize, Serialize};
use throng::World;
use throng::persist::Recorder;

pub trait Host {
    fn world(&mut self) -> &mut World;

    /// The playback state, or `None` if the host cannot be controlled.
    fn transport(&self) -> Option<Transport>;

    fn direct(&mut self, direction: Direction) -> Result<(), String>;

    /// The recorder that is notified of a page's changes, if any.
    fn recorder(&mut self) -> Option<(&mut Recorder, &World)> {
        None
    }

    /// Called just before the police are called, so that the host can add response units.
    fn provide_responders(&mut self) {}
}

/// A host that runs its own loop, which the inspector cannot control.
pub struct Game<'a> {
    pub world: &'a mut World,
    pub recorder: Option<&'a mut Recorder>,
}

impl Host for Game<'_> {
    fn world(&mut self) -> &mut World {
        self.world
    }

    fn recorder(&mut self) -> Option<(&mut Recorder, &World)> {
        Some((self.recorder.as_deref_mut()?, self.world))
    }

    fn transport(&self) -> Option<Transport> {
        None
    }

    fn direct(&mut self, _: Direction) -> Result<(), String> {
        Err("the game steps this world, and moves its observers".into())
    }
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub enum Direction {
    Pause,
    Play,
    StepFrame,
    StepSystem,
    Rewind {
        frame: u64,
    },
    Steer {
        observer: usize,
        steering: Steering,
    },
    Turn {
        observer: usize,
        radians: f64,
    },
    DriveTo {
        observer: usize,
        at: [f64; 2],
    },
    Teleport {
        observer: usize,
        at: [f64; 2],
    },
    AddObserver {
        at: [f64; 2],
    },
    /// Gives an observer back to its scene's camera, or removes one that was added.
    Release {
        observer: usize,
    },
    /// The name of the next uploaded file.
    NameFile(String),
    #[serde(skip)]
    Open(Vec<u8>),
    /// Closes an uploaded recording, and returns to the previous input.
    CloseFile,
}

/// The keys that are held, each from -1 to 1.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Steering {
    pub ahead: i8,
    pub left: i8,
    pub turn: i8,
    pub is_hurried: bool,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Transport {
    pub title: String,
    pub is_paused: bool,
    /// A recording cannot be changed.
    pub is_recording: bool,
    /// A recording's frames, and whether the last of them has been played.
    pub length: Option<u64>,
    pub has_ended: bool,
    /// Whether it is a recording that a page uploaded.
    pub is_sent: bool,
    pub bookmarks: Vec<Bookmark>,
    /// An error, which stays on the page until it is fixed.
    pub problem: Option<String>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Bookmark {
    pub frame: u64,
    pub seconds: f64,
}
