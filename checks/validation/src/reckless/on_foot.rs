//! How drivers react to a player on foot: a shot at a red light, a taxi ride and a carjacking.

use glam::{DVec2, DVec3, Vec3Swizzles};
use throng::behaviour::{
    Notice, Order, Stimulus, StimulusKind, Task, TaskKind, TaskState, Urgency,
};
use throng::city::LaneKind;
use throng::{Activity, Command, EventKind, Handle, Kind, Light, Priority, Stub, WaitCause};

use super::street::{DT_SECONDS, Line, Run, Street};
use crate::film::Film;
use crate::page::Result;

fn street<'a>(run: Run, film: Option<&'a mut Film>) -> Result<Street<'a>> {
    let is_signalled = |lane: throng::city::Lane| {
        lane.next().filter_map(|it| run.city.lane(it)).any(|it| it.signal_group() != 0)
    };
    let line =
        run.place(LaneKind::Road, |lane| is_signalled(lane).then(|| Line::along([&lane])))?;
    let mut street = Street::settled(run, line.point(line.length_m()), line.direction(0.0), film)?;
    street.player.fov_deg = 360.0;
    Ok(street)
}

/// Steps until `find` returns a value, for at most `seconds`.
fn until<T>(
    street: &mut Street,
    seconds: f64,
    mut find: impl FnMut(&mut Street) -> Option<T>,
) -> Result<Option<T>> {
    for _ in 0..(seconds / DT_SECONDS) as u32 {
        street.step()?;
        if let Some(found) = find(street) {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

fn waits_at_light(street: &Street, stub: &Stub) -> bool {
    street.world.wait(stub.handle).is_some_and(|it| it.cause == WaitCause::Signal)
        && !street.world.config().driving.is_bus(stub.look)
}

fn is_active(street: &Street, stub: Handle, kind: TaskKind) -> bool {
    street.world.tasks(stub).any(|it| (it.task.kind, it.state) == (kind, TaskState::Active))
}

/// Fires a shot behind a driver who has just stopped at a red light. If the driver flees, returns the time
/// taken to move 10 m, and whether the light was still red when the car crossed the stop line.
pub fn shot_at_red(run: Run) -> Result<Option<(f64, bool)>> {
    let mut street = street(run, None)?;
    let mut waiting: Vec<Handle> = street.near(Kind::Vehicle, 150.0).map(|it| it.handle).collect();
    waiting.retain(|&it| street.world.wait(it).is_some());
    let is_new =
        |street: &Street, it: &Stub| waits_at_light(street, it) && !waiting.contains(&it.handle);
    let Some(car) = until(&mut street, 120.0, |street| {
        street.near(Kind::Vehicle, 150.0).find(|it| is_new(street, it))
    })?
    else {
        return Ok(None);
    };
    let (start, fired) = (DVec3::from(car.position), street.seconds());
    let behind = start - 8.0 * DVec2::from_angle(car.heading.into()).extend(0.0);
    street.world.submit(Command::Behaviour(Order::Stimulate(Stimulus::new(
        StimulusKind::GUNSHOT,
        behind.into(),
    ))))?;
    if until(&mut street, 2.0, |street| {
        is_active(street, car.handle, TaskKind::Flee).then_some(())
    })?
    .is_none()
    {
        return Ok(None);
    }
    let mut was_red = None;
    until(&mut street, 60.0, |street| {
        let stub = street.world.stub(car.handle)?;
        let lane =
            stub.lane.or(car.lane.and_then(|it| street.world.city().lane(it)?.next().next()));
        let light = lane
            .filter(|_| stub.lane != car.lane)
            .and_then(|lane| street.world.frame().signal(lane));
        was_red = was_red.or(light.map(|light| light == Light::Red));
        (start.distance(stub.position.into()) > 10.0).then_some(())
    })?;
    Ok(Some((street.seconds() - fired, was_red == Some(true))))
}

/// Rides in a car to a footway a few streets away. Returns the car's distance from the goal along the road 5 s
/// after it reports its arrival, and its speed at the time of that report.
pub fn taxi(run: Run, film: Option<&mut Film>) -> Result<Option<(f64, f32)>> {
    let mut street = street(run, film)?;
    let car = until(&mut street, 120.0, |street| {
        street.near(Kind::Vehicle, 150.0).find(|it| waits_at_light(street, it))
    })?
    .ok_or("no car stops")?;
    let goal = Run { seed: run.seed + 100, ..run }.place(LaneKind::Road, |lane| {
        let (line, from) = (Line::along([&lane]), DVec3::from(car.position));
        let at_m = line.length_m() / 2.0;
        let kerb = line.direction(at_m).perp() * -4.0;
        let point = line.point(at_m) + kerb.extend(0.0);
        let is_outermost =
            run.city.nearest_lane(point.into(), Kind::Vehicle, 6.0)?.lane == lane.id();
        (is_outermost
            && at_m > 20.0
            && lane.next().len() > 0
            && (100.0..300.0).contains(&from.distance(point)))
        .then_some((point, line.direction(at_m)))
    })?;
    street.world.submit(Command::SetPriority { stub: car.handle, priority: Priority::Story })?;
    let task = Task::new(TaskKind::GoTo).at(goal.0.into());
    street.world.submit(Command::Behaviour(Order::Give {
        stub: car.handle,
        task,
        urgency: Urgency::Errand,
    }))?;
    street.player.body_m = [0.6; 2];
    let ride = |street: &mut Street| {
        let stub = street.world.stub(car.handle)?;
        let velocity =
            (DVec2::from_angle(stub.heading.into()) * f64::from(stub.speed_mps)).extend(0.0);
        street.put(DVec3::from(stub.position) + velocity * DT_SECONDS, velocity);
        if goal.0.distance(stub.position.into()) < 25.0 {
            street.film(0.0, 1.5, 50.0);
        }
        Some(stub)
    };
    ride(&mut street);
    let ending = until(&mut street, 900.0, |street| {
        let speed_mps = ride(street)?.speed_mps;
        street.world.frame().events().iter().find_map(|event| match event.kind {
            EventKind::Behaviour(Notice::Task { state, is_given: true, .. })
                if state.has_ended() =>
            {
                Some((state, speed_mps))
            }
            _ => None,
        })
    })?;
    match ending {
        // The edge of the map has cut the only route to the goal.
        Some((TaskState::Aborted, _)) => return Ok(None),
        None => return Ok(Some((f64::INFINITY, 0.0))),
        _ => {}
    }
    until(&mut street, 5.0, |street| ride(street).and(None::<()>))?;
    let end = DVec3::from(street.world.stub(car.handle).ok_or("the taxi was despawned")?.position);
    Ok(ending.map(|(_, speed_mps)| ((end - goal.0).xy().dot(goal.1).abs(), speed_mps)))
}

/// Drags a driver out at a red light. If the driver falls, returns the driver's timidity and next task.
pub fn carjacking(run: Run, film: Option<&mut Film>) -> Result<Option<(f32, TaskKind)>> {
    let mut street = street(run, film)?;
    let car = until(&mut street, 120.0, |street| {
        street.near(Kind::Vehicle, 150.0).find(|it| waits_at_light(street, it))
    })?
    .ok_or("no car stops")?;
    street.put(car.position.into(), DVec3::ZERO);
    street.world.submit(Command::DragOut { stub: car.handle })?;
    street.film(0.3, 1.0, 24.0);
    let driver = until(&mut street, 3.0, |street| {
        street
            .world
            .frame()
            .events()
            .iter()
            .find(|it| matches!(it.kind, EventKind::DraggedOut { .. }))
            .map(|it| it.stub)
    })?;
    let Some(driver) = driver else { return Ok(None) };
    let has_fallen = until(&mut street, 1.0, |street| {
        street.world.stub(driver).filter(|it| it.activity == Activity::Fallen)
    })?
    .is_some();
    let reaction = until(&mut street, 4.0, |street| {
        [TaskKind::Flee, TaskKind::Confront]
            .into_iter()
            .find(|&kind| is_active(street, driver, kind))
    })?;
    until(&mut street, 4.0, |_| None::<()>)?;
    street.world.validate()?;
    Ok(street.world.personality(driver).map(|it| it.timidity).zip(reaction).filter(|_| has_fallen))
}
