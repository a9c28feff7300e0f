//! Short ways to give orders and read tasks.

use throng::behaviour::*;
use throng::city::LaneKind;
use throng::*;

use crate::support::{self, Host, cities, deserted, level_distance};

/// On the north sidewalk of the grid's middle street.
pub fn sidewalk(x: f64) -> [f64; 3] {
    [x, cities::SIDEWALK_M, 0.0]
}

/// The grid with nobody on it, at 20 steps a second, watched from off the sidewalk.
pub fn empty_grid() -> Host {
    let mut host = Host::on_grid(deserted);
    host.move_to(40.0, 30.0);
    host.dt = 0.05;
    host.filled()
}

/// A wide footway 400 m long, with about one person to each metre and no habits.
pub fn promenade() -> Host {
    let mut plan = city::CityPlan::default();
    cities::add(&mut plan, LaneKind::Footway, &[[-200.0, 0.0], [200.0, 0.0]]).width_m = 10.0;
    let config = support::config(|config| {
        config.density.per_km = PerKind::new(1000.0, 0.0);
        config.budgets = Budgets::totals(0, 1200, 8);
        config.ranges.grow_to_budget = true;
    });
    let mut host = Host::new(&cities::bake(&plan), config);
    host.move_to(0.0, 20.0);
    host.observers[0].fov_deg = 360.0;
    host.dt = 0.1;
    host.tune(|settings| settings.habit_searches = 0);
    host.filled()
}

/// A row with all the weight.
pub fn always(stimulus: StimulusKind, task: TaskKind) -> Response {
    let mut response = Response::new(stimulus, Kind::Person, Some(task));
    response.weights.base = 1.0;
    response
}

impl Host {
    pub fn tune(&mut self, change: impl FnOnce(&mut Settings)) {
        let mut settings = self.world.behaviour().clone();
        change(&mut settings);
        self.world.set_behaviour(settings).unwrap();
    }

    pub fn person(&mut self, x: f64) -> Handle {
        self.place(Kind::Person, Priority::Quest, sidewalk(x))
    }

    pub fn order(&mut self, order: Order) {
        self.submit(Command::Behaviour(order));
    }

    pub fn give(&mut self, stub: Handle, task: Task, urgency: Urgency) {
        self.order(Order::Give { stub, task, urgency });
    }

    pub fn stimulate(&mut self, kind: StimulusKind, position: [f64; 3]) {
        self.order(Order::Stimulate(Stimulus::new(kind, position)));
    }

    pub fn thinking(&self) -> Counters {
        *self.world.frame().thinking()
    }

    /// A stub's task of a kind, a live one first.
    pub fn task(&self, stub: Handle, kind: TaskKind) -> Option<Assignment> {
        let of_kind = self.world.tasks(stub).filter(|task| task.task.kind == kind);
        of_kind.min_by_key(|task| task.state.has_ended())
    }

    pub fn state(&self, stub: Handle, kind: TaskKind) -> Option<TaskState> {
        self.task(stub, kind).map(|task| task.state)
    }

    /// Those for whom a kind of task is active.
    pub fn doing(&self, kind: TaskKind) -> Vec<Handle> {
        let stubs = self.world.stubs().map(|stub| stub.handle);
        stubs.filter(|&stub| self.state(stub, kind) == Some(TaskState::Active)).collect()
    }

    /// The states that the host was told of, for one stub's tasks of a kind.
    pub fn told(&self, stub: Handle, wanted: TaskKind) -> Vec<TaskState> {
        let state = |event: &Event| match event.kind {
            EventKind::Behaviour(Notice::Task { kind, state, .. }) if kind == wanted => Some(state),
            _ => None,
        };
        self.log.iter().filter(|event| event.stub == stub).filter_map(state).collect()
    }

    /// Runs until a task that the host gave has ended, and gives how.
    #[track_caller]
    pub fn finish(&mut self, stub: Handle, kind: TaskKind, most_seconds: f64) -> TaskState {
        for _ in 0..(most_seconds / self.dt) as u32 {
            self.step();
            if let Some(state) = self.state(stub, kind).filter(|state| state.has_ended()) {
                return state;
            }
        }
        panic!("{kind:?} has not ended: {:?}", self.stub(stub));
    }

    pub fn distance(&self, stub: Handle, point: [f64; 3]) -> f64 {
        level_distance(self.stub(stub).position, point)
    }
}
