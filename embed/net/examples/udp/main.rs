//! A dedicated server and its clients, each in its own process, over encrypted UDP on loopback. The transport
//! is the `renet` crate. With no arguments, this starts a server and two clients.

mod client;
mod server;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use clap::{Parser, Subcommand};
use throng::World;
use throng_scene::{Director, Scene};

type Outcome<T = ()> = Result<T, Box<dyn Error + Send + Sync>>;

/// Both sides generate the same city. A real game would ship a city file.
const SCENE: &str = "[city]\nsize_m = 1200\n[budgets]\ndots = 4000\n[[cameras]]\nkind = 'walk'";
const FRAME: Duration = Duration::from_micros(16_667);

#[derive(Parser)]
struct Args {
    #[command(subcommand)]
    role: Option<Role>,
    /// How long each client plays
    #[arg(long, global = true, default_value_t = 10)]
    seconds: u64,
}

#[derive(Subcommand)]
enum Role {
    /// Run a server until all clients have connected and disconnected
    Server {
        /// A folder for the clients' connect tokens, which a game's login service would hand out
        tokens: PathBuf,
        #[arg(long, default_value_t = 2)]
        clients: u32,
    },
    /// Run a client that walks around and tries to steal a car
    Client {
        /// One of the server's tokens, such as 0.token
        token: PathBuf,
    },
}

fn main() -> Outcome {
    let Args { role, seconds } = Args::parse();
    match role {
        Some(Role::Server { tokens, clients }) => server::serve(&tokens, clients),
        Some(Role::Client { token }) => {
            client::play(&token, Duration::from_secs(seconds)).map(drop)
        }
        None => start_all(seconds),
    }
}

fn start_all(seconds: u64) -> Outcome {
    let folder = tempfile::tempdir()?;
    let start = |role: &str, path: &Path| {
        Command::new(std::env::current_exe()?)
            .arg(role)
            .arg(path)
            .arg(format!("--seconds={seconds}"))
            .spawn()
    };
    let token = |number| token_path(folder.path(), number);
    for mut process in
        [start("server", folder.path())?, start("client", &token(0))?, start("client", &token(1))?]
    {
        process.wait()?.success().then_some(()).ok_or("a process has failed")?;
    }
    Ok(())
}

fn token_path(folder: &Path, number: u32) -> PathBuf {
    folder.join(format!("{number}.token"))
}

fn make_world() -> Outcome<(World, Director)> {
    let scene = Scene::parse(SCENE.as_bytes(), "town.toml")?;
    Ok(scene.start(scene.map(&mut |_| {})?.bake()?, |config| config.limits.observers = 64)?)
}

/// Waits for the next frame, and returns the time since the previous one.
fn next_frame(last: &mut Instant) -> Duration {
    std::thread::sleep(FRAME.saturating_sub(last.elapsed()));
    let before = std::mem::replace(last, Instant::now());
    *last - before
}

#[test]
fn a_client_gets_a_street_and_a_car_over_udp() {
    let folder = tempfile::tempdir().unwrap();
    std::thread::scope(|scope| {
        let server = scope.spawn(|| server::serve(folder.path(), 1));
        let (stubs, claims) =
            client::play(&token_path(folder.path(), 0), Duration::from_secs(2)).unwrap();
        assert!(stubs > 100 && claims == 1, "{stubs} {claims}");
        server.join().unwrap().unwrap();
    });
}
