//! The script API for behaviour and demand: stimuli, tasks, chases and volumes.

use godot::prelude::*;
use throng::behaviour::{
    Flank, Order, Relationship, Stimulus, StimulusKind, Task, TaskKind, Tree, Urgency,
};
use throng::city::{DoorId, WorkPointId};
use throng::demand::{self, Archetype, ArchetypeKind, Effect, Responder, Volume};
use throng::{Command, DrivingStyle, Handle, PerKind, Target, World};

use super::{Throng, member};
use crate::Outcome;
use crate::convert::{Options, from_godot, host_number, integer, lookup, named};

const URGENCIES: [Urgency; 5] =
    [Urgency::Habit, Urgency::Errand, Urgency::Interest, Urgency::Alarm, Urgency::Script];

fn stimulus_named(name: &GString) -> Outcome<StimulusKind> {
    let own = host_number(name).map(StimulusKind::host);
    own.map_or_else(|| lookup("stimulus", name, StimulusKind::built_in()), Ok)
}

pub(super) fn stimulus_name(kind: StimulusKind) -> String {
    let own =
        || (0..=u8::MAX).find(|&it| StimulusKind::host(it) == kind).map(|it| format!("host_{it}"));
    StimulusKind::built_in()
        .find(|it| it.1 == kind)
        .map(|it| it.0.into())
        .or_else(own)
        .unwrap_or_default()
}

/// Returns the member whose id is in an option, or a null handle if the option is absent.
fn member_option(world: &World, options: &Options, key: &str) -> Outcome<Handle> {
    options.get(key)?.map_or(Ok(Handle::NULL), |id| member(world, id).map(|it| it.handle))
}

fn task_of(world: &World, name: &GString, options: &Options, target: Target) -> Outcome<Task> {
    use TaskKind::*;
    let other = member_option(world, options, "member")?;
    let (door, place) = (
        DoorId::from_bits(options.get("door")?.unwrap_or(u32::MAX)),
        WorkPointId::from_bits(options.get("work_point")?.unwrap_or(u32::MAX)),
    );
    let flank = options.get("flank")?.map_or(Ok(Flank::Behind), |it| {
        named("flank", &it, &[Flank::Behind, Flank::Ahead, Flank::Left, Flank::Right])
    })?;
    let kinds = [
        GoTo,
        Wander,
        Flee,
        Cower,
        TakeCover,
        Watch,
        Glance,
        Confront,
        Halt,
        PullOver,
        MakeWay,
        SoundHorn,
        Dodge,
        Fall,
        Die,
        KeepPace,
        WaitToCross,
        Accompany(other),
        GetIn(other),
        GoIn(door),
        ComeOut(door),
        UseWorkPoint(place),
        Pursue(flank),
        Follow(options.get("distance_m")?.unwrap_or(3)),
    ];
    let mut task = Task::new(named("task", name, &kinds)?).after(target);
    task.point = options.get("position")?.map_or(task.point, from_godot);
    options.read("seconds", &mut task.seconds)?;
    options.read("pace", &mut task.pace)?;
    Ok(task)
}

#[godot_api(secondary)]
impl Throng {
    /// Raises a [constant GUNSHOT], [constant COLLISION] or [constant HORN] stimulus, which members nearby may notice.
    #[func]
    fn stimulate(&mut self, stimulus: i64, position: Vector3) -> bool {
        self.submit(|_| {
            let known = usize::try_from(stimulus)
                .ok()
                .and_then(|it| StimulusKind::built_in().take(3).nth(it));
            let kind =
                known.ok_or("stimulus must be Throng.GUNSHOT, Throng.COLLISION or Throng.HORN")?.1;
            Ok(Command::Behaviour(Order::Stimulate(Stimulus::new(kind, from_godot(position)))))
        })
    }

    /// Raises any stimulus by name, such as "siren", or the game's own "host_0" to "host_255". The options are
    /// `radius_m`, `seconds`, `needs_sight`, `faction` and `source` (an id).
    #[func]
    fn make_stimulus(&mut self, name: GString, position: Vector3, options: VarDictionary) -> bool {
        self.submit(|world| {
            let options = Options::new(
                options,
                &["radius_m", "seconds", "needs_sight", "faction", "source"],
            )?;
            let mut stimulus = Stimulus::new(stimulus_named(&name)?, from_godot(position));
            options.read("radius_m", &mut stimulus.radius_m)?;
            options.read("seconds", &mut stimulus.seconds)?;
            options.read("needs_sight", &mut stimulus.needs_sight)?;
            options.read("faction", &mut stimulus.faction)?;
            stimulus.source = member_option(world, &options, "source")?;
            Ok(Command::Behaviour(Order::Stimulate(stimulus)))
        })
    }

    /// Gives a member a task, such as "go_to", "flee" or "follow". The options are `urgency`, `position`, `target` (an
    /// id, a [ThrongObserver] or a [ThrongBody]), `seconds`, `pace`, and for some tasks `member`, `door`, `work_point`,
    /// `distance_m` or `flank`.
    #[func]
    fn give_task(&mut self, id: i64, task: GString, options: VarDictionary) -> bool {
        self.attempt(|this| {
            let options = Options::new(
                options,
                &[
                    "urgency",
                    "position",
                    "target",
                    "seconds",
                    "pace",
                    "member",
                    "door",
                    "work_point",
                    "distance_m",
                    "flank",
                ],
            )?;
            let target = options.get("target")?.map_or(Ok(Target::NONE), |it| this.target(&it))?;
            let urgency = options
                .get("urgency")?
                .map_or(Ok(Urgency::Errand), |it| named("urgency", &it, &URGENCIES))?;
            let world = &mut this.running.get()?.world;
            let order = Order::Give {
                stub: member(world, id)?.handle,
                task: task_of(world, &task, &options, target)?,
                urgency,
            };
            Ok(world.submit(Command::Behaviour(order)).map(drop)?)
        })
    }

    /// Aborts the task that [method get_tasks] lists with this `tree` and `urgency`.
    #[func]
    fn cancel_task(&mut self, id: i64, tree: GString, urgency: GString) -> bool {
        let trees = [Tree::Primary, Tree::Secondary, Tree::Movement, Tree::Motion];
        self.order(id, |stub| {
            Ok(Order::Cancel {
                stub,
                tree: named("tree", &tree, &trees)?,
                urgency: named("urgency", &urgency, &URGENCIES)?,
            })
        })
    }

    /// Suspends or resumes a member's decisions and tasks.
    #[func]
    fn set_suppressed(&mut self, id: i64, suppressed: bool) -> bool {
        self.order(id, |stub| Ok(Order::Suppress { stub, suppressed }))
    }

    /// Sets whether everything that a member notices and does is an event. This also keeps its [method get_nearby] up
    /// to date.
    #[func]
    fn set_reported(&mut self, id: i64, reported: bool) -> bool {
        self.order(id, |stub| Ok(Order::Report { stub, reported }))
    }

    /// Sets what `other` is to a member: "friend", "enemy" or "stranger".
    #[func]
    fn relate(&mut self, id: i64, other: i64, relationship: GString) -> bool {
        self.submit(|world| {
            let relationship = named(
                "relationship",
                &relationship,
                &[Relationship::Stranger, Relationship::Friend, Relationship::Enemy],
            )?;
            Ok(Command::Behaviour(Order::Relate {
                stub: member(world, id)?.handle,
                other: member(world, other)?.handle,
                relationship,
            }))
        })
    }

    /// Sets how a vehicle is driven: "lawful", "hurried", "fleeing" or "emergency".
    #[func]
    fn set_driving_style(&mut self, id: i64, style: GString) -> bool {
        self.set_custom_driving_style(id, style, VarDictionary::new())
    }

    /// Like [method set_driving_style], with some of the style's values replaced. The options are `speed` (multiplies the
    /// speed limit), `gap` (multiplies the headway), `runs_lights`, `overtakes`, `weaves` and `has_siren`.
    #[func]
    fn set_custom_driving_style(
        &mut self,
        id: i64,
        style: GString,
        options: VarDictionary,
    ) -> bool {
        let styles = [
            ("lawful", DrivingStyle::LAWFUL),
            ("hurried", DrivingStyle::HURRIED),
            ("fleeing", DrivingStyle::FLEEING),
            ("emergency", DrivingStyle::EMERGENCY),
        ];
        self.order(id, |stub| {
            let options = Options::new(
                options,
                &["speed", "gap", "runs_lights", "overtakes", "weaves", "has_siren"],
            )?;
            let mut style = lookup("style", &style, styles)?;
            options.read("speed", &mut style.speed)?;
            options.read("gap", &mut style.gap)?;
            options.read("runs_lights", &mut style.runs_lights)?;
            options.read("overtakes", &mut style.overtakes)?;
            options.read("weaves", &mut style.weaves)?;
            options.read("has_siren", &mut style.has_siren)?;
            Ok(Order::SetStyle { stub, style })
        })
    }

    /// Puts a member in a faction.
    #[func]
    fn set_faction(&mut self, id: i64, faction: i64) -> bool {
        self.order(id, |stub| Ok(Order::SetFaction { stub, faction: integer("faction", faction)? }))
    }

    /// Adds a response level of up to `budget` cars. Returns its number, or -1 on failure. A scene file can also define
    /// levels.
    #[func]
    fn add_responders(&mut self, name: GString, budget: i64) -> i64 {
        let level = self.answer(|this| {
            let world = &mut this.running.get()?.world;
            let mut demand = world.demand().clone();
            demand
                .responders
                .push(Responder::new(demand.archetypes.len() as u16, integer("budget", budget)?));
            demand.archetypes.push(Archetype::new(name.to_string(), ArchetypeKind::Vehicle, 0.0));
            world.set_demand(demand)?;
            Ok(world.demand().responders.len() as i64 - 1)
        });
        level.unwrap_or(-1)
    }

    /// Calls `count` units of a level to a [Vector3], or has them chase a member's id, a [ThrongObserver] or a
    /// [ThrongBody].
    #[func]
    fn call_responders(&mut self, level: i64, count: i64, target: Variant) -> bool {
        self.attempt(|this| {
            let (level, count) = (integer("level", level)?, integer("count", count)?);
            let order = match target.try_to::<Vector3>() {
                Ok(place) => demand::Order::Call { level, count, target: from_godot(place) },
                Err(_) => demand::Order::Pursue { level, count, target: this.target(&target)? },
            };
            Ok(this.running.get()?.world.submit(Command::Demand(order)).map(drop)?)
        })
    }

    /// Dismisses every unit of a level.
    #[func]
    fn dismiss_responders(&mut self, level: i64) -> bool {
        self.submit(|_| {
            Ok(Command::Demand(demand::Order::CancelCall { level: integer("level", level)? }))
        })
    }

    /// Adds a cylinder whose effect is "clear", "forbid", "protect", "force_real" or "scale". The options are `seconds`,
    /// `height_m`, and for "scale" `people` and `vehicles`.
    #[func]
    fn add_volume(
        &mut self,
        volume: i64,
        effect: GString,
        position: Vector3,
        radius_m: f32,
        options: VarDictionary,
    ) -> bool {
        self.submit(|_| {
            let options = Options::new(options, &["seconds", "height_m", "people", "vehicles"])?;
            let scale = PerKind::new(
                options.get("people")?.unwrap_or(1.0),
                options.get("vehicles")?.unwrap_or(1.0),
            );
            let effect = named(
                "effect",
                &effect,
                &[
                    Effect::Clear,
                    Effect::Forbid,
                    Effect::Protect,
                    Effect::ForceReal,
                    Effect::Scale(scale),
                ],
            )?;
            let mut volume = Volume::new(volume as u64, effect, from_godot(position), radius_m);
            options.read("seconds", &mut volume.seconds)?;
            options.read("height_m", &mut volume.height_m)?;
            Ok(Command::Demand(demand::Order::AddVolume(volume)))
        })
    }

    /// Removes a volume.
    #[func]
    fn remove_volume(&mut self, volume: i64) -> bool {
        self.submit(|_| Ok(Command::Demand(demand::Order::RemoveVolume { id: volume as u64 })))
    }

    /// Reports whether the game has loaded an archetype. No member is spawned with an archetype that is not loaded.
    #[func]
    fn set_archetype_loaded(&mut self, archetype: i64, loaded: bool) -> bool {
        self.submit(|_| {
            Ok(Command::Demand(demand::Order::SetArchetypeLoaded {
                archetype: integer("archetype", archetype)?,
                loaded,
            }))
        })
    }
}

impl Throng {
    fn order(&mut self, id: i64, order: impl FnOnce(Handle) -> Outcome<Order>) -> bool {
        self.command(id, |stub| order(stub).map(Command::Behaviour))
    }

    fn target(&mut self, given: &Variant) -> Outcome<Target> {
        if let Ok(id) = given.try_to() {
            return Ok(Target::stub(member(&self.running.get()?.world, id)?.handle));
        }
        let node = given.try_to::<Gd<Node>>().ok().map(|it| it.instance_id());
        let observer = node.and_then(|it| self.observers.id_of(it)).map(Target::observer);
        let body =
            self.bodies.iter().position(|&it| Some(it) == node).map(|it| Target::body(it as u32));
        Ok(observer.or(body).ok_or(
            "a target is a member's id, or a ThrongObserver or ThrongBody that has been in a step",
        )?)
    }
}
