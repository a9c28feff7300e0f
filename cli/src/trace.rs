//! The trace: for each frame, one line of JSON with all that a host would draw near the observers.

use std::collections::BTreeMap;

use glam::{DVec3, Vec3};
use throng::demand::Notice;
use throng::{Activity, ActorTier, EventKind, Kind, Observer, VehicleDetail, World};

use crate::failure::Result;
use crate::json;
use crate::output::Draft;
use crate::simulation::Shown;
use throng::Handle;
use throng_scene::internals::member_name;

/// Members are written this far beyond the view distance, so that a reader sees them enter and leave the view.
const MARGIN_M: f64 = 20.0;
/// Lengths are written to the millimetre; times and directions need more.
const PLACES: u32 = 3;
const FINE_PLACES: u32 = 6;
/// Animals are listed with the stubs, with ids above any stub id that this program's world assigns.
const FIRST_ANIMAL_ID: u64 = 1 << 50;
/// The buffer is flushed when it reaches this size.
const BUFFER_BYTES: usize = 1 << 16;

pub struct Trace {
    draft: Draft,
    text: Text,
}

impl Trace {
    pub fn new(draft: Draft) -> Self {
        Self { draft, text: Text(Vec::new()) }
    }

    /// Adds a frame.
    pub fn record(&mut self, shown: Shown) -> Result<()> {
        let (frame, text) = (shown.world.frame(), &mut self.text);
        text.raw("{\"frame\":").integer(frame.number());
        text.raw(",\"time\":").decimal(frame.time_seconds(), FINE_PLACES);
        text.raw(",\"hour\":").decimal(frame.hour(), FINE_PLACES);
        text.raw(",\"cut\":").raw(if shown.is_cut { "true" } else { "false" });
        text.raw(",\"observers\":[");
        for observer in shown.observers {
            text.observer(observer);
        }
        text.end_list().raw(",\"stubs\":[");
        write_stubs(text, shown);
        write_animals(text, shown);
        text.end_list().raw(",\"dots\":[");
        write_dots(text, shown);
        text.end_list().raw(",\"parked\":[");
        write_parked(text, shown);
        text.end_list().raw(",\"events\":[");
        write_events(text, shown.world);
        text.end_list().raw("}\n");
        if text.0.len() >= BUFFER_BYTES {
            self.draft.write(&text.0)?;
            text.0.clear();
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        self.draft.write(&self.text.0)?;
        self.draft.finish()
    }
}

fn write_stubs(text: &mut Text, shown: Shown) {
    let world = shown.world;
    let members: BTreeMap<_, _> = world.members().map(|member| (member.stub, member)).collect();
    let levels = (0..=u8::MAX).zip(shown.responder_names);
    let units: BTreeMap<_, _> = levels
        .flat_map(|(level, name)| world.responders(level).map(move |unit| (unit, name)))
        .collect();
    for stub in world.stubs() {
        if stub.alpha > 0.0 && is_near(stub.position.into(), shown.observers) {
            text.raw("{").id("id", stub.id.0).raw(",").position(stub.position.into());
            text.raw(",\"kind\":\"").raw(stub.kind.name());
            text.raw("\",\"tier\":\"").raw(stub.tier.map_or("stub", ActorTier::name));
            text.raw("\",\"alpha\":").decimal(stub.alpha, PLACES);
            text.motion(stub.heading, stub.speed_mps, stub.activity);
            if let Some(name) = units.get(&stub.handle) {
                text.raw(",\"responder\":").raw(&json::to_line(name));
            }
            if let Some(vehicle) = stub.vehicle {
                // An occupant may fade for longer than its vehicle, if that has become a dot.
                let id = world.stub(vehicle).map_or(vehicle.to_bits(), |it| it.id.0);
                text.raw(",").id("vehicle", id);
            }
            if let Some(member) = members.get(&stub.handle) {
                let community = &world.demand().communities[member.community as usize];
                let name = member_name(community, member.entry as usize, member.number);
                text.raw(",\"member\":").raw(&json::to_line(&name));
                text.raw(",\"on_duty\":").raw(if member.is_on_duty { "true" } else { "false" });
                text.raw(",\"state\":").integer(stub.state.into());
            }
            if stub.activity == Activity::Dead {
                text.raw(",\"dead\":true");
            }
            if let Some(vehicle) = world.vehicle(stub.handle) {
                text.class(world, stub.look).vehicle(&vehicle);
                text.line(world, stub.handle.slot(), stub.handle);
                text.sections(world, stub.handle);
            }
            text.raw("},");
        }
    }
}

fn write_animals(text: &mut Text, shown: Shown) {
    for animal in shown.world.frame().animals() {
        if animal.alpha > 0.0 && is_near(animal.position.into(), shown.observers) {
            text.raw("{").id("id", FIRST_ANIMAL_ID + animal.id).raw(",");
            text.position(animal.position.into()).raw(",\"kind\":\"animal\",\"tier\":\"stub\"");
            let activity =
                if animal.speed_mps > 0.0 { Activity::Walking } else { Activity::Standing };
            text.motion(animal.heading, animal.speed_mps, activity);
            text.raw(",\"alpha\":").decimal(animal.alpha, PLACES).raw("},");
        }
    }
}

fn write_parked(text: &mut Text, shown: Shown) {
    for car in shown.world.frame().parked_cars() {
        if car.alpha > 0.0 && is_near(car.position.into(), shown.observers) {
            text.raw("{").id("id", car.id).raw(",").position(car.position.into());
            text.class(shown.world, car.look).raw(",\"heading\":").decimal(car.heading, PLACES);
            text.shape(car.pitch, [car.length_m, car.width_m]);
            text.raw(",\"alpha\":").decimal(car.alpha, PLACES).raw("},");
        }
    }
}

fn write_dots(text: &mut Text, shown: Shown) {
    let frame = shown.world.frame();
    for kind in Kind::ON_LANES {
        for dot in frame.dots(kind).iter() {
            let position = shown.origin + Vec3::from(dot.position).as_dvec3();
            if dot.alpha > 0.0 && is_near(position, shown.observers) {
                text.raw("{").position(position).raw(",\"kind\":\"").raw(kind.name());
                text.raw("\",\"alpha\":").decimal(dot.alpha, PLACES);
                if kind == Kind::Vehicle {
                    text.class(shown.world, dot.look).line(shown.world, dot.slot, Handle::NULL);
                }
                text.raw("},");
            }
        }
    }
}

fn write_events(text: &mut Text, world: &World) {
    for event in world.frame().events() {
        let kind = match event.kind {
            EventKind::Contact { .. } => "contact",
            EventKind::Horn => "horn",
            EventKind::WentIn { .. } => "went_in",
            EventKind::CameOut { .. } => "came_out",
            EventKind::Boarded { .. } => "boarded",
            EventKind::GotOut { .. } => "got_out",
            EventKind::DraggedOut { .. } => "dragged_out",
            EventKind::Demand(Notice::Arrived { .. }) => "arrived",
            _ => continue,
        };
        let Some(stub) = world.stub(event.stub) else { continue };
        text.raw("{\"kind\":\"").raw(kind).raw("\",").id("id", stub.id.0);
        if let EventKind::Contact { point, closing_mps, .. } = event.kind {
            text.raw(",")
                .position(Vec3::from(point).as_dvec3())
                .raw(",\"speed\":")
                .decimal(closing_mps, PLACES);
        }
        text.raw("},");
    }
}

fn is_near(position: DVec3, observers: &[Observer]) -> bool {
    observers.iter().any(|observer| {
        let reach_m = f64::from(observer.view_m) + MARGIN_M;
        (position - DVec3::from(observer.eye)).truncate().length_squared() <= reach_m * reach_m
    })
}

/// JSON under construction. Fixed-point numbers are shorter than floats, and faster to write.
struct Text(Vec<u8>);

impl Text {
    fn raw(&mut self, text: &str) -> &mut Self {
        self.0.extend_from_slice(text.as_bytes());
        self
    }

    fn integer(&mut self, value: u64) -> &mut Self {
        self.raw(itoa::Buffer::new().format(value))
    }

    /// An id as a number and again as text, since JavaScript's numbers hold only 53 bits.
    fn id(&mut self, key: &str, id: u64) -> &mut Self {
        self.raw("\"").raw(key).raw("\":").integer(id);
        self.raw(",\"").raw(key).raw("_text\":\"").integer(id).raw("\"")
    }

    fn decimal(&mut self, value: impl Into<f64>, places: u32) -> &mut Self {
        let unit = 10_u64.pow(places);
        let scaled = (value.into() * unit as f64).round() as i64;
        let (whole, fraction) = (scaled.unsigned_abs() / unit, scaled.unsigned_abs() % unit);
        self.raw(if scaled < 0 { "-" } else { "" }).integer(whole).raw(".");
        if fraction == 0 {
            return self.raw("0");
        }
        // Adding the unit keeps the fraction's leading zeros.
        self.raw(itoa::Buffer::new().format(unit + fraction)[1..].trim_end_matches('0'))
    }

    fn position(&mut self, position: DVec3) -> &mut Self {
        self.raw("\"x\":").decimal(position.x, PLACES);
        self.raw(",\"y\":").decimal(position.y, PLACES);
        self.raw(",\"z\":").decimal(position.z, PLACES)
    }

    fn motion(&mut self, heading: f32, speed_mps: f32, activity: Activity) {
        self.raw(",\"heading\":")
            .decimal(heading, PLACES)
            .raw(",\"speed\":")
            .decimal(speed_mps, PLACES);
        self.raw(",\"activity\":\"").raw(activity.name()).raw("\"");
    }

    fn class(&mut self, world: &World, look: u16) -> &mut Self {
        self.raw(",\"class\":").name(&world.classes().of(look).name)
    }

    fn name(&mut self, name: &str) -> &mut Self {
        serde_json::to_writer(&mut self.0, name).expect("text can always be written to memory");
        self
    }

    /// Writes the transit line of the stub or dot vehicle in `slot`, if it runs on a line.
    fn line(&mut self, world: &World, slot: u32, stub: Handle) {
        if let Some(it) =
            world.frame().line_vehicles().iter().find(|it| (it.slot, it.stub) == (slot, stub))
        {
            self.raw(",\"line\":").name(&world.city().lines()[it.line as usize].line().name);
            self.raw(",\"trip\":").integer(it.trip).raw(",\"line_index\":").integer(it.line.into());
        }
    }

    fn sections(&mut self, world: &World, stub: Handle) {
        let all = world.frame().sections();
        let own = &all
            [all.partition_point(|it| it.stub < stub)..all.partition_point(|it| it.stub <= stub)];
        if !own.is_empty() {
            self.raw(",\"sections\":[");
            for section in own {
                self.raw("{")
                    .position(section.position.into())
                    .raw(",\"heading\":")
                    .decimal(section.heading, PLACES);
                self.shape(section.pitch, [section.length_m, section.width_m]);
                self.raw("},");
            }
            self.end_list();
        }
    }

    fn shape(&mut self, pitch: f32, [length_m, width_m]: [f32; 2]) {
        self.raw(",\"pitch\":").decimal(pitch, PLACES);
        self.raw(",\"length\":")
            .decimal(length_m, PLACES)
            .raw(",\"width\":")
            .decimal(width_m, PLACES);
    }

    fn vehicle(&mut self, vehicle: &VehicleDetail) {
        self.shape(vehicle.pitch, [vehicle.length_m, vehicle.width_m]);
        self.raw(",\"steering\":").decimal(vehicle.steering, PLACES);
        self.raw(",\"lights\":").integer(vehicle.lights.bits().into());
        self.raw(",\"occupants\":").integer(vehicle.occupants.into());
        self.raw(",\"level\":\"").raw(vehicle.level.name()).raw("\"");
    }

    fn observer(&mut self, observer: &Observer) {
        let [x, y, _] = observer.facing;
        self.raw("{").position(observer.eye.into());
        self.raw(",\"facing\":[").decimal(x, FINE_PLACES).raw(",").decimal(y, FINE_PLACES);
        self.raw("],\"fov_deg\":").decimal(observer.fov_deg, PLACES);
        self.raw(",\"view_m\":").decimal(observer.view_m, PLACES).raw("},");
    }

    /// Closes a list whose items each end in a comma.
    fn end_list(&mut self) -> &mut Self {
        self.0.pop_if(|last| *last == b',');
        self.raw("]")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimals_are_rounded_and_keep_their_sign_and_leading_zeros() {
        let cases =
            [(-0.0504, "-0.05"), (-0.0004, "0.0"), (0.9996, "1.0"), (49_000.007, "49000.007")];
        for (value, expected) in cases {
            assert_eq!(Text(Vec::new()).decimal(value, PLACES).0, expected.as_bytes());
        }
    }
}
