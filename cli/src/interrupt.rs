//! Handles Ctrl-C and SIGTERM once there are files to write. A run that is stepping ends early and completes
//! its outputs. At any other time, and on a second signal, unfinished files are removed immediately.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};

use crate::console;

/// The flag is polled, because a handler may only set a flag and Windows cannot wait for a signal.
const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// Signals this close together count as one: `timeout` and some shells send each signal twice.
const REPEAT_INTERVAL: Duration = Duration::from_millis(500);

static UNFINISHED_FILES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
static CAN_FINISH: AtomicBool = AtomicBool::new(false);
/// The signal that has asked the run to end, or zero.
static STOP_SIGNAL: AtomicI32 = AtomicI32::new(0);

/// Installs the signal handlers, once.
fn watch() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        let caught = Arc::new(AtomicUsize::new(0));
        let flag = caught.clone();
        // If the thread or the handlers fail to start, signals keep their default effect.
        if std::thread::Builder::new().spawn(move || respond(&flag)).is_ok() {
            for signal in [SIGINT, SIGTERM] {
                _ = signal_hook::flag::register_usize(signal, caught.clone(), signal as usize);
            }
        }
    });
}

fn respond(caught: &AtomicUsize) {
    loop {
        std::thread::sleep(POLL_INTERVAL);
        match caught.swap(0, Ordering::SeqCst) as i32 {
            0 => {}
            signal if CAN_FINISH.swap(false, Ordering::SeqCst) => {
                STOP_SIGNAL.store(signal, Ordering::SeqCst);
                std::thread::sleep(REPEAT_INTERVAL);
                caught.store(0, Ordering::SeqCst);
            }
            signal => {
                // Hold the lock until exit, so that no other file is created.
                let files = unfinished_files();
                files.iter().for_each(|path| _ = std::fs::remove_file(path));
                console::error(
                    "interrupted: unfinished outputs were discarded, and existing files are unchanged",
                );
                end_by(signal);
            }
        }
    }
}

/// After this call, the first signal only sets [`stop_signal`].
pub fn enable_graceful_stop() {
    CAN_FINISH.store(true, Ordering::SeqCst);
}

pub fn stop_signal() -> Option<i32> {
    Some(STOP_SIGNAL.load(Ordering::SeqCst)).filter(|&signal| signal != 0)
}

/// Ends the program as the signal would have, so that a calling script stops too.
pub fn end_by(signal: i32) -> ! {
    _ = signal_hook::low_level::emulate_default_handler(signal);
    std::process::exit(128 + signal)
}

fn unfinished_files() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED_FILES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Creates a file that is removed on interruption, unless it has been renamed by then.
pub fn create_unfinished(path: &Path) -> std::io::Result<std::fs::File> {
    watch();
    let mut files = unfinished_files();
    std::fs::File::create_new(path).inspect(|_| files.push(path.to_owned()))
}
