//! The project's targets, each beside its measured figure.

use crate::{Records, items, named, number};

pub struct Target {
    pub what: String,
    /// NaN if its part has not been measured.
    pub measured: f64,
    pub bound: Bound,
}

#[derive(Clone, Copy)]
pub enum Bound {
    AtMost(f64),
    AtLeast(f64),
}
use Bound::{AtLeast, AtMost};

impl Target {
    pub fn verdict(&self) -> &'static str {
        match self.bound {
            _ if self.measured.is_nan() => "not measured",
            AtMost(most) if self.measured <= most => "met",
            AtLeast(least) if self.measured >= least => "met",
            _ => "**missed**",
        }
    }
}

pub fn all(records: &Records) -> Vec<Target> {
    let mut all = Vec::new();
    let mut add =
        |what: &str, measured, bound| all.push(Target { what: what.to_owned(), measured, bound });
    let ms = |file, scene, which: &str| number(&records.scene(file, scene)["frame_ms"][which]);
    let ns = |entrant: &str| number(&records.file("passes")["ns"]["together"][entrant]);
    add(
        "The three batch passes: speed-up over bevy_ecs",
        ns("bevy_ecs") / ns("throng"),
        AtLeast(2.2),
    );

    let move_ms =
        |file| number(&named(&records.scene(file, "metropolis")["pass_ms"], "move_stubs")["mean"]);
    add(
        "`metropolis`, moving stubs: speed-up of the best SIMD level over scalar code",
        move_ms("scalar") / move_ms("default"),
        AtLeast(2.5),
    );
    let over = |file, scene| ms("default", scene, "p50") / ms(file, scene, "p50");
    add(
        "`metropolis`, step time: ratio of the default build to `target-cpu=native`",
        over("native", "metropolis"),
        AtMost(1.25),
    );
    for (scene, least) in [("metropolis", 1.7), ("street", 1.0)] {
        add(
            &format!("`{scene}`, speed-up on two threads"),
            over("two-threads", scene),
            AtLeast(least),
        );
    }
    let (metropolis, megacity) =
        (records.scene("default", "metropolis"), records.scene("megacity", "megacity"));
    let serial_percent = 100.0 * number(&metropolis["serial_share"]);
    add("`metropolis`, percent of a step outside parallel jobs", serial_percent, AtMost(10.0));
    let crowding = ms("hub", "hub", "p50") / ms("hub-one-observer", "hub", "p50");
    add("`hub`, step time: ratio to the same scene with one observer", crowding, AtMost(10.0));
    let time = ms("megacity", "megacity", "p50") / ms("default", "metropolis", "p50");
    add("`megacity`, step time: ratio to `metropolis`", time, AtMost(11.0));
    let memory = number(&megacity["memory_bytes"]) / number(&metropolis["memory_bytes"]);
    add("`megacity`, memory: ratio to `metropolis`", memory, AtMost(11.0));
    add("`metropolis`, memory in MB", number(&metropolis["memory_bytes"]) / 1.0e6, AtMost(300.0));
    let teleports = items(&metropolis["teleports"]);
    for (who, teleport) in
        [("one observer", teleports.first()), ("all observers", teleports.last())]
    {
        let figure = |name: &str| teleport.map_or(f64::NAN, |teleport| number(&teleport[name]));
        let what = format!("`metropolis`, teleport of {who}");
        add(&format!("{what}: frames until full"), figure("frames_until_full"), AtMost(30.0));
    }
    all
}
