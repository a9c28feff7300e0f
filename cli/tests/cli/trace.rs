//! Reads a trace as an outside program would, one frame at a time.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use glam::{DVec2, DVec3};
use serde::Deserialize;

use crate::program::Folder;

#[derive(Clone, Debug, Deserialize)]
pub struct Frame {
    #[serde(rename = "frame")]
    pub number: u64,
    pub time: f64,
    pub cut: bool,
    pub observers: Vec<Observer>,
    pub stubs: Vec<Member>,
    pub dots: Vec<Member>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Observer {
    pub x: f64,
    pub y: f64,
    pub z: f64,
    pub facing: [f64; 2],
    pub fov_deg: f64,
    pub view_m: f64,
}

/// A dot has no id and no tier.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Member {
    pub id: Option<u64>,
    pub x: f64,
    pub y: f64,
    pub z: f64,
    pub kind: Kind,
    pub tier: Option<Tier>,
    pub vehicle: Option<u64>,
    pub alpha: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Person,
    Vehicle,
    Animal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    Stub,
    Full,
    Crowd,
    Simple,
    Occupant,
}

impl Frame {
    pub fn members(&self) -> impl Iterator<Item = &Member> {
        self.stubs.iter().chain(&self.dots)
    }
}

impl Observer {
    pub fn position(&self) -> DVec3 {
        DVec3::new(self.x, self.y, self.z)
    }

    /// Returns a test of whether a point is in the observer's view wedge.
    pub fn wedge(&self) -> impl Fn(DVec3) -> bool + use<> {
        let (eye, view_m) = (self.position(), self.view_m);
        let facing = DVec2::from(self.facing).normalize();
        let least_cosine = (self.fov_deg / 2.0).to_radians().cos();
        move |point| {
            let offset = (point - eye).truncate();
            offset.length_squared() <= view_m * view_m
                && offset.dot(facing) >= least_cosine * offset.length()
        }
    }
}

impl Member {
    pub fn position(&self) -> DVec3 {
        DVec3::new(self.x, self.y, self.z)
    }
}

/// Runs `line` with the trace on a pipe, so that it never has to be stored.
pub fn each_frame(folder: &Folder, line: &str, mut visit: impl FnMut(Frame)) {
    let mut command = folder.command(&format!("{line} --threads 1 --trace -"));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    for text in BufReader::with_capacity(1 << 16, child.stdout.take().unwrap()).lines() {
        visit(serde_json::from_str(&text.unwrap()).unwrap());
    }
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
}

pub fn all_frames(folder: &Folder, line: &str) -> Vec<Frame> {
    let mut frames = Vec::new();
    each_frame(folder, line, |frame| frames.push(frame));
    frames
}

#[test]
fn ids_are_text_too_and_a_name_cannot_steer_a_terminal_or_break_a_line() {
    let name = "a\u{1b}\u{7f}\u{85}\u{9b}\u{61c}\u{200f}\u{2028}\u{202e}\u{2066}\u{e9}";
    let escaped: String = name.chars().map(|it| format!("\\u{:04x}", u32::from(it))).collect();
    let scene = crate::market::market().replace("\"market\"", &format!("\"{escaped}\""));
    let folder = Folder::with_scene(&scene.replace("market/", &format!("{escaped}/")));
    let trace = folder.succeeds("run scene.toml --hour 10 --frames 30 --trace -").stdout;
    assert!(trace.chars().all(|it| matches!(it, ' '..='~' | '\n' | '\u{e9}')));

    let frame: serde_json::Value = serde_json::from_str(trace.lines().last().unwrap()).unwrap();
    let members = ["stubs", "parked"].iter().flat_map(|list| frame[list].as_array().unwrap());
    let (mut large, mut riders, mut named) = (0, 0, 0);
    for member in members {
        assert_eq!(member["id_text"], member["id"].to_string());
        large += u32::from(member["id"].as_u64().unwrap() > 1 << 53);
        if let Some(vehicle) = member.get("vehicle") {
            assert_eq!(member["vehicle_text"], vehicle.to_string());
            riders += 1;
        }
        named += u32::from(member["member"].as_str().is_some_and(|it| it.starts_with(name)));
    }
    assert!(large > 0 && riders > 0 && named > 0, "{large} {riders} {named}");
}
