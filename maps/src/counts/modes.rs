//! Finds the travel mode that was counted, from the headings or from a column of modes.

use std::collections::BTreeSet;

use throng::Kind;

use super::table::{Table, words};
use crate::error::quotable;
use crate::{Fault, Warnings};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mode {
    People,
    Vehicles,
    /// Cyclists and similar, which counts cannot calibrate.
    Riders,
}

/// Words that always name a mode. A trailing `*` matches any word with that prefix.
const WORDS: [(Mode, &str); 3] = [
    (
        Mode::Riders,
        "cyclist* bicycl* bikes cycles scooters equestrian* radfahr* fahrräder radverkehr vélos cyclistes ciclist* bicicl* fietser* fietsen cyklist* rowerzy* велосип*",
    ),
    (
        Mode::People,
        "pedestrian* peds ped people persons footfall visitors walkers passanten personen fußgänger* fussgänger* fußverkehr piéton* peaton* pedoni pedestres voetganger* fotgängare piesi пешеход*",
    ),
    (
        Mode::Vehicles,
        "vehicle* veh cars trucks lorries vans buses motorcycles hgv lgv kfz pkw lkw autos fahrzeug* véhicule* voitures vehículo* coches veicoli veículo* voertuig* motorvoertuig* fordon pojazd* автомобил* машин* транспорт*",
    ),
];
/// Mode words for scripts that have no spaces between words.
const SIGNS: [(Mode, &str); 3] = [
    (Mode::Riders, "自行车 非机动车 自行車 自転車 자전거"),
    (Mode::People, "行人 人流 客流 歩行者 보행"),
    (Mode::Vehicles, "车流 车辆 机动车 汽车 車流 車輛 汽車 車両 自動車 차량 자동차"),
];
/// Words that name a mode when alone in a cell, but may be part of a place name in a heading.
const LONE_WORDS: [(Mode, &str); 3] = [
    (Mode::Riders, "bike cycle cycling scooter rad fahrrad vélo bici fiets"),
    (Mode::People, "foot walk walking walker person fuß fuss"),
    (Mode::Vehicles, "car auto truck lorry van bus taxi motorcycle motorbike voiture coche"),
];

fn lists(list: &str, word: &str) -> bool {
    list.split(' ')
        .any(|known| known.strip_suffix('*').map_or(known == word, |it| word.starts_with(it)))
}

impl Mode {
    /// The mode that a heading names, unless it names several.
    pub fn of_heading(heading: &str) -> Option<Self> {
        let words = words(heading);
        let named = WORDS.iter().filter(|(_, list)| words.iter().any(|word| lists(list, word)));
        let signed = SIGNS.iter().find(|(_, list)| list.split(' ').any(|it| heading.contains(it)));
        match Vec::from_iter(named)[..] {
            [(mode, _)] => Some(*mode),
            [] => signed.map(|(mode, _)| *mode),
            _ => None,
        }
    }

    /// Like `of_heading`, but also understands "traffic", which means vehicles unless another word gives a mode.
    pub fn of_counts(heading: &str) -> Option<Self> {
        let words = words(heading);
        let has = |list: &str| words.iter().any(|word| lists(list, word));
        let lone = || LONE_WORDS.iter().find(|(_, list)| has(list)).map(|(mode, _)| *mode);
        match has("traffic verkehr trafic tráfico 交通量") {
            true => Self::of_heading(heading).or_else(lone).or(Some(Self::Vehicles)),
            false => Self::of_cell(heading)
                .or_else(|| lone().filter(|_| words.len() == 2 && has("count* volume flow"))),
        }
    }

    fn of_cell(cell: &str) -> Option<Self> {
        let lone = || LONE_WORDS.iter().find(|(_, list)| lists(list, &cell.to_lowercase()));
        Self::of_heading(cell).or_else(|| lone().map(|(mode, _)| *mode))
    }

    pub fn is_named_by(word: &str) -> bool {
        Self::of_cell(word).is_some()
    }

    pub fn kind(self) -> Option<Kind> {
        match self {
            Self::People => Some(Kind::Person),
            Self::Vehicles => Some(Kind::Vehicle),
            Self::Riders => None,
        }
    }
}

/// Chooses which of a file's modes to read.
pub(super) fn choose(present: &BTreeSet<Mode>, wanted: Option<Kind>) -> Result<Mode, Fault> {
    let is_usable =
        |mode: &&Mode| mode.kind().is_some() && (wanted.is_none() || mode.kind() == wanted);
    let reject = |cause: &str| Err(Fault::Invalid(cause.into()));
    match Vec::from_iter(present.iter().filter(is_usable))[..] {
        [&mode] => Ok(mode),
        [_, _, ..] => reject("it counts both people and vehicles; pick one with --counted"),
        [] if present.iter().any(|mode| mode.kind().is_some()) => {
            reject("it has no counts of the kind that --counted names")
        }
        [] if wanted.is_some() => Ok(Mode::Riders),
        [] => reject(
            "it counts only cyclists, and calibration has no separate density for them; use --counted to treat \
             the counts as people or vehicles",
        ),
    }
}

/// The column that names each row's mode, if there is one.
pub(super) fn find_column(table: &Table, free: &[usize]) -> Option<usize> {
    let names_mode = |cell: &str| words(cell).len() <= 3 && Mode::of_cell(cell).is_some();
    let is_plain = |cell: &str| words(cell).iter().all(|word| Mode::is_named_by(word));
    free.iter().copied().find(|&column| {
        let is_headed = table.is_headed(column, "mode modes class type category verkehrsart");
        table.is_mostly(column, |cell| names_mode(cell) && (is_headed || is_plain(cell)))
    })
}

/// Chooses the mode to read from a column of modes, and marks the rows that have it.
pub(super) fn choose_rows(
    table: &Table,
    column: usize,
    wanted: Option<Kind>,
    warnings: &mut Warnings,
) -> Result<(Mode, Vec<bool>), Fault> {
    let names: BTreeSet<&str> = table.column(column).collect();
    let mode = choose(&names.iter().filter_map(|name| Mode::of_cell(name)).collect(), wanted)?;
    let (kept, others): (BTreeSet<&str>, _) =
        names.iter().partition(|it| Mode::of_cell(it) == Some(mode));
    if !others.is_empty() {
        let others = quotable(Vec::from_iter(others).join(", "));
        warnings.push(format!("the rows of other modes are left out: {others}"));
    }
    Ok((mode, table.column(column).map(|cell| kept.contains(cell)).collect()))
}
