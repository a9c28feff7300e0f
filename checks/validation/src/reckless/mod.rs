//! Validates how the city reacts to a player who breaks every rule.

pub mod chase;
pub mod on_foot;
pub mod ramming;
mod street;

use std::sync::Arc;

use throng::City;
use throng::behaviour::TaskKind;
use throng_maps::CitySpec;

use crate::film::Film;
use crate::page::{Page, Result};
use ramming::Toll;
pub use street::Run;

const INFINITY: f64 = f64::INFINITY;

pub fn page(page: &mut Page) -> Result<()> {
    let Some(path) = page.data("osm/helsinki.osm.pbf") else { return Ok(()) };
    page.text("# A reckless player");
    page.text(
        "The player is an observer with a body of 4.5 by 1.8 m, which follows a fixed path at a fixed speed and \
         ignores anything in its way. Each run is at noon, at 30 steps per second, with the default behaviour \
         and density. Each seed uses a different place near the busiest part of the city. The figures in \
         brackets are the percentages for the same runs with `is_harmless` set. With that flag no stub dodges, \
         although pedestrians still step aside.",
    );
    page.text(
        "A pedestrian is *in the way* if it is ever on the ground that the player's car will cover in the next \
         2 s. For a vehicle, that time is 6 s. A stub is *hit* if it is ever inside the car. The player runs a \
         red light at a moment when it would hit cross traffic that kept its velocity. *Strays* are stubs that \
         are still off the lanes two minutes after the run. In the pictures the player is red, running people \
         are orange, people lying down are yellow, and police cars have a blue spot. The real map is © \
         OpenStreetMap contributors.",
    );
    let generated = Arc::new(throng_maps::generate(&CitySpec::default(), &mut |_| {})?.bake()?);
    let real = Arc::new(throng_maps::open(path, &mut |_| {})?.bake()?);
    for (name, city) in [("The generated city", &generated), ("Helsinki", &real)] {
        page.text(&format!("## {name}"));
        let mut trials = Trials { page, city, films: Vec::new(), aftermath: Toll::default() };
        trials.pavement()?;
        trials.red_light()?;
        trials.wrong_way()?;
        trials.aftermath();
        trials.chase()?;
        trials.on_foot()?;
        for (file, description, film) in trials.films {
            let is_shown = Arc::ptr_eq(city, &generated) != matches!(file, "chase" | "taxi");
            if is_shown && !film.is_empty() {
                film.save(&page.picture(&format!("reckless-{file}.png"), description))?;
            }
        }
    }
    Ok(())
}

struct Trials<'a> {
    page: &'a mut Page,
    city: &'a Arc<City>,
    films: Vec<(&'static str, &'static str, Film)>,
    aftermath: Toll,
}

impl<'a> Trials<'a> {
    /// Runs a trial for each seed, and keeps the first set of pictures taken.
    fn each<T>(
        &mut self,
        seeds: u64,
        (file, description): (&'static str, &'static str),
        trial: impl Fn(Run, Option<&mut Film>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut film = Film::default();
        let runs = (1..=seeds).map(|seed| Run { city: self.city, seed, is_harmless: false });
        let outcomes = runs.map(|run| trial(run, Some(&mut film))).collect();
        self.films.extend((!file.is_empty()).then_some((file, description, film)));
        outcomes
    }

    /// Returns a trial's `Toll` summed over the seeds, and the percentage that is hit when no member reacts.
    fn tolls(
        &mut self,
        seeds: u64,
        picture: (&'static str, &'static str),
        trial: impl Fn(Run, Option<&mut Film>) -> Result<Toll>,
    ) -> Result<(Toll, f64)> {
        let (mut toll, mut unheeded) = (Toll::default(), Toll::default());
        self.each(seeds, picture, &trial)?.into_iter().for_each(|it| toll += it);
        for seed in 1..=seeds {
            unheeded += trial(Run { city: self.city, seed, is_harmless: true }, None)?;
        }
        self.aftermath += toll;
        Ok((toll, unheeded.percent()))
    }

    fn pavement(&mut self) -> Result<()> {
        for (speed_mps, max_percent, file) in
            [(3.0, 2.0, ""), (8.0, 15.0, "pavement"), (15.0, 40.0, "")]
        {
            let picture = (file, "On the pavement at 8 m/s, half a second apart");
            let (toll, unheeded) =
                self.tolls(8, picture, |run, film| ramming::pavement(run, speed_mps, film))?;
            let what = format!(
                "Pavement at {speed_mps} m/s: pedestrians hit, % of {} in the way ({unheeded:.0})",
                toll.at_risk
            );
            self.page.figure(&what, toll.percent(), 1, -INFINITY..=max_percent);
            self.page.figure(
                &format!("Pavement at {speed_mps} m/s: bystanders who run"),
                toll.scattered as f64,
                0,
                1.0..=INFINITY,
            );
        }
        Ok(())
    }

    fn red_light(&mut self) -> Result<()> {
        let picture = ("red-light", "Through a red light at 15 m/s, 0.6 s apart");
        let (toll, unheeded) = self.tolls(16, picture, |run, film| {
            Ok(ramming::red_light(run, film)?.unwrap_or_default())
        })?;
        self.page.figure(
            &format!("Red light: runs with a hit, % of {} ({unheeded:.0})", toll.at_risk),
            toll.percent(),
            0,
            -INFINITY..=25.0,
        );
        self.page.figure(
            "Red light: vehicles hit that were warned but did not brake or swerve",
            toll.heedless as f64,
            0,
            0.0..=0.0,
        );
        self.page.figure("Red light: horns sounded", toll.horns as f64, 0, 1.0..=INFINITY);
        Ok(())
    }

    fn wrong_way(&mut self) -> Result<()> {
        let (toll, unheeded) = self.tolls(
            8,
            ("wrong-way", "Driving the wrong way at 10 m/s, half a second apart"),
            ramming::wrong_way,
        )?;
        self.page.figure(
            &format!("Wrong way: vehicles hit, % of {} in the way ({unheeded:.0})", toll.at_risk),
            toll.percent(),
            0,
            -INFINITY..=25.0,
        );
        Ok(())
    }

    fn aftermath(&mut self) {
        let Toll { unreported, overlaps, strays, .. } = self.aftermath;
        for (what, count) in [
            ("hits without a contact event", unreported),
            ("overlapping stubs", overlaps),
            ("strays", strays),
        ] {
            self.page.figure(&format!("All of the above: {what}"), count as f64, 0, 0.0..=0.0);
        }
    }

    fn chase(&mut self) -> Result<()> {
        for (speed_mps, min_percent, file) in [(8.0, 80.0, "chase"), (14.0, 60.0, "")] {
            let chases = self.each(8, (file, "A chase at 8 m/s, 2 s apart"), |run, film| {
                chase::chase(run, speed_mps, film)
            })?;
            let sum = |part: fn(&chase::Chase) -> f64| chases.iter().map(part).sum::<f64>();
            let first_seconds = chases.iter().map(|it| it.first_seconds).fold(0.0, f64::max);
            for (what, value, bounds) in [
                (
                    "maximum time until a police car is within 30 m, s",
                    first_seconds,
                    -INFINITY..=30.0,
                ),
                (
                    "time with a police car that close, % of the rest of the run",
                    100.0 * sum(|it| it.close_share) / chases.len() as f64,
                    min_percent..=INFINITY,
                ),
                ("vehicles that pull aside", sum(|it| it.made_way as f64), 1.0..=INFINITY),
                ("overlapping stubs", sum(|it| it.overlaps as f64), 0.0..=0.0),
                (
                    "runs, out of 8, in which officers get out at the end",
                    sum(|it| it.got_out.min(1) as f64),
                    8.0..=8.0,
                ),
            ] {
                self.page.figure(&format!("Chase at {speed_mps} m/s: {what}"), value, 0, bounds);
            }
        }
        Ok(())
    }

    fn on_foot(&mut self) -> Result<()> {
        let flights: Vec<_> = self
            .each(10, ("", ""), |run, _| on_foot::shot_at_red(run))?
            .into_iter()
            .flatten()
            .collect();
        let mut seconds: Vec<f64> = flights.iter().map(|it| it.0).collect();
        seconds.sort_by(f64::total_cmp);
        let what = format!(
            "Gunshot at a red light: median time for a fleeing driver to move 10 m, over {} drivers, s",
            flights.len()
        );
        self.page.figure(
            &what,
            seconds.get(seconds.len() / 2).map_or(INFINITY, |&it| it),
            1,
            -INFINITY..=8.0,
        );

        let rides: Vec<_> = self
            .each(6, ("taxi", "A taxi pulls over, 1.5 s apart"), on_foot::taxi)?
            .into_iter()
            .flatten()
            .collect();
        let worst = |part: fn(&(f64, f32)) -> f64| {
            rides.iter().map(part).reduce(f64::max).unwrap_or(INFINITY)
        };
        self.page.figure(
            &format!(
                "Taxi with the player aboard: maximum distance from the destination, over {} rides, m",
                rides.len()
            ),
            worst(|it| it.0),
            1,
            -INFINITY..=2.0,
        );
        self.page.figure(
            "Taxi: maximum speed when it reports its arrival, m/s",
            worst(|it| it.1.into()),
            1,
            -INFINITY..=0.2,
        );

        let thefts: Vec<_> = self
            .each(12, ("carjacking", "A carjacking, a second apart"), on_foot::carjacking)?
            .into_iter()
            .flatten()
            .collect();
        self.page.figure(
            "Carjacking: drivers, out of 12, who fall and then flee or resist",
            thefts.len() as f64,
            0,
            12.0..=12.0,
        );
        let timidity = |kind: TaskKind| {
            let own: Vec<f64> =
                thefts.iter().filter(|it| it.1 == kind).map(|it| it.0.into()).collect();
            own.iter().sum::<f64>() / own.len() as f64
        };
        let what =
            "Carjacking: mean timidity of drivers who flee, minus that of drivers who resist";
        self.page.figure(
            what,
            timidity(TaskKind::Flee) - timidity(TaskKind::Confront),
            2,
            0.2..=INFINITY,
        );
        Ok(())
    }
}
