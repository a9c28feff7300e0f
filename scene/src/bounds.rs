//! Range-checked number types, so that command-line flags and scene files share the same limits.

use std::str::FromStr;

use serde::de::{Deserialize, Deserializer, Error};

/// Formats a count with commas as thousands separators.
pub fn grouped(count: impl Into<u64>) -> String {
    match count.into() {
        count @ ..1000 => count.to_string(),
        count => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

macro_rules! bounded {
    ($($name:ident($type:ty): $what:literal from $min:literal to $max:expr;)*) => {$(
        #[doc = concat!("A ", $what, " from ", $min, " up.")]
        #[derive(Clone, Copy, Debug)]
        pub struct $name(pub $type);

        impl FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                let value = text.parse().ok().filter(|value| ($min..=$max).contains(value));
                let max = Some($max).filter(|&max| max as f64 >= 1000.0);
                let max = max.map_or($max.to_string(), |max| grouped(max as u64));
                value.map(Self).ok_or(format!("must be a {} from {} to {max}", $what, $min))
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                match toml::Value::deserialize(deserializer)? {
                    toml::Value::Integer(number) => number.to_string().parse(),
                    toml::Value::Float(number) => number.to_string().parse(),
                    _ => Err(format!("must be a {}, without quotes", $what)),
                }
                .map_err(D::Error::custom)
            }
        }

        #[cfg(test)]
        impl schemars::JsonSchema for $name {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                let kind = if $what == "number" { "number" } else { "integer" };
                let [min, max]: [serde_json::Value; 2] = [($min).into(), ($max).into()];
                schemars::json_schema!({ "type": kind, "minimum": min, "maximum": max })
            }
        }
    )*};
}

/// The maximum number of observers that a world accepts.
pub const MAX_OBSERVERS: u32 = 4096;
/// The side length of the largest city that can be generated.
pub const MAX_CITY_M: f64 = 100_000.0;

bounded! {
    Seed(u64): "whole number" from 0 to u64::MAX;
    Frames(u32): "whole number" from 1 to 10_000_000;
    // The world clamps a step to 0.1 s, so at a lower rate the cameras would run ahead of it.
    FrameRate(f64): "number" from 10.0 to 1000.0;
    Hour(f32): "number" from 0.0 to 24.0;
    Threads(usize): "whole number" from 1 to 256;
    Dots(u32): "whole number" from 0 to 14_000_000;
    Stubs(u32): "whole number" from 0 to 4_000_000;
    Actors(u32): "whole number" from 0 to 100_000;
    PeoplePerKm(f32): "number" from 0.0 to 5000.0;
    VehiclesPerKm(f32): "number" from 0.0 to 200.0;
    CitySize(f64): "number" from 200.0 to MAX_CITY_M;
    BlockSize(f64): "number" from 60.0 to 1000.0;
    Observers(u32): "whole number" from 1 to MAX_OBSERVERS;
    Speed(f64): "number" from 0.0 to 300.0;
    View(f32): "number" from 1.0 to 100_000.0;
    FieldOfView(f32): "number" from 1.0 to 360.0;
    Altitude(f32): "number" from 0.0 to 10_000.0;
    BodySize(f32): "number" from 0.0 to 50.0;
    Share(f32): "number" from 0.0 to 1.0;
    Contagion(f32): "number" from 0.0 to 0.95;
    Minds(u32): "whole number" from 0 to 1_000_000;
    Work(u32): "whole number" from 1 to 1_000_000;
    Weight(f32): "number" from -1000.0 to 1000.0;
    Pace(f32): "number" from 0.1 to 2.5;
    Duration(f32): "number" from 0.0 to 3600.0;
    CueTime(f64): "number" from 0.0 to 1_000_000.0;
    Earshot(f32): "number" from 0.0 to 500.0;
    ParkedCars(u32): "whole number" from 0 to 4_000_000;
    DetailRange(f32): "number" from 0.0 to 2000.0;
    DaySpeed(f32): "number" from 0.0 to 86_400.0;
    MixWeight(f32): "number" from 0.0 to 1_000_000.0;
    Multiplier(f32): "number" from 0.0 to 100.0;
    Quantity(u16): "whole number" from 0 to 1024;
    Degrees(f32): "number" from -360.0 to 360.0;
    LongDuration(f32): "number" from 0.0 to 86_400.0;
    Radius(f32): "number" from 1.0 to 1000.0;
    Depth(f32): "number" from 0.0 to 1000.0;
    AnimalSpeed(f32): "number" from 0.0 to 30.0;
    Shyness(f32): "number" from 0.0 to 100.0;
    Height(f32): "number" from 0.5 to 1000.0;
    DoorWidth(f32): "number" from 0.6 to 20.0;
    QueueLength(u16): "whole number" from 0 to 63;
    SpotKind(u16): "whole number" from 0 to u16::MAX;
State(u32): "whole number" from 0 to u32::MAX;
    Seats(u8): "whole number" from 0 to 41;
    Headway(f32): "number" from 30.0 to 86_400.0;
    Coordinate(f64): "number" from -65_000.0 to 65_000.0;
}
