//! What stubs notice and do.

use throng::behaviour as native;

use super::all::*;
use super::{BadArgument, Space, ToC, ToRust, Twin};

enums! {
    #[of(throng::behaviour::Relationship)] enum Relationship { Stranger, Friend, Enemy }
    #[of(throng::behaviour::Tree)] enum Tree { Primary, Secondary, Movement, Motion }
    #[of(throng::behaviour::Urgency)] enum Urgency { Habit, Interest, Errand, Alarm, Script }
    #[of(throng::behaviour::TaskState)] enum TaskState { Pending, Active, Completed, Aborted }
    #[of(throng::behaviour::Journey)] enum Journey { None, Underway, Arrived, NoWay }
    #[of(throng::behaviour::Flank)] enum Flank { Behind, Ahead, Left, Right }
    #[of(throng::TargetKind)] enum TargetKind { None, Observer, Body, Stub }
}

unions! {
    #[of(throng::behaviour::TaskKind)] #[words(1)] #[input(task_kind)]
    enum TaskKind {
        Wander {}, GoTo {}, Accompany { #[is(0)] leader: Handle },
        UseWorkPoint { #[is(0)] work_point: WorkPointId }, Watch {}, Flee {}, Cower {}, PullOver {},
        Glance {}, KeepPace {}, WaitToCross {}, Routine { #[is(0)] routine: RoutineId },
        Follow {
            /// The distance to keep.
            #[is(0)] distance_m: u16
        },
        Pursue { #[is(0)] flank: Flank }, GetIn { #[is(0)] vehicle: Handle }, TakeCover {}, Confront {},
        MakeWay {}, SoundHorn {}, Dodge {}, Fall {}, Die {}, Halt {},
        GoIn { #[is(0)] door: DoorId }, ComeOut { #[is(0)] door: DoorId },
    }

    #[of(throng::behaviour::Order)] #[words(12)] #[input(behaviour_order)]
    enum BehaviourOrder {
        Stimulate { #[is(0)] stimulus: Stimulus },
        Give { stub: Handle, task: Task, urgency: Urgency },
        Cancel { stub: Handle, tree: Tree, urgency: Urgency },
        Suppress { stub: Handle, suppressed: Bool },
        Report { stub: Handle, reported: Bool },
        Relate { stub: Handle, other: Handle, relationship: Relationship },
        SetStyle { stub: Handle, style: DrivingStyle },
        SetFaction { stub: Handle, faction: u8 },
    }

    #[of(throng::behaviour::Notice)] #[words(4)] #[output(behaviour_notice)]
    enum BehaviourNotice {
        Noticed { event: u32, strength: f32, kind: StimulusKind },
        Task { kind: TaskKind, urgency: Urgency, state: TaskState, is_given: Bool },
    }

    #[of(throng::behaviour::Cause)] #[words(6)] #[output(cause)]
    enum Cause { Habit {}, Order {}, Event { #[is(0)] percept: Percept }, Duty {} }

    #[of(throng::behaviour::Act)] #[words(6)] #[input(act)]
    enum Act {
        Wander {}, GoTo { #[is(0)] point: Point }, Shun { #[is(0)] point: Point },
        Stand {
            /// The point to face.
            #[is(0)] point: Point,
            /// The activity to show.
            #[is(1)] activity: Activity
        },
        Accompany { #[is(0)] leader: Handle }, Complete {}, Abort {},
        StopAt { #[is(0)] point: Point },
    }
}

records! {
    #[of(throng::behaviour::Stimulus)]
    #[input(native::Stimulus::new(native::StimulusKind::GUNSHOT, [0.0; 3]), throng_stimulus_defaults)] #[spare(12)]
    struct Stimulus {
        position: Point, source: Handle, radius_m: f32, seconds: f32, kind: StimulusKind, faction: u8,
        needs_sight: Bool,
    }

    #[of(throng::behaviour::Percept)] #[spare(9)]
    struct Percept { source: Handle, position: Vector, strength: f32, event: u32, kind: StimulusKind, faction: u8 }

    #[of(throng::Target)] #[input(throng::Target::NONE, throng_target_defaults)] #[spare(7)]
    struct Target { id: u64, kind: TargetKind }

    #[of(throng::DrivingStyle)] #[input(throng::DrivingStyle::LAWFUL, throng_driving_style_defaults)] #[spare(20)]
    struct DrivingStyle { speed: f32, gap: f32, runs_lights: Bool, overtakes: Bool, weaves: Bool, has_siren: Bool }

    #[of(throng::behaviour::Attitude)]
    #[input(native::Attitude::new(0, 0, native::Relationship::Stranger), throng_attitude_defaults)] #[spare(5)]
    struct Attitude { faction: u8, towards: u8, relationship: Relationship }

    #[of(throng::behaviour::Task)] #[input(native::Task::new(native::TaskKind::Wander), throng_task_defaults)]
    struct Task { kind: TaskKind, point: Point, seconds: f32, pace: f32, target: Target }

    #[of(throng::behaviour::Assignment)] #[spare(9)]
    struct Assignment { task: Task, cause: Cause, active_seconds: f32, tree: Tree, urgency: Urgency, state: TaskState }

    #[of(throng::behaviour::Personality)] #[spare(20)]
    struct Personality { timidity: f32, curiosity: f32, sociability: f32 }

    #[of(throng::behaviour::Weights)] #[input(native::Weights::default(), throng_weights_defaults)] #[spare(16)]
    struct Weights {
        base: f32, strength: f32, timidity: f32, curiosity: f32, alertness: f32, friend: f32, enemy: f32,
    }

    #[of(throng::behaviour::Response)]
    #[input(native::Response::new(native::StimulusKind::GUNSHOT, throng::Kind::Person, Some(native::TaskKind::Flee)), throng_response_defaults)]
    #[spare(12)]
    struct Response {
        task: Optional<TaskKind>, stimulus: StimulusKind, kind: Kind, urgency: Urgency, seconds: [f32; 2],
        pace: f32, weights: Weights,
    }

    #[of(throng::behaviour::Settings)] #[input(native::Settings::default(), throng_behaviour_defaults)] #[first(size)]
    struct Behaviour {
        full_update: Bool, minds: u32, stimuli: u32, scans: u32, decisions: u32, turns: u32,
        search_steps: u32, habit_searches: u32, company_share: f32, pause_chance: f32, contagion: f32,
        return_chance: f32, responses: List<Response>, fleeing_style: DrivingStyle,
        emergency_style: DrivingStyle, factions: List<u8>, attitudes: List<Attitude>,
    }

    #[of(throng::behaviour::Counters)] #[spare(32)]
    struct Thinking {
        stimuli: u32, stimuli_waiting: u32, scanned: u32, perceived: u32, missed: u32, decisions: u32,
        ignored: u32, suppressed: u32, duplicates: u32, percepts: u32, minds: u32, turns: u32,
        turns_waiting: u32, activated: u32, interrupted: u32, completed: u32, aborted: u32, routes: u32,
        search_steps: u32, searches: u32, searches_waiting: u32, habit_searches: u32,
    }

    #[of(throng::behaviour::Turn<'_>)] #[spare(27)]
    struct Turn {
        stub: Handle, position: Point, #[get(|it| *it.assignment)] assignment: Assignment,
        nearby: List<Handle>, alertness: f32, journey: Journey,
    }
}

impl ToC<&[throng::Handle]> for List<Handle> {
    fn of(native: &&[throng::Handle], _: &Space) -> Self {
        // A handle has the same layout as its twin.
        Self { items: Pointer(native.as_ptr().cast_mut().cast()), count: native.len() as u64 }
    }
}
