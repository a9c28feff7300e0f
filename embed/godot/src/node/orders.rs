//! What a script can have members do: stimuli, tasks, chases and volumes.

use godot::prelude::*;
use throng::behaviour::{
    Flank, Order, Relationship, Stimulus, StimulusKind, Task, TaskKind, Tree, Urgency,
};
use throng::city::{DoorId, WorkPointId};
use throng::demand::{self, Archetype, ArchetypeKind, Effect, Responder, Volume};
use throng::{Command, DrivingStyle, Handle, PerKind, Target, World};

use super::{Throng, member};
use crate::Outcome;
use crate::convert::{Options, from_godot, lookup, named, whole};

const URGENCIES: [Urgency; 5] =
    [Urgency::Habit, Urgency::Errand, Urgency::Interest, Urgency::Alarm, Urgency::Script];

fn stimuli() -> impl Iterator<Item = (String, StimulusKind)> {
    StimulusKind::built_in()
        .map(|(name, kind)| (name.into(), kind))
        .chain((0..8).map(|it| (format!("host_{it}"), StimulusKind::host(it))))
}

pub(super) fn stimulus_name(kind: StimulusKind) -> String {
    stimuli().find(|it| it.1 == kind).map_or("host".into(), |it| it.0)
}

/// The member whose id is an option, or a null handle if that is not given.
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
    /// Makes a [constant GUNSHOT], [constant COLLISION] or [constant HORN] heard.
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

    /// Makes any stimulus, by its name. The options are `radius_m`, `seconds`, `needs_sight`, `faction` and `source`, an id.
    #[func]
    fn make_stimulus(&mut self, name: GString, position: Vector3, options: VarDictionary) -> bool {
        self.submit(|world| {
            let options = Options::new(
                options,
                &["radius_m", "seconds", "needs_sight", "faction", "source"],
            )?;
            let mut stimulus =
                Stimulus::new(lookup("stimulus", &name, stimuli())?, from_godot(position));
            options.read("radius_m", &mut stimulus.radius_m)?;
            options.read("seconds", &mut stimulus.seconds)?;
            options.read("needs_sight", &mut stimulus.needs_sight)?;
            options.read("faction", &mut stimulus.faction)?;
            stimulus.source = member_option(world, &options, "source")?;
            Ok(Command::Behaviour(Order::Stimulate(stimulus)))
        })
    }

    /// Gives a member a task, such as "go_to", "flee" or "follow". The options are `urgency`, `position`, `target` (an id or a
    /// [ThrongObserver]), `seconds`, `pace`, and for some tasks `member`, `door`, `work_point`, `distance_m` or `flank`.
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

    /// Aborts the task in the slot that [method get_tasks] gives as its `tree` and `urgency`.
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

    /// Stops a member's decisions and tasks, or lets them go on.
    #[func]
    fn set_suppressed(&mut self, id: i64, suppressed: bool) -> bool {
        self.order(id, |stub| Ok(Order::Suppress { stub, suppressed }))
    }

    /// Asks for an event for all that a member notices and does, and keeps [method get_nearby] fresh for it.
    #[func]
    fn set_reported(&mut self, id: i64, reported: bool) -> bool {
        self.order(id, |stub| Ok(Order::Report { stub, reported }))
    }

    /// Makes another member a "friend", an "enemy" or a "stranger" to one.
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
        let styles = [
            ("lawful", DrivingStyle::LAWFUL),
            ("hurried", DrivingStyle::HURRIED),
            ("fleeing", DrivingStyle::FLEEING),
            ("emergency", DrivingStyle::EMERGENCY),
        ];
        self.order(id, |stub| Ok(Order::SetStyle { stub, style: lookup("style", &style, styles)? }))
    }

    /// Puts a member in a faction.
    #[func]
    fn set_faction(&mut self, id: i64, faction: i64) -> bool {
        self.order(id, |stub| Ok(Order::SetFaction { stub, faction: whole("faction", faction)? }))
    }

    /// Adds a level of response, of up to so many cars, and gives its number, or -1. A scene file can have its own.
    #[func]
    fn add_responders(&mut self, name: GString, budget: i64) -> i64 {
        let level = self.answer(|this| {
            let world = &mut this.running.get()?.world;
            let mut demand = world.demand().clone();
            demand
                .responders
                .push(Responder::new(demand.archetypes.len() as u16, whole("budget", budget)?));
            demand.archetypes.push(Archetype::new(name.to_string(), ArchetypeKind::Vehicle, 0.0));
            world.set_demand(demand)?;
            Ok(world.demand().responders.len() as i64 - 1)
        });
        level.unwrap_or(-1)
    }

    /// Has so many units of a level come to a place, or chase a member's id or a [ThrongObserver].
    #[func]
    fn call_responders(&mut self, level: i64, count: i64, target: Variant) -> bool {
        self.attempt(|this| {
            let (level, count) = (whole("level", level)?, whole("count", count)?);
            let order = match target.try_to::<Vector3>() {
                Ok(place) => demand::Order::Call { level, count, target: from_godot(place) },
                Err(_) => demand::Order::Pursue { level, count, target: this.target(&target)? },
            };
            Ok(this.running.get()?.world.submit(Command::Demand(order)).map(drop)?)
        })
    }

    /// Sends every unit of a level away.
    #[func]
    fn dismiss_responders(&mut self, level: i64) -> bool {
        self.submit(|_| {
            Ok(Command::Demand(demand::Order::CancelCall { level: whole("level", level)? }))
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

    /// Ends a volume.
    #[func]
    fn remove_volume(&mut self, volume: i64) -> bool {
        self.submit(|_| Ok(Command::Demand(demand::Order::RemoveVolume { id: volume as u64 })))
    }

    /// Says whether an archetype is loaded. Nobody new is of one that is not.
    #[func]
    fn set_archetype_loaded(&mut self, archetype: i64, loaded: bool) -> bool {
        self.submit(|_| {
            Ok(Command::Demand(demand::Order::SetArchetypeLoaded {
                archetype: whole("archetype", archetype)?,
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
        let observer =
            given.try_to::<Gd<Node>>().ok().and_then(|it| self.audience.id_of(it.instance_id()));
        Ok(Target::observer(
            observer
                .ok_or("a target is a member's id, or a ThrongObserver that has been in a step")?,
        ))
    }
}
