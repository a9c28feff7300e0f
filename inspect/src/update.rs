//! The update sent to a page: the length of the JSON in four bytes, the JSON, and then the members, each
//! layer's strokes and the street's blobs. Each part starts at a multiple of four bytes, and numbers are
//! little-endian.

use serde::Serialize;
use throng::{Observer, Phase, Reason, World};

use crate::answers::{Answer, flag_words, words};
use crate::draw::{Layer, Members, Paint, Street};
use crate::host::Transport;
use crate::samples::{self, Sample};

/// The maximum number of observers that a page lists.
const MAX_OBSERVERS: usize = 128;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Update<'a> {
    pub status: Status,
    /// Sent first, and whenever the streets that the page has are outdated.
    pub city: Option<CityFacts<'a>>,
    pub notice: Option<Notice>,
    pub samples: Vec<&'a Sample>,
    pub answer: Option<Answer>,
    pub members: Option<Members>,
    pub layers: Vec<Layer>,
    /// Whether the page now has the detailed streets of all that it shows.
    pub has_streets: bool,
    /// The street view, which replaces the members and the streets.
    pub street: Option<Street>,
    /// A camera behind the selected member, and that member's position.
    pub selected: Option<(Eye, [f64; 3])>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    frame: u64,
    seconds: f64,
    hour: f32,
    living: [u32; 3],
    budgets: [u32; 3],
    is_filling: bool,
    held_back: Vec<String>,
    /// Set while a step is under way.
    next_system: Option<String>,
    observers: Vec<Eye>,
    transport: Option<Transport>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Eye {
    at: [f32; 3],
    facing: [f32; 3],
    velocity: [f32; 3],
    fov_deg: f32,
    view_m: f32,
    altitude_m: f32,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CityFacts<'a> {
    /// Whether this is a different world, and not the same world with different cells.
    is_new: bool,
    bounds: [[f64; 3]; 2],
    credit: &'a str,
    paints: Vec<String>,
    phases: Vec<&'static str>,
    reasons: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Notice {
    pub text: String,
    pub is_error: bool,
}

impl Eye {
    pub fn of(
        &Observer { eye, facing, velocity, fov_deg, view_m, altitude_m, .. }: &Observer,
    ) -> Self {
        Self { at: eye.map(|it| it as f32), facing, velocity, fov_deg, view_m, altitude_m }
    }
}

impl Status {
    pub fn of(world: &World, living: [u32; 3], transport: Option<Transport>) -> Self {
        let (frame, [_, budgets]) = (world.frame(), samples::tiers(world));
        Self {
            frame: frame.number(),
            seconds: frame.time_seconds(),
            hour: frame.hour(),
            living,
            budgets,
            is_filling: frame.stats().filling,
            held_back: flag_words(frame.stats().held_back.iter_names()),
            next_system: world.next_system().map(|it| format!("{}: {}", it.phase.name(), it.name)),
            observers: world.observers().take(MAX_OBSERVERS).map(Eye::of).collect(),
            transport,
        }
    }
}

impl<'a> CityFacts<'a> {
    pub fn of(world: &'a World, is_new: bool) -> Self {
        Self {
            is_new,
            bounds: world.city().bounds(),
            credit: world.city().credit(),
            paints: Paint::ALL.iter().map(words).collect(),
            phases: Phase::ALL.iter().map(|phase| phase.name()).collect(),
            reasons: Reason::ALL.iter().map(words).collect(),
        }
    }
}

impl Update<'_> {
    pub fn new(status: Status) -> Self {
        let (city, notice, samples, answer, members, layers, has_streets, street, selected) =
            Default::default();
        Self {
            status,
            city,
            notice,
            samples,
            answer,
            members,
            layers,
            has_streets,
            street,
            selected,
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let json = serde_json::to_vec(self).expect("every key is a string");
        let length = (json.len() as u32).to_le_bytes();
        let members = self.members.iter().flat_map(Members::columns);
        let parts = [&length[..], &json].into_iter().chain(members);
        let mut bytes = Vec::new();
        for part in parts
            .chain(self.layers.iter().map(Layer::bytes))
            .chain(self.street.iter().flat_map(Street::blobs))
        {
            bytes.extend_from_slice(part);
            bytes.resize(bytes.len().next_multiple_of(4), 0);
        }
        bytes
    }
}
