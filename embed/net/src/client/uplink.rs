//! Writes a mirror's packets.

use glam::{DVec3, Vec3};
use throng::Observer;

use crate::PROTOCOL_VERSION;
use crate::course::turns;
use crate::reliable::Sender;
use crate::wire::greeting::Hello;
use crate::wire::up::{CUT_BITS, Camera, Report, Request, Up};
use crate::wire::{self, Packet, Wire};

#[derive(Debug)]
pub(super) struct Uplink {
    pub session: u8,
    pub cuts: u8,
    pub requests: Sender<Request>,
    number: u16,
    /// Until the next packet.
    wait_seconds: f64,
    packet: Packet,
    has_packet: bool,
}

impl Uplink {
    pub fn new() -> Self {
        Self {
            session: 0,
            cuts: 0,
            requests: Sender::new(),
            number: 0,
            wait_seconds: 0.0,
            packet: Packet::EMPTY,
            has_packet: false,
        }
    }

    pub fn begin_session(&mut self) {
        self.session = self.session.wrapping_add(1);
        self.requests.reset();
    }

    pub fn count_cut(&mut self) {
        self.cuts = (self.cuts + 1) % (1 << CUT_BITS);
    }

    /// An urgent packet may be sent up to one period early. The next packet is then delayed to keep the rate.
    pub fn is_due(&mut self, seconds: f64, per_second: f32, is_urgent: bool) -> bool {
        let period = 1.0 / f64::from(per_second);
        self.wait_seconds -= seconds;
        let is_due = self.wait_seconds <= if is_urgent { period } else { 0.01 * period };
        if is_due {
            self.wait_seconds = (self.wait_seconds + period).max(0.0);
        }
        is_due
    }

    pub fn send_nothing(&mut self) {
        self.has_packet = false;
    }

    pub fn write(
        &mut self,
        hello: Option<&Hello>,
        observer: &Observer,
        complete: impl FnOnce(&mut Up),
    ) {
        (self.number, self.has_packet) = (self.number.wrapping_add(1), true);
        let (first_request, requests) = self.requests.batch();
        let mut up = Up {
            number: self.number,
            camera: camera_of(observer, self.cuts),
            first_request,
            requests: requests.copied().collect(),
            ..Up::default()
        };
        complete(&mut up);
        self.packet.write(if hello.is_some() { wire::HELLO } else { wire::UP }, |writer| {
            hello.inspect(|_| _ = writer.uint(PROTOCOL_VERSION, 16));
            writer.uint(self.session, 8);
            hello.inspect(|hello| _ = hello.pass(writer));
            up.pass(writer);
        });
    }

    pub fn packet(&self) -> Option<&[u8]> {
        self.has_packet.then(|| self.packet.bytes())
    }
}

fn camera_of(observer: &Observer, cuts: u8) -> Camera {
    let (position, [x, y, _]) = (DVec3::from(observer.position), observer.facing);
    Camera {
        body: Report {
            position: position.as_vec3(),
            velocity: Vec3::from(observer.velocity),
            heading: turns(libm::atan2f(y, x)),
        },
        eye: (DVec3::from(observer.eye) - position).as_vec3(),
        view_m: observer.view_m.ceil() as u16,
        altitude_m: observer.altitude_m as u16,
        size_dm: observer.body_m.map(|metres| (metres * 10.0).round() as u8),
        interior: observer.interior,
        locomotion: observer.locomotion,
        cuts,
    }
}
