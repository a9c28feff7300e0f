//! Plays a script, and shrinks a failing script to the moves that cause the failure.

use crate::spectator::Spectator;
use throng::persist::Recorder;

use crate::dice::Dice;
use crate::fault::{Checked, Fault, accepted, without_panic};
use crate::game::{Game, Tally};
use crate::script::{Deed, Move, Script};
use crate::settings;
use crate::town::Town;

/// How many frames before a fault its recording starts.
const LEAD_FRAMES: u64 = 60;
/// Only one game in this many has a network client, because a client doubles the run time.
const SPECTATED_ONE_IN: u64 = 3;

/// A fault, and the frame of the script at which it occurred.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// Counted from zero.
    pub frame: u64,
    /// What was wrong.
    pub fault: Fault,
}

fn set_up(script: &Script) -> Checked<Game> {
    let dice = &mut Dice(script.seed);
    let mut game = Game::new(Town::random(dice)?, settings::first(dice), script.streams())?;
    game.dt_seconds = 1.0 / dice.pick(&[10.0, 10.0, 30.0, 60.0]);
    if dice.one_in(2) {
        game.set_demand(settings::demand(&game.town, dice))?;
    }
    if script.seed.is_multiple_of(SPECTATED_ONE_IN) {
        let spectator = Spectator::new(&game.world, &game.town)?;
        game.cameras[0].observer.id = spectator.id.0;
        game.spectator = Some(spectator);
    }
    Ok(game)
}

fn run(game: &mut Game, script: &Script, record_from: Option<u64>) -> Checked {
    let mut moves = script.moves.iter().copied().peekable();
    for frame in 0..=script.frames {
        if record_from == Some(frame) {
            game.recorder =
                Some(accepted(Recorder::new(&game.world, 0, &game.town.map.to_bytes()))?);
        }
        while let Some(next) = moves.next_if(|it| it.frame == frame) {
            game.perform(next)?;
        }
        game.step()?;
    }
    game.calm_down(script.streams())
}

/// Plays a script to its end, or to its first fault.
pub fn play(script: &Script) -> Result<Tally, Failure> {
    let mut game = without_panic(|| set_up(script)).map_err(|fault| Failure { frame: 0, fault })?;
    match without_panic(|| run(&mut game, script, None)) {
        Ok(()) => Ok(game.tally()),
        Err(fault) => Err(Failure { frame: game.tally().frames.saturating_sub(1), fault }),
    }
}

/// Returns a recording that starts shortly before `frame` and ends at the script's fault or its end.
/// `throng replay` and `throng view` can open it. Returns `None` for a script that streams, because those
/// commands need a whole city.
pub fn record(script: &Script, frame: u64) -> Option<Vec<u8>> {
    let mut game = set_up(script).ok().filter(|_| !script.streams())?;
    let from = frame.saturating_sub(LEAD_FRAMES).min(script.frames);
    _ = without_panic(|| run(&mut game, script, Some(from)));
    let recorder = game.recorder.take()?;
    without_panic(|| Ok(recorder.finish(&game.world))).ok()
}

/// Removes moves, in smaller and smaller runs, while `play` still finds the same guarantee violated. Calls
/// `play` at most `tries` times.
pub fn shrink(
    mut script: Script,
    mut failure: Failure,
    mut tries: u32,
    mut play: impl FnMut(&Script) -> Result<Tally, Failure>,
) -> (Script, Failure) {
    // First remove all moves of one kind at a time. Most kinds play no part in a fault, and their moves are
    // spread over the whole game.
    let mut deeds: Vec<Deed> = script.moves.iter().map(|it| it.deed).collect();
    deeds.sort_unstable();
    deeds.dedup();
    let mut try_without = |script: &mut Script, is_dropped: &dyn Fn(usize, &Move) -> bool| {
        tries = tries.checked_sub(1)?;
        // Moves after the failure cannot matter, except a streaming move, which changes how the world is created.
        let is_kept = |&(index, it): &(usize, &Move)| {
            !is_dropped(index, it) && (it.frame <= failure.frame + 1 || it.streams())
        };
        let moves = script.moves.iter().enumerate().filter(is_kept).map(|(_, &it)| it).collect();
        let shorter = Script { moves, ..*script };
        let again = play(&shorter).err().filter(|it| it.fault.promise == failure.fault.promise)?;
        (*script, failure) = (shorter, again);
        Some(())
    };
    for deed in deeds {
        try_without(&mut script, &|_, it| it.deed == deed);
    }
    let mut run = script.moves.len();
    while run > 0 {
        let mut start = 0;
        while start < script.moves.len() {
            if try_without(&mut script, &|index, _| (start..start + run).contains(&index)).is_none()
            {
                start += run;
            }
        }
        run = run.min(script.moves.len() * 2) / 2;
    }
    (script, failure)
}
