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
        "The player is an observer with a body of 4.5 by 1.8 m, who keeps to a line and a speed whatever is in the way. \
         Behaviour and density are the defaults, at noon and at 30 steps a second. Each seed takes another place near the \
         busiest of the city. The figures in brackets are of the same runs with `is_harmless` set, so that nobody dodges, though people still step aside.",
    );
    page.text(
        "Somebody is *in the way* who is ever on the ground that the car will cover in the next 2 s, or 6 s for a vehicle, and is *hit* if it is \
         ever inside the car. A red light is run when cross traffic, as it is going, would be hit. *Strays* are still off \
         the lanes two minutes after the run. In the pictures the player is red, people who run are orange, those who lie are \
         yellow, and police cars have a blue spot. The real map is © OpenStreetMap contributors.",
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
                "Pavement at {speed_mps} m/s: hit, % of {} in the way ({unheeded:.0})",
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
            "Red light: hit with neither braking nor swerving",
            toll.heedless as f64,
            0,
            0.0..=0.0,
        );
        self.page.figure("Red light: horns", toll.horns as f64, 0, 1.0..=INFINITY);
        Ok(())
    }

    fn wrong_way(&mut self) -> Result<()> {
        let (toll, unheeded) = self.tolls(
            8,
            ("wrong-way", "The wrong way at 10 m/s, half a second apart"),
            ramming::wrong_way,
        )?;
        self.page.figure(
            &format!("Wrong way: hit, % of {} in the way ({unheeded:.0})", toll.at_risk),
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
            ("stubs inside each other", overlaps),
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
                ("longest until a unit is within 30 m, s", first_seconds, -INFINITY..=30.0),
                (
                    "one is that near, % of the time after",
                    100.0 * sum(|it| it.close_share) / chases.len() as f64,
                    min_percent..=INFINITY,
                ),
                ("vehicles that make way", sum(|it| it.made_way as f64), 1.0..=INFINITY),
                ("stubs inside each other", sum(|it| it.overlaps as f64), 0.0..=0.0),
                (
                    "runs of 8 in which officers get out at the end",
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
            "A shot at a red light: median time until a driver who flees is 10 m on, of {}, s",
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
            &format!("Taxi with the player aboard: furthest from its place, of {}, m", rides.len()),
            worst(|it| it.0),
            1,
            -INFINITY..=2.0,
        );
        self.page.figure(
            "Taxi: greatest speed at its arrival, m/s",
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
            "Carjacking: drivers of 12 who fall, and then flee or resist",
            thefts.len() as f64,
            0,
            12.0..=12.0,
        );
        let timidity = |kind: TaskKind| {
            let own: Vec<f64> =
                thefts.iter().filter(|it| it.1 == kind).map(|it| it.0.into()).collect();
            own.iter().sum::<f64>() / own.len() as f64
        };
        let what = "Carjacking: mean timidity of those who flee, less that of those who resist";
        self.page.figure(
            what,
            timidity(TaskKind::Flee) - timidity(TaskKind::Confront),
            2,
            0.2..=INFINITY,
        );
        Ok(())
    }
}
