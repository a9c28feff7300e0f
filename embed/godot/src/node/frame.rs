//! Starts a world, and runs each frame.

use godot::prelude::*;
use throng::{Axes, Command, Control, EventKind, Gates, Kind, PerKind};
use throng_net::{Mirror, MirrorSettings, Replicator, ServerSettings};
use throng_scene::internals::{ClassSet, Overrides};

use super::commands::report;
use super::{Role, Throng, events, member};
use crate::cast::Actors;
use crate::convert::from_godot;
use crate::kit::ThrongKit;
use crate::observer::Observers;
use crate::running::{Holder, Link, Running, Step, StepResults};
use crate::{Outcome, body, files};

impl Throng {
    pub(super) fn open(&mut self) -> Outcome {
        self.check_not_in_actor_script()?;
        let level = self.level.as_ref().filter(|it| it.is_instance_valid());
        let scene = match level.filter(|_| self.scene_file.is_empty()) {
            Some(level) => level.bind().scene()?,
            None => files::scene(&self.scene_file)?,
        };
        let classes = (self.has_every_class || level.is_some()).then_some(ClassSet::Town);
        let scene = Overrides {
            buildings: self.has_buildings || level.is_some(),
            classes,
            ..Overrides::default()
        }
        .over(scene);
        let map = match level {
            Some(level) => level.bind().map()?,
            None => files::map(&scene)?,
        };
        let clients = if self.role == Role::Server { self.max_clients } else { 0 };
        let (mut world, director) = scene.start(map.bake()?, |config| {
            config.limits.observers += clients.min(4096);
            config.vets_spawns |= self.vets_spawns;
        })?;
        world.set_instance_axes(Axes::GODOT);
        let link = match self.role {
            Role::Alone => Link::Alone,
            Role::Client => {
                Link::Client(Box::new(Mirror::new(&mut world, MirrorSettings::default())?))
            }
            Role::Server => {
                let mut settings = ServerSettings::default();
                settings.clients = clients;
                Link::Server(Box::new(Replicator::new(&world, settings)?), Default::default())
            }
        };
        (self.running, self.observers) =
            (Holder::of(Running::new(world, director, link)), Observers::default());
        self.kits().iter_mut().for_each(|kit| kit.bind_mut().start_over());
        self.with_actors(|cast, _| cast.clear());
        Ok(())
    }

    pub(super) fn advance(&mut self, dt_seconds: f64) -> Outcome {
        self.check_not_in_actor_script()?;
        let tree =
            self.base().get_tree_or_null().ok_or("the Throng node is not in the scene tree")?;
        // Present the previous background step. If it failed, the next step must still be tried.
        let earlier = if self.running.get()?.results.is_some() { self.present() } else { Ok(()) };
        self.observers.update(&tree, dt_seconds);
        let world = &mut self.running.get()?.world;
        if let Some(cast) = &mut self.cast {
            // An answer that the world has no room for is retried in the next step.
            while cast.answers.pop_front_if(|answer| world.submit(*answer).is_ok()).is_some() {}
            for (id, transform, velocity) in cast.reports(dt_seconds) {
                _ = world
                    .stub_by_id(id)
                    .map(|stub| world.submit(report(world, &stub, transform, velocity)));
            }
            for id in cast.dropped.drain(..) {
                _ = world.stub_by_id(id).map(|it| {
                    world.submit(Command::SetControl { stub: it.handle, control: Control::Throng })
                });
            }
        }
        let gates = if self.is_screen_faded { Gates::SCREEN_FADED } else { Gates::empty() };
        let bodies;
        (self.bodies, bodies) = body::bodies(&tree, dt_seconds);
        let occluded =
            self.occluded_members.as_slice().iter().filter_map(|&id| member(world, id).ok());
        let step = Step {
            dt_seconds,
            observers: self.observers.list.clone(),
            bodies,
            gates,
            density_scale: PerKind::new(self.density_scale.x, self.density_scale.y),
            range_scale: PerKind::new(self.range_scale.x, self.range_scale.y),
            points_of_interest: self
                .points_of_interest
                .as_slice()
                .iter()
                .map(|&it| from_godot(it))
                .collect(),
            occluded_stubs: occluded.map(|it| it.handle).collect(),
        };
        if self.steps_in_background {
            return self.running.step_in_background(step).and(earlier);
        }
        self.running.get()?.step(step);
        self.present()
    }

    /// Draws the last step, and emits its signals.
    fn present(&mut self) -> Outcome {
        let (mut kits, has_listener) =
            (self.kits(), !self.base().get_signal_connection_list("happened").is_empty());
        let Running { world, results, .. } = self.running.get()?;
        let StepResults { events, packets, error } = results.take().unwrap_or_default();
        let described: Vec<_> = events
            .iter()
            .filter(|_| has_listener)
            .filter_map(|it| events::describe(world, it, &self.bodies))
            .collect();
        let actors = world.frame().actors().to_vec();
        if let Some(observer) = self.observers.list.first() {
            kits.iter_mut().for_each(|kit| kit.bind_mut().draw(world, observer));
        }
        self.fill_multimeshes()?;
        let scenes = PerKind::new(self.person_scenes.clone(), self.vehicle_scenes.clone());
        self.with_actors(|cast, parent| {
            cast.act(&events, parent, &scenes);
            cast.place(&actors);
        });
        for (peer, packet) in packets {
            self.signals().packet_ready().emit(peer, &packet.into());
        }
        described.iter().for_each(|event| self.signals().happened().emit(event));
        if events.iter().any(|event| event.kind == EventKind::FillEnded) {
            self.signals().fill_ended().emit();
        }
        error.map_or(Ok(()), |it| Err(it.into()))
    }

    pub(super) fn fill_multimeshes(&mut self) -> Outcome {
        let (frame, meshes) = (
            self.running.get()?.world.frame(),
            PerKind::new(self.person_mesh.as_ref(), self.vehicle_mesh.as_ref()),
        );
        for kind in Kind::ON_LANES {
            self.crowds[kind].fill(frame, kind, meshes[kind], self.colours.as_slice());
        }
        Ok(())
    }

    fn kits(&self) -> Vec<Gd<ThrongKit>> {
        self.base().get_children().iter_shared().filter_map(|it| it.try_cast().ok()).collect()
    }

    fn check_not_in_actor_script(&self) -> Outcome {
        Ok(self.cast.as_ref().map(drop).ok_or("an actor's script cannot start or step the city")?)
    }

    fn with_actors(&mut self, work: impl FnOnce(&mut Actors, &mut Gd<Node>)) {
        let Some(mut cast) = self.cast.take() else { return };
        work(&mut cast, &mut self.base_mut());
        self.cast = Some(cast);
    }
}
