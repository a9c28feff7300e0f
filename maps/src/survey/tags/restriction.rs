//! What the tags say of a turn restriction.

use super::Tags;

/// Whether a turn restriction names what is forbidden, or all that is allowed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rule {
    No,
    Only,
    /// It applies only at certain times, which a plan cannot represent.
    PartTime,
    ForOtherVehicles,
}

const KEYS: [&str; 4] =
    ["restriction:motorcar", "restriction:motor_vehicle", "restriction:vehicle", "restriction"];
const CONDITIONAL_KEYS: [&str; 3] = [
    "restriction:motorcar:conditional",
    "restriction:motor_vehicle:conditional",
    "restriction:conditional",
];

fn covers_cars(mode: &str) -> bool {
    matches!(mode.trim(), "motorcar" | "motor_vehicle" | "vehicle")
}

impl Tags {
    /// The rule for cars, if the relation is a turn restriction.
    pub fn rule(&self) -> Option<Rule> {
        let mode = self.get("type").strip_prefix("restriction")?.trim_start_matches(':');
        if !(mode.is_empty() || covers_cars(mode)) || self.get("except").split(';').any(covers_cars)
        {
            return Some(Rule::ForOtherVehicles);
        }
        let conditional = self.first_of(&CONDITIONAL_KEYS).split_once('@');
        let value = match (self.first_of(&KEYS), conditional) {
            ("", Some((value, when))) if when.trim_matches([' ', '(', ')']) == "24/7" => {
                value.trim()
            }
            ("", Some((_, when))) if when.contains(['<', '>']) => {
                return Some(Rule::ForOtherVehicles);
            }
            ("", Some(_)) => return Some(Rule::PartTime),
            ("", None) => return Some(Rule::ForOtherVehicles),
            (value, _) => value,
        };
        match value {
            _ if value.ends_with("_on_red") => None,
            _ if self.has_hours() => Some(Rule::PartTime),
            _ if value.starts_with("no_") => Some(Rule::No),
            _ => value.starts_with("only_").then_some(Rule::Only),
        }
    }

    fn has_hours(&self) -> bool {
        let is_all_day = matches!(self.get("hour_on"), "" | "0" | "00" | "0:00" | "00:00")
            && matches!(self.get("hour_off"), "" | "24" | "24:00" | "23:59");
        !is_all_day
            || !self.first_of(&["day_on", "day_off", "date_on", "date_off", "time"]).is_empty()
    }
}
