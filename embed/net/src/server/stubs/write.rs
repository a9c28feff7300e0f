//! Writes the messages that are due, the most urgent first.

use throng::replica::{OnLine, Sighting};

use super::survey::DETAILED_M;
use super::{Due, Entry, Known, NO_VEHICLE};
use crate::MAX_PACKET_BYTES;
use crate::course::{Course, Forecast, Tick};
use crate::server::session::Turn;
use crate::wire::down::Header;
use crate::wire::stubs::{Message, Parts};
use crate::wire::{Wire, Writer};

/// Within this distance, a trajectory has full precision.
const FINE_M: f32 = 64.0;
/// Within this distance, a trajectory is sent twice.
const REPEATED_M: f32 = 42.0;

impl Known {
    /// Writes messages into the packet with this header and number, up to `max_bytes`.
    pub fn write(
        &mut self,
        writer: &mut Writer,
        (header, number): (&Header, u32),
        max_bytes: usize,
        turn: &Turn,
    ) {
        let mut message = Message::default();
        while writer.bytes() < max_bytes.min(MAX_PACKET_BYTES - Message::MAX_BYTES - 2)
            && let Some(due) = self.due.pop()
        {
            let entry = &mut self.entries[usize::from(due.slot)];
            (message.slot, message.parts, message.is_forced, message.reason) =
                (due.slot, std::mem::take(&mut entry.dirty), entry.is_forced, entry.reason);
            due.sighting
                .iter()
                .for_each(|sighting| entry.describe(&mut message, sighting, &due, turn));
            writer.flag(true);
            message.pass(writer, header, turn.components);
            if message.parts.contains(Parts::COURSE) {
                entry.forecast = Forecast::new(&message.course, Tick(header.time as u32));
                entry.repeats = !due.is_repeat && due.distance_m < REPEATED_M;
            }
            let rest = message.parts - Parts::COURSE - Parts::ACTIVITY;
            if !rest.is_empty() {
                (entry.rest, entry.rest_packet) = (rest, number);
            }
            (entry.course_packet, entry.was_sent) =
                (if entry.is_leaving { 0 } else { number }, true);
        }
        writer.flag(false);
    }
}

impl Entry {
    fn describe(&mut self, message: &mut Message, sighting: &Sighting, due: &Due, turn: &Turn) {
        // Only the latest packet of each sort is tracked, so it must repeat all unacknowledged parts.
        if message.parts.intersects(Parts::IDENTITY | Parts::DETAILS | Parts::COMPONENTS) {
            message.parts |= self.rest;
        }
        if self.course_packet != 0 || due.is_repeat || message.parts.contains(Parts::IDENTITY) {
            message.parts |= Parts::COURSE;
        }
        (message.activity, self.activity) = (sighting.activity, sighting.activity);
        if message.parts.contains(Parts::COURSE) {
            message.vehicle = Some(self.vehicle).filter(|&slot| slot != NO_VEHICLE);
            message.course =
                Course::of(sighting, due.distance_m < FINE_M || message.vehicle.is_some());
        }
        if message.parts.contains(Parts::IDENTITY) {
            message.identity = turn.source.identity(self.handle);
        }
        if message.parts.contains(Parts::DETAILS) {
            self.details = turn.source.details(self.handle, due.distance_m < DETAILED_M);
            message.details = self.details;
            message.line = if self.details.is_on_line {
                turn.source.on_line(self.handle)
            } else {
                OnLine::default()
            };
        }
        if message.parts.contains(Parts::COMPONENTS) {
            message.values = turn.components.read(turn.source, self.handle);
            self.values_hash = message.values.hash();
        }
    }
}
