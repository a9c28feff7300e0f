//! Performs a script's moves.

use throng::demand::Demand;
use throng::persist::Recorder;
use throng::{Command, Gates, Input};

use crate::cameras::Camera;
use crate::checks::may_hold_leavers;
use crate::commands::Orders;
use crate::dice::Dice;
use crate::fault::{Checked, accepted, promise};
use crate::game::{Game, Spell};
use crate::host::Manner;
use crate::script::{Deed, Move};
use crate::settings;

const MAX_CAMERAS: usize = 3;

impl Game {
    pub fn perform(&mut self, Move { deed, salt, .. }: Move) -> Checked {
        let dice = &mut Dice(salt);
        let (frames, camera) = (dice.pick(&[1, 5, 90]), dice.below(self.cameras.len()));
        match deed {
            Deed::Steer if dice.one_in(3) => {
                let victim = Orders { game: self, dice }.point();
                self.cameras
                    .iter_mut()
                    .skip(camera)
                    .take(1)
                    .for_each(|it| it.drive_at(victim, dice))
            }
            Deed::Steer => {
                self.cameras.iter_mut().skip(camera).take(1).for_each(|it| it.steer(dice))
            }
            Deed::Cut => {
                let point = self.town.point(dice);
                self.cameras.iter_mut().skip(camera).take(1).for_each(|it| it.cut_to(point));
            }
            Deed::JoinOrLeave if self.cameras.len() > dice.below(MAX_CAMERAS) && dice.one_in(2) => {
                self.cameras.remove(camera);
            }
            Deed::JoinOrLeave if self.cameras.len() < MAX_CAMERAS => {
                self.cameras.push(Camera::joining(salt | 1, self.town.point(dice)));
            }
            Deed::ShutGates => {
                let value = dice.pick(&[
                    Gates::PAUSED,
                    Gates::DISABLED,
                    Gates::REPLAY,
                    Gates::SCREEN_FADED,
                ]);
                self.gates = Spell { value, frames };
            }
            Deed::Hitch => {
                self.hitch = Spell { value: dice.pick(&[0.0, 1.0e-7, 0.3, 5.0, 1.0e9]), frames: 1 }
            }
            Deed::ChangeFrameRate => {
                self.dt_seconds = 1.0 / dice.pick(&[2.0, 10.0, 10.0, 30.0, 60.0, 144.0])
            }
            Deed::ScaleCrowd => {
                self.scales =
                    Spell { value: [(); 2].map(|()| dice.pick(&[0.0, 0.3, 1.0, 4.0])), frames };
            }
            Deed::PlaceBodies => {
                let mut orders = Orders { game: self, dice };
                let points = [(); 3].map(|()| orders.point());
                self.bodies = Spell {
                    value: points.map(|point| orders.body(point)).into(),
                    frames: frames * 4,
                };
            }
            Deed::ChangeManner => {
                self.host.manner =
                    dice.pick(&[Manner::Prompt, Manner::Sloppy, Manner::Sloppy, Manner::Silent])
            }
            Deed::RepeatAnswer => self.commands.extend(self.host.repeat_answer(dice)),
            Deed::Configure => self.configure(settings::random(self.world.config(), dice))?,
            Deed::DropBudgets => {
                let mut config = *self.world.config();
                settings::drop_budgets(&mut config.budgets, dice);
                self.configure(config)?;
            }
            Deed::SetDemand if dice.one_in(8) => {
                self.set_demand(settings::plain_demand(&self.town))?
            }
            Deed::SetDemand => self.set_demand(settings::demand(&self.town, dice))?,
            Deed::StreamCell => self.stream_cell(dice)?,
            Deed::Blunder => self.blunder(dice)?,
            Deed::Save => self.save()?,
            Deed::Load => self.load()?,
            Deed::HandOver if dice.one_in(2) => self.export(self.town.point(dice).into())?,
            Deed::HandOver => self.import()?,
            // The census cannot track events that are stored in a snapshot, or that a restore drops.
            Deed::Snapshot if self.is_as_stepped && !may_hold_leavers(&self.world) => {
                self.snapshot()?
            }
            Deed::Restore if self.is_as_stepped && self.commands.is_empty() => self.restore()?,
            Deed::Shadow => self.start_shadow()?,
            _ => self.command(deed, dice)?,
        }
        Ok(())
    }

    fn command(&mut self, deed: Deed, dice: &mut Dice) -> Checked {
        let mut orders = Orders { game: self, dice };
        let command = match deed {
            Deed::JumpClock => Some(Command::SetHour { hour: orders.dice.below(49) as f32 / 2.0 }),
            Deed::BlockLane => orders.block_lane(),
            Deed::LoadCell => {
                Some(Command::SetCellLoaded { cell: orders.cell(), loaded: !orders.dice.one_in(3) })
            }
            Deed::Spawn => Some(orders.spawn()),
            Deed::Remove => Some(orders.remove()),
            Deed::Claim => Some(orders.claim()),
            Deed::UseVehicle => orders.use_vehicle(),
            Deed::Order => Some(orders.behave()),
            Deed::Script => Some(orders.script()),
            Deed::Reset => Some(orders.dice.seldom(Command::Reset, &[Command::Shutdown])),
            _ => None,
        };
        match command {
            Some(command) if dice.one_in(4) => self.submit(command)?,
            command => self.commands.extend(command),
        }
        Ok(())
    }

    pub fn set_demand(&mut self, demand: Demand) -> Checked {
        accepted(self.world.set_demand(demand))?;
        self.record(Recorder::demand_set);
        Ok(())
    }

    fn stream_cell(&mut self, dice: &mut Dice) -> Checked {
        let Some(id) = dice.any(self.town.city.cells()) else { return Ok(()) };
        let is_held = self.world.city().cells().any(|it| it == id);
        if is_held && !self.leaving.contains(&id) {
            self.leaving.extend(dice.one_in(2).then_some(id));
            Ok(())
        } else {
            self.bring_back(id)
        }
    }

    /// Adds a cell, unless it is present and not being removed.
    pub fn bring_back(&mut self, id: throng::city::CellId) -> Checked {
        self.leaving.retain(|&it| it != id);
        self.files.shadow = None;
        let Some(cell) = self.town.city.copy_cell(id) else { return Ok(()) };
        self.attempt(|world| world.add_cell(cell))?;
        promise!(self.world.city().cells().any(|it| it == id), "a cell can come back", "{id:?}");
        Ok(())
    }

    fn blunder(&mut self, dice: &mut Dice) -> Checked {
        let command = Orders { game: self, dice }.blunder();
        let reply = self.attempt(|world| world.submit(command))?;
        promise!(reply.is_none(), "bad input is refused", "{command:?}");
        let input = Input::new(f64::NAN, &[]).with_commands(&[Command::Reset]);
        let stepped = self.attempt(|world| world.step(&input).map(drop))?;
        promise!(stepped.is_none(), "bad input is refused", "{input:?}");
        Ok(())
    }
}
