//! Triggers a scene's stimuli and script actions at their scheduled times.

use std::collections::VecDeque;

use throng::behaviour::Order;
use throng::{Command, Control, Kind, Observer, Priority, Problem, StubId, World};

use crate::error::{Result, SceneError};
use crate::file::script::{Action, Time};
use crate::scene::Cue;

/// A `kill` action picks its victims within this radius.
const KILL_RADIUS_M: f64 = 200.0;

#[derive(Clone)]
pub struct Cues {
    /// Pending stimuli, latest first.
    stimuli: Vec<Cue>,
    script: Vec<(Time, Action)>,
    /// The elapsed seconds and the hour at the previous call.
    last: Option<(f64, f32)>,
    /// Commands that are due, and states to set once their community members have spawned.
    due: VecDeque<Command>,
    states: Vec<(StubId, u32)>,
}

impl Cues {
    pub fn new(stimuli: &[Cue], script: Vec<(Time, Action)>) -> Self {
        let mut stimuli = stimuli.to_vec();
        stimuli.sort_by(|a, b| a.at_seconds.total_cmp(&b.at_seconds));
        stimuli.reverse();
        Self { stimuli, script, last: None, due: VecDeque::new(), states: Vec::new() }
    }

    pub fn play(
        &mut self,
        world: &mut World,
        camera: Option<&Observer>,
        mut each: impl FnMut(Command),
    ) -> Result<()> {
        let now = world.frame().time_seconds();
        while let Some(Cue { mut stimulus, is_at_camera, .. }) = self
            .stimuli
            .pop_if(|cue| cue.at_seconds <= now && (camera.is_some() || !cue.is_at_camera))
        {
            if let Some(camera) = camera.filter(|_| is_at_camera) {
                stimulus.position = camera.position;
                stimulus.position[2] -= f64::from(camera.altitude_m);
            }
            self.due.push_back(Command::Behaviour(Order::Stimulate(stimulus)));
        }
        self.follow_script(world);
        while let Some(&command) = self.due.front() {
            match world.submit(command) {
                Ok(_) => each(command),
                // The stub despawned or died while the command was queued.
                Err(error) if error.field == "stub" => {}
                // Do not retry: other limits free up over time, but corpses near a camera are never removed.
                Err(error) if error.field == "hosted" => {
                    self.due.pop_front();
                    return Err(SceneError(format!(
                        "the script cannot kill another: limits.{error}"
                    )));
                }
                Err(error) if matches!(error.problem, Problem::TooMany { .. }) => break,
                Err(error) => return Err(error.into()),
            }
            self.due.pop_front();
        }
        Ok(())
    }

    fn follow_script(&mut self, world: &World) {
        let now @ (seconds, hour) = (world.frame().time_seconds(), world.frame().hour());
        let last = self.last.replace(now);
        let is_due = |time: Time| match (time, last) {
            (Time::Seconds(at), _) => at <= seconds && last.is_none_or(|(then, _)| then < at),
            (Time::Hour(at), None) => at == hour,
            (Time::Hour(at), Some((_, then))) if then <= hour => then < at && at <= hour,
            (Time::Hour(at), Some((_, then))) => then < at || at <= hour,
        };
        for (_, action) in self.script.iter().filter(|(time, _)| is_due(*time)) {
            match *action {
                Action::Commands(ref commands) => self.due.extend(commands),
                Action::Kill(position, count) => self.due.extend(killings(world, position, count)),
                Action::SetState(id, state) => self.states.push((id, state)),
            }
        }
        self.states.retain(|&(id, state)| {
            let member = world.stub_by_id(id).filter(|stub| stub.retired.is_none());
            self.due.extend(member.map(|it| Command::SetValues {
                stub: it.handle,
                user: it.user,
                state,
            }));
            member.is_none()
        });
    }
}

fn killings(world: &World, position: [f64; 3], count: u16) -> impl Iterator<Item = Command> {
    let near = world.stubs_within(position, KILL_RADIUS_M).filter_map(|stub| world.stub(stub));
    let mut crowd: Vec<_> = near
        .filter(|it| {
            (it.kind, it.priority, it.control)
                == (Kind::Person, Priority::Background, Control::Throng)
        })
        .filter(|it| it.retired.is_none() && it.vehicle.is_none())
        .map(|it| (glam::DVec3::from(it.position).distance(position.into()).to_bits(), it.handle))
        .collect();
    crowd.sort_unstable();
    crowd.into_iter().take(count.into()).map(|(_, stub)| Command::Kill { stub })
}
