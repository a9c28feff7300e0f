//! The project's targets, each beside its measured figure.

use crate::{Records, items, number};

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
    for scene in ["metropolis", "vista"] {
        let yardstick_ms = number(&records.scene("default", scene)["yardstick_ms"]);
        for (which, most) in [("p50", 0.5), ("p99", 1.0)] {
            let what = format!("`{scene}`, {which} in yardsticks");
            add(&what, ms("default", scene, which) / yardstick_ms, AtMost(most));
        }
    }

    let ns = |case: &str, entrant: &str| number(&records.file("passes")["ns"][case][entrant]);
    let speed_up = |case, peer| ns(case, peer) / ns(case, "throng");
    for peer in ["bevy_ecs", "array of structs"] {
        add(
            &format!("The three passes, times faster than {peer}"),
            speed_up("together", peer),
            AtLeast(3.0),
        );
    }
    add(
        "Dots, times faster than array of structs",
        speed_up("dots", "array of structs"),
        AtLeast(2.0),
    );
    for (what, case, most) in [
        ("Dots", "dots", 1.15),
        ("Keyhole", "keyhole", 1.5),
        ("Importance with selection", "importance", 1.5),
    ] {
        add(
            &format!("{what}, over streaming its bytes"),
            1.0 / speed_up(case, "streaming"),
            AtMost(most),
        );
    }

    let over = |file, scene| ms("default", scene, "p50") / ms(file, scene, "p50");
    add(
        "`metropolis`, default build over `target-cpu=native`",
        over("native", "metropolis"),
        AtMost(1.25),
    );
    for (scene, least) in [("metropolis", 1.5), ("street", 1.0)] {
        add(
            &format!("`{scene}`, times faster on two threads"),
            over("two-threads", scene),
            AtLeast(least),
        );
    }
    let (metropolis, megacity) =
        (records.scene("default", "metropolis"), records.scene("megacity", "megacity"));
    let serial_percent = 100.0 * number(&metropolis["serial_share"]);
    add("`metropolis`, percent of a step outside parallel jobs", serial_percent, AtMost(10.0));
    let crowding = ms("hub", "hub", "p50") / ms("hub-one-observer", "hub", "p50");
    add("`hub` over the same with one observer", crowding, AtMost(10.0));
    let time = ms("megacity", "megacity", "p50") / ms("default", "metropolis", "p50");
    add("`megacity` over `metropolis`, time", time, AtMost(11.0));
    let memory = number(&megacity["memory_bytes"]) / number(&metropolis["memory_bytes"]);
    add("`megacity` over `metropolis`, memory", memory, AtMost(11.0));
    for (member, most) in [("dot", 24.0), ("stub", 160.0)] {
        let bytes = number(&metropolis["memory"][format!("per_{member}")]);
        add(&format!("`metropolis`, bytes a {member}, headroom included"), bytes, AtMost(most));
    }
    let teleports = items(&metropolis["teleports"]);
    for (who, teleport) in
        [("one observer", teleports.first()), ("all observers", teleports.last())]
    {
        let figure = |name: &str| teleport.map_or(f64::NAN, |teleport| number(&teleport[name]));
        let what = format!("`metropolis`, teleport of {who}");
        add(&format!("{what}: worst step in yardsticks"), figure("worst_yardsticks"), AtMost(8.0));
        add(&format!("{what}: frames until full"), figure("frames_until_full"), AtMost(30.0));
    }
    all
}
