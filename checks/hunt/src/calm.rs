//! Checks the end of a game. When the host stops being hostile the streets refill, and a shutdown releases everything.

use throng::city::CellId;
use throng::demand::Order;
use throng::{Command, Control, Kind, LaneState, PerKind, Priority, Stub};

use crate::cameras::Camera;
use crate::commands::VOLUMES;
use crate::fault::{Checked, accepted, promise};
use crate::game::Game;
use crate::host::Manner;
use crate::settings::{self, ARCHETYPES};

const STEP_SECONDS: f64 = 0.25;
const REFILL_FRAMES: u32 = 240;
/// The minimum share of the town's target population. It is below 1 because members cannot spawn nearby in
/// view, and the count fluctuates.
const MIN_SHARE: f64 = 0.7;
const SHUTDOWN_FRAMES: u32 = 12;

impl Game {
    pub fn calm_down(&mut self, streams: bool) -> Checked {
        self.undo_mischief(streams)?;
        for _ in 0..REFILL_FRAMES {
            self.step()?;
        }
        let (world, stats) = (&self.world, self.world.frame().stats());
        for kind in Kind::ON_LANES {
            let per_km = world.config().density.per_km_at(kind, world.frame().hour());
            let wanted = self.town.city.weighted_km(kind) * f64::from(per_km);
            let count = f64::from(stats.dots[kind] + stats.stubs[kind]);
            let is_full = count >= wanted * MIN_SHARE - wanted.sqrt();
            promise!(
                is_full,
                "the streets refill",
                "{count} of {wanted:.0} of {kind:?}: {stats:?}"
            );
        }
        self.shut_down(streams)
    }

    fn undo_mischief(&mut self, streams: bool) -> Checked {
        (self.dt_seconds, self.host.manner) = (STEP_SECONDS, Manner::Prompt);
        (self.gates.frames, self.scales.frames, self.bodies.frames) = (0, 0, 0);
        self.cameras.iter_mut().for_each(Camera::calm_down);
        if self.cameras.is_empty() {
            self.cameras.push(Camera::joining(2, self.town.middle().into()));
        }
        self.configure(settings::calm(self.world.config()))?;
        self.set_demand(settings::plain_demand(&self.town))?;
        let cells: Vec<CellId> = self.town.city.cells().collect();
        if streams {
            cells.iter().try_for_each(|&cell| self.bring_back(cell))?;
        }
        let (city, commands) = (&self.town.city, &mut self.commands);
        commands.push(Command::SetHour { hour: 12.0 });
        commands.extend(cells.iter().map(|&cell| Command::SetCellLoaded { cell, loaded: true }));
        commands.extend(
            self.blocked.iter().map(|&lane| Command::SetLane { lane, state: LaneState::Open }),
        );
        let signalled = city.lanes().filter(|lane| lane.signal_group() > 0);
        commands.extend(signalled.map(|lane| Command::ResumeSignals { junction: lane.junction() }));
        let zones = (0..).zip(city.zones());
        commands.extend(zones.map(|(zone, it)| Command::SetZone {
            zone,
            density: it.density,
            budget: 1.0,
        }));
        commands.extend((0..VOLUMES).map(|id| Command::Demand(Order::RemoveVolume { id })));
        let load =
            |archetype| Command::Demand(Order::SetArchetypeLoaded { archetype, loaded: true });
        commands.extend((0..ARCHETYPES).map(load));
        let is_kept =
            |stub: &Stub| stub.control != Control::Throng || stub.priority > Priority::Background;
        let kept = self.world.stubs().filter(is_kept);
        commands.extend(kept.map(|stub| Command::Despawn { stub: stub.handle, force: true }));
        commands.extend(self.is_shut_down.then_some(Command::Reset));
        Ok(())
    }

    pub fn shut_down(&mut self, streams: bool) -> Checked {
        self.host.manner = Manner::Prompt;
        self.commands.push(Command::Shutdown);
        for _ in 0..SHUTDOWN_FRAMES {
            self.step()?;
        }
        self.host.check_nothing_is_lent()?;
        let frame = self.world.frame();
        let drawn = PerKind::from_fn(|kind| frame.dots(kind).len() + frame.stubs(kind).len());
        let left = [
            drawn.people,
            drawn.vehicles,
            frame.parked_cars().len(),
            frame.animals().len(),
            self.world.orphans().len(),
        ];
        promise!(left == [0; 5], "a shutdown leaves nobody", "{left:?}");
        // A cell can be removed only if nothing holds a slot, a claim or a ledger entry in it.
        for cell in self.town.city.cells().filter(|_| streams) {
            promise!(
                accepted(self.world.remove_cell(cell))?,
                "a shutdown frees every slot",
                "{cell:?}"
            );
        }
        Ok(())
    }
}
