//! A frame's output for vehicle classes: trailing sections, and the transit vehicles with their
//! dots.

use glam::{DVec3, Vec3, Vec3Swizzles};
use throng_layouts::{allocated_bytes, reserve_total};

use crate::base::api::class::MAX_TRAILERS;
use crate::base::api::instances::{opacity, radians};
use crate::city::TripSegment;
use crate::city::gait;
use crate::movement::walking::heading_of;
use crate::state::Context;
use crate::state::dots::interpolate::put;
use crate::state::dots::{Dots, UNDRAWN};
use crate::state::stubs::Stubs;
use crate::state::stubs::columns::LOOK;
use crate::{Activity, Handle, InstancesMut, Kind, LineVehicle, MotionRecord, Section};

/// A transit vehicle that its timetable moves.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LineDot {
    pub slot: u32,
    position: DVec3,
    velocity: Vec3,
    heading: u16,
    look: u16,
    archetype: u16,
    alpha: u8,
}

#[derive(Debug, Default)]
pub(crate) struct ClassOutput {
    pub sections: Vec<Section>,
    pub line_vehicles: Vec<LineVehicle>,
    pub(super) line_dots: Vec<LineDot>,
}

impl ClassOutput {
    pub fn reserve(&mut self, context: &Context, stubs: &Stubs) {
        if context.classes.trailing_m() > 0.0 {
            let trailers = context.classes.rows().iter().map(|class| usize::from(class.trailers));
            let max = trailers.max().unwrap_or(0).min(MAX_TRAILERS);
            reserve_total(&mut self.sections, max * stubs.table(Kind::Vehicle).capacity());
        }
        reserve_total(&mut self.line_vehicles, stubs.runs.all.len());
        reserve_total(&mut self.line_dots, stubs.runs.all.len());
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.sections)
            + allocated_bytes(&self.line_vehicles)
            + allocated_bytes(&self.line_dots)
    }

    pub fn clear(&mut self) {
        self.sections.clear();
        self.line_vehicles.clear();
        self.line_dots.clear();
    }

    pub fn list(&mut self, context: &Context, dots: &Dots, stubs: &Stubs) {
        self.clear();
        self.list_sections(context, stubs);
        self.list_lines(context, dots, stubs);
    }

    fn list_sections(&mut self, context: &Context, stubs: &Stubs) {
        for train in &stubs.trains.0 {
            let Some(at) = stubs.find(train.stub) else { continue };
            let (position, look) =
                (stubs.position(at, context.clock.now()), stubs.table_at(at)[LOOK][at.row()]);
            let alpha = opacity(context.ramp.alpha(stubs.fade(at), context.clock.beat()));
            self.sections.extend(train.trailers().iter().zip(1..).map(|(trailer, number)| {
                Section {
                    stub: train.stub,
                    position: (position + Vec3::from(trailer.offset).as_dvec3()).into(),
                    heading: radians(heading_of(trailer.along.into())),
                    pitch: if trailer.rise == 0.0 { 0.0 } else { libm::atanf(trailer.rise) },
                    length_m: 2.0 * train.half_m[0],
                    width_m: 2.0 * train.half_m[1],
                    alpha,
                    look,
                    number,
                }
            }));
        }
    }

    fn list_lines(&mut self, context: &Context, dots: &Dots, stubs: &Stubs) {
        let (beat, now) = (context.clock.beat(), context.clock.now());
        for (run, slot) in stubs.runs.all.iter().zip(dots.slots.capacity() as u32..) {
            let (stub, position, slot) = match stubs.find(run.stub) {
                Some(at) => (run.stub, stubs.position(at, now), run.stub.slot()),
                None if run.is_hidden(beat) => continue,
                None => {
                    let service = &context.city.lines()[run.line as usize];
                    let seconds = run.seconds(service, context.clock.seconds());
                    let segment @ TripSegment { along, speed_mps, .. } =
                        service.segment(&run.segment, seconds);
                    let position = segment.at(seconds).1.as_dvec3();
                    let plain = run.look % context.config.archetypes.vehicles;
                    self.line_dots.push(LineDot {
                        slot,
                        position,
                        velocity: along * speed_mps,
                        heading: heading_of(along.xy()),
                        look: run.look,
                        archetype: if run.archetype == UNDRAWN { plain } else { run.archetype },
                        alpha: context.ramp.alpha(run.fade, beat),
                    });
                    (Handle::NULL, position, slot)
                }
            };
            let (trip, line, late_seconds) = (run.trip, run.line, run.late_seconds);
            self.line_vehicles.push(LineVehicle {
                stub,
                trip,
                position: position.into(),
                line,
                slot,
                late_seconds,
            });
        }
    }
}

impl LineDot {
    pub fn write(&self, context: &Context, origin: DVec3, output: &mut InstancesMut, row: usize) {
        let position = (self.position - origin).as_vec3();
        let previous = position - self.velocity * context.clock.dt();
        put(output.slot, row, self.slot);
        let axes = [
            [&mut output.x, &mut output.previous_x],
            [&mut output.y, &mut output.previous_y],
            [&mut output.z, &mut output.previous_z],
        ];
        for (axis, [now, before]) in axes.into_iter().enumerate() {
            put(now, row, position[axis]);
            put(before, row, previous[axis]);
        }
        put(output.heading, row, self.heading);
        put(output.previous_heading, row, self.heading);
        put(output.look, row, self.look);
        put(output.alpha, row, self.alpha);
        put(output.phase, row, gait::phase(self.look, context.clock.beat()));
        put(output.speed, row, (self.velocity.length() * 100.0) as u16);
        put(output.activity, row, Activity::Driving as u8);
        put(output.class, row, context.classes.number_of(self.look));
        put(output.archetype, row, self.archetype);
    }

    /// Its motion record, which is valid for this frame only.
    pub fn record(&self, origin: DVec3, since: f32) -> MotionRecord {
        MotionRecord {
            position: (self.position - origin).as_vec3().into(),
            since,
            velocity: self.velocity.into(),
            heading: radians(self.heading),
            alpha: opacity(self.alpha),
            alpha_rate: 0.0,
            look: self.look.into(),
            kind: Kind::Vehicle as u32,
        }
    }
}
