//! The script API for past events, which explains what became of a member.

use godot::prelude::*;
use throng::{StubId, World, explain};

use super::{Throng, events};
use crate::convert::{integer, name_of, to_godot};
use crate::running::Happening;

fn describe(world: &World, past: &explain::Happening) -> VarDictionary {
    let described = events::describe(world, &Happening { id: past.id, kind: past.event }, &[]);
    let mut event = described
        .unwrap_or_else(|| vdict! { "kind" => name_of(past.event), "id" => past.id.0 as i64 });
    event.set("frame", past.frame as i64);
    event.set("time_seconds", past.time_seconds);
    event.set("member_position", to_godot(past.position));
    event
}

#[godot_api(secondary)]
impl Throng {
    /// Clears the history, and from now on keeps the last `count` despawns and as many other events. The maximum is
    /// 4,194,304. At the start none are kept.
    #[func]
    fn keep_history(&mut self, count: i64) -> bool {
        self.attempt(|this| Ok(this.running.get()?.world.keep_history(integer("count", count)?)?))
    }

    /// Returns a member's kept events, oldest first, even if the member is gone. Each has the keys that it has in
    /// [signal happened], and also `frame`, `time_seconds` and `member_position`.
    #[func]
    fn get_history(&mut self, id: i64) -> Array<VarDictionary> {
        self.ask(|world| {
            Ok(world.history(StubId(id as u64)).map(|it| describe(world, it)).collect())
        })
    }

    /// Returns the kept `stub_retired` events of all members, latest first. See [method get_history].
    #[func]
    fn get_departures(&mut self) -> Array<VarDictionary> {
        self.ask(|world| Ok(world.departures().map(|it| describe(world, it)).collect()))
    }
}
