//! The named sections that follow the fixed part of the body, from version 2. Each is written only if the map
//! has content for it. A new kind of content gets a new section, and changes no other.

use throng::Light;
use throng::city::{RightOfWay, SignalPhase, SignalProgram};

use super::body::POINT_BYTES;
use super::body::{code, decode};
use super::bytes::{Reader, Writer};
use super::places;
use crate::error::quotable;
use crate::{Fault, Map, Tally};
use throng::Mode;
use throng::city::Line;

// A value's code is its index in the list.
const RIGHTS_OF_WAY: [RightOfWay; 4] =
    [RightOfWay::Inferred, RightOfWay::Priority, RightOfWay::GiveWay, RightOfWay::Stop];
const MODES: [Mode; 4] = [Mode::Motor, Mode::Bus, Mode::Bicycle, Mode::Tram];
const LIGHTS: [Light; 3] = [Light::Red, Light::Amber, Light::Green];

// The minimum size of each record.
const SECTION_BYTES: usize = 2;
const PROGRAM_BYTES: usize = 13;
const PHASE_BYTES: usize = 5;
const COUNT_BYTES: usize = 9;
const LINE_BYTES: usize = 16;

struct Section {
    name: &'static str,
    is_needed: fn(&Map) -> bool,
    write: fn(&Map, &mut Writer),
    read: fn(&mut Reader, &mut Map) -> Result<(), Fault>,
}

const SECTIONS: [Section; 10] = [
    Section {
        name: "right_of_way",
        is_needed: |map| map.plan.lanes.iter().any(|it| it.right_of_way != RightOfWay::Inferred),
        write: write_rights_of_way,
        read: read_rights_of_way,
    },
    Section {
        name: "signal_programs",
        is_needed: |map| !map.plan.signal_programs.is_empty(),
        write: write_programs,
        read: read_programs,
    },
    Section {
        name: "unused",
        is_needed: |map| map.unused != Tally::default(),
        write: |map, writer| write_tally(&map.unused, writer),
        read: |reader, map| read_tally(reader, &mut map.unused),
    },
    Section {
        name: "guessed",
        is_needed: |map| map.guessed != Tally::default(),
        write: |map, writer| write_tally(&map.guessed, writer),
        read: |reader, map| read_tally(reader, &mut map.guessed),
    },
    Section {
        name: "buildings",
        is_needed: |map| !map.plan.buildings.is_empty(),
        write: places::write_buildings,
        read: places::read_buildings,
    },
    Section {
        name: "doors",
        is_needed: |map| !map.plan.doors.is_empty(),
        write: places::write_doors,
        read: places::read_doors,
    },
    Section {
        name: "spots",
        is_needed: |map| !map.plan.spots.is_empty(),
        write: places::write_spots,
        read: places::read_spots,
    },
    Section {
        name: "walk_areas",
        is_needed: |map| !map.plan.walk_areas.is_empty(),
        write: places::write_walk_areas,
        read: places::read_walk_areas,
    },
    Section {
        name: "lines",
        is_needed: |map| !map.plan.lines.is_empty(),
        write: write_lines,
        read: read_lines,
    },
    Section {
        name: "all_modes",
        is_needed: |map| map.plan.all_modes,
        write: |_, _| {},
        read: |_, map| {
            map.plan.all_modes = true;
            Ok(())
        },
    },
];

pub(super) fn write(map: &Map, writer: &mut Writer) {
    let needed: Vec<&Section> = SECTIONS.iter().filter(|it| (it.is_needed)(map)).collect();
    writer.list(&needed, |writer, section| {
        let mut content = Writer::default();
        (section.write)(map, &mut content);
        writer.text(section.name);
        writer.byte_list(&content.bytes);
    });
}

pub(super) fn read(reader: &mut Reader, map: &mut Map) -> Result<(), Fault> {
    let mut is_read = [false; SECTIONS.len()];
    let sections = reader.list(SECTION_BYTES, |reader| {
        let (name, mut content) = (reader.text()?, Reader::new(reader.byte_list()?));
        // Reject an unknown section: skipping it would lose it at the next save.
        let Some(place) = SECTIONS.iter().position(|section| section.name == name) else {
            return Err(Fault::Invalid(format!(
                "the city file has a section \"{}\", which only a newer Throng can read",
                quotable(name)
            )));
        };
        if std::mem::replace(&mut is_read[place], true) {
            return Err(Fault::damaged(format_args!("it has the section \"{name}\" twice")));
        }
        (SECTIONS[place].read)(&mut content, map)?;
        match content.is_at_end() {
            true => Ok(()),
            false => Err(Fault::damaged(format_args!("its section \"{name}\" is too long"))),
        }
    });
    sections.map(drop)
}

fn write_rights_of_way(map: &Map, writer: &mut Writer) {
    map.plan.lanes.iter().for_each(|lane| writer.put([code(&RIGHTS_OF_WAY, lane.right_of_way)]));
}

fn read_rights_of_way(reader: &mut Reader, map: &mut Map) -> Result<(), Fault> {
    for lane in &mut map.plan.lanes {
        lane.right_of_way = decode(&RIGHTS_OF_WAY, reader.u8()?)?;
    }
    Ok(())
}

fn write_programs(map: &Map, writer: &mut Writer) {
    writer.list(&map.plan.signal_programs, |writer, program| {
        writer.put(program.junction.to_le_bytes());
        writer.put(program.offset_seconds.to_le_bytes());
        writer.list(&program.phases, |writer, phase| {
            writer.put(phase.seconds.to_le_bytes());
            writer.list(&phase.lights, |writer, &light| writer.put([code(&LIGHTS, light)]));
        });
    });
}

fn read_programs(reader: &mut Reader, map: &mut Map) -> Result<(), Fault> {
    let phase = |reader: &mut Reader| {
        Ok(SignalPhase::new(reader.f32()?, reader.list(1, |reader| decode(&LIGHTS, reader.u8()?))?))
    };
    map.plan.signal_programs = reader.list(PROGRAM_BYTES, |reader| {
        let (junction, offset_seconds) = (reader.u64()?, reader.f32()?);
        let mut program = SignalProgram::new(junction, reader.list(PHASE_BYTES, phase)?);
        program.offset_seconds = offset_seconds;
        Ok(program)
    })?;
    Ok(())
}

fn write_lines(map: &Map, writer: &mut Writer) {
    writer.list(&map.plan.lines, |writer, line| {
        writer.put(line.id.to_le_bytes());
        writer.text(&line.name);
        writer.put([code(&MODES, line.mode)]);
        writer.list(&line.lanes, |writer, lane| writer.put(lane.to_le_bytes()));
        writer.list(&line.stops, Writer::point);
        writer.put(line.headway_seconds.to_le_bytes());
    });
}

fn read_lines(reader: &mut Reader, map: &mut Map) -> Result<(), Fault> {
    map.plan.lines = reader.list(LINE_BYTES, |reader| {
        let (id, name) = (reader.u64()?, crate::printable(&reader.text()?));
        let mut line =
            Line::new(id, name, decode(&MODES, reader.u8()?)?, reader.list(8, Reader::u64)?);
        (line.stops, line.headway_seconds) =
            (reader.list(POINT_BYTES, Reader::point)?, reader.f32()?);
        Ok(line)
    })?;
    Ok(())
}

fn write_tally(tally: &Tally, writer: &mut Writer) {
    writer.list(&tally.kinds(), |writer, (kind, count)| {
        writer.text(kind);
        writer.put(count.to_le_bytes());
    });
}

fn read_tally(reader: &mut Reader, tally: &mut Tally) -> Result<(), Fault> {
    let add = |reader: &mut Reader| {
        tally.add(&reader.text()?, reader.u64()?);
        Ok(())
    };
    reader.list(COUNT_BYTES, add).map(drop)
}
