//! Measures replication, and prints a table in Markdown.

use clap::{Parser, Subcommand};
use throng::{Command, DotOutput, EventKind, Input};
use throng_net::Rules;
use throng_replication::{Rig, Times, link, open_scene};

#[derive(Parser)]
struct Args {
    #[command(subcommand)]
    what: What,
    /// Scenes in `fixtures`. Helsinki needs THRONG_MAPS
    #[arg(long, global = true, value_delimiter = ',', default_value = "city")]
    scenes: Vec<String>,
    /// Seconds to run before measuring
    #[arg(long, global = true, default_value_t = 60.0)]
    warm_up: f64,
    /// Seconds to measure
    #[arg(long, global = true, default_value_t = 60.0)]
    seconds: f64,
}

#[derive(Subcommand)]
enum What {
    /// Measure bytes, errors and pops for the first and last cameras, with buildings and every vehicle class
    Quality {
        #[arg(long, value_delimiter = ',', default_value = "1")]
        seeds: Vec<u64>,
        #[arg(long, default_value_t = 0.05)]
        loss: f64,
        /// Bandwidth budget, in bytes per second
        #[arg(long, default_value_t = 16_000)]
        budget: u32,
    },
    /// Time the server on one thread and on two, alternately
    Server,
    /// Time a client against a standalone world with the same camera
    Client,
}

fn main() {
    let args = Args::parse();
    if let What::Quality { .. } = args.what {
        println!(
            "| scene | seed | joined, s | stubs | bytes a second | for a stub | p99 within 40 m | p99 in view | sliding, p99.9 and worst, m/s | missing | other activity | pops | near fades |"
        );
        println!("|{}", "---|".repeat(13));
    }
    for scene in &args.scenes {
        match &args.what {
            What::Quality { seeds, loss, budget } => {
                seeds.iter().for_each(|&seed| quality(&args, scene, seed, *loss, *budget))
            }
            What::Server => server(&args, scene),
            What::Client => pool(1).install(|| client(&args, scene)),
        }
    }
}

fn pool(threads: usize) -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}

fn quality(args: &Args, name: &str, seed: u64, loss: f64, budget: u32) {
    let scene = open_scene(name, seed, true);
    let (mut rig, mut rules, cameras) =
        (Rig::new(&scene, |_| {}), Rules::default(), scene.observers() as usize);
    rules.bytes_per_second = budget;
    for camera in 0..cameras {
        if camera == 0 || camera == cameras - 1 {
            rig.join_judged(camera, rules, link(loss))
        } else {
            rig.join(camera, rules, link(loss))
        };
    }
    let join_seconds = rig.run_until_live();
    let judges: Vec<_> = rig
        .players
        .iter_mut()
        .map(|player| player.judge.take().map(|_| Default::default()))
        .collect();
    rig.run(args.warm_up);
    rig.players.iter_mut().zip(judges).for_each(|(player, judge)| player.judge = judge);
    let sent: Vec<u64> = (0..cameras).map(|player| rig.stats(player).bytes_sent).collect();
    let mut stub_seconds = vec![0.0; cameras];
    for _ in 0..args.seconds as u32 {
        rig.run(1.0);
        stub_seconds
            .iter_mut()
            .enumerate()
            .for_each(|(player, sum)| *sum += f64::from(rig.stats(player).stubs));
    }
    for (player, judge) in
        rig.players.iter().enumerate().filter_map(|(index, it)| Some((index, it.judge.as_ref()?)))
    {
        let bytes = (rig.stats(player).bytes_sent - sent[player]) as f64;
        let percent = |count| format!("{:.2}%", 100.0 * judge.share(count));
        let cells = [
            format!("{name}, camera {}", player + 1),
            seed.to_string(),
            format!("{join_seconds:.2}"),
            format!("{:.0}", stub_seconds[player] / args.seconds),
            format!("{:.0}", bytes / args.seconds),
            format!("{:.1}", bytes / stub_seconds[player]),
            format!("{:.3}", judge.near_m.at(0.99)),
            format!("{:.2}", judge.in_view_m.at(0.99)),
            format!("{:.1}, {:.1}", judge.sliding_mps.at(0.999), judge.sliding_mps.at(1.0)),
            percent(judge.missing),
            percent(judge.other_activity),
            format!("{} of {}", judge.pops.len(), judge.changes),
            judge.near_fades.len().to_string(),
        ];
        println!("| {} |", cells.join(" | "));
        judge
            .pops
            .iter()
            .take(3)
            .chain(judge.near_fades.iter().take(1))
            .for_each(|fault| eprintln!("{fault}"));
    }
}

fn server(args: &Args, name: &str) {
    let scene = open_scene(name, 1, false);
    let mut rig = Rig::new(&scene, |_| {});
    let clients = scene.observers() as usize;
    (0..clients).for_each(|camera| _ = rig.join(camera, Rules::default(), link(0.05)));
    rig.run(args.warm_up);
    let sent =
        |rig: &Rig| (0..clients).map(|player| rig.stats(player).bytes_sent).collect::<Vec<_>>();
    let (before, pools, mut sums) = (sent(&rig), [pool(1), pool(2)], [Times::default(); 2]);
    for _ in 0..args.seconds as u32 {
        for (pool, sum) in pools.iter().zip(&mut sums) {
            rig.times = *sum;
            pool.install(|| rig.run(0.5));
            *sum = rig.times;
        }
    }
    let ms =
        |time: std::time::Duration| 2000.0 * time.as_secs_f64() * rig.dt_seconds / args.seconds;
    let [[step, replicate], [step_on_two, on_two]] = sums.map(|it| [ms(it.step), ms(it.replicate)]);
    println!(
        "{name}, one thread: step {step:.2} ms, replicating {replicate:.2} ms, {:.2} of the step",
        replicate / step
    );
    println!(
        "two threads: step {step_on_two:.2} ms, replicating {on_two:.2} ms, {:.2} times as fast",
        replicate / on_two
    );
    let rates: Vec<f64> = sent(&rig)
        .iter()
        .zip(before)
        .map(|(after, before)| (after - before) as f64 / args.seconds)
        .collect();
    println!(
        "bytes a second to a client: mean {:.0}, most {:.0}",
        rates.iter().sum::<f64>() / clients as f64,
        rates.iter().copied().fold(0.0, f64::max)
    );
}

fn client(args: &Args, name: &str) {
    let scene = open_scene(name, 1, false);
    let mut rig = Rig::new(&scene, |config| config.dot_output = DotOutput::InView);
    rig.join(0, Rules::default(), link(0.05));
    let mut alone =
        throng_scene::internals::client_world(&rig.world, scene.observers(), |_| {}).unwrap();
    let (mut commands, mut alone_seconds, mut actor) = (Vec::new(), 0.0, 0);
    while rig.seconds < args.warm_up + args.seconds {
        if rig.seconds < args.warm_up {
            (rig.times, alone_seconds) = (Times::default(), 0.0);
        }
        rig.step();
        let start = std::time::Instant::now();
        let frame = alone
            .step(&Input::new(rig.dt_seconds, &[rig.players[0].observer]).with_commands(&commands))
            .unwrap();
        alone_seconds += start.elapsed().as_secs_f64();
        commands.clear();
        for event in frame.events() {
            if let EventKind::BuildActor { token, .. } = event.kind {
                actor += 1;
                commands.push(Command::ActorBuilt { token, actor });
            }
        }
    }
    let [mirror_us, alone_us] = [rig.times.clients.as_secs_f64(), alone_seconds]
        .map(|sum| 1.0e6 * sum * rig.dt_seconds / args.seconds);
    let [mirrored, own] =
        [&rig.players[0].world, &alone].map(|world| world.frame().stats().stubs.total());
    println!(
        "{name}: a mirror of {mirrored} stubs {mirror_us:.0} µs, a world of {own} stubs {alone_us:.0} µs, ratio {:.2}",
        mirror_us / alone_us
    );
}
