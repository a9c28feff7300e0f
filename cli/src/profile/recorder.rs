//! Records steps in Chrome's trace-event JSON, which Perfetto opens. It needs only `throng`, `serde`
//! and `serde_json`, so a host can copy it.
//!
//! Within a step a thread only reads the clock and appends to a list of its own. The lists are
//! written and emptied between steps, so they grow no larger than the busiest step needs.
//!
//! ```text
//! let recorder = Arc::new(Recorder::new(thread_names.len(), current_thread));
//! world.set_profiler(Some(recorder.clone()));
//! write_start(&mut file, "game", &thread_names)?;
//! while playing {
//!     let frame = recorder.time_step(|| world.step(&input))?;
//!     recorder.write_step(&mut file, frame.number(), &[("stubs", frame.stats().stubs.total())])?;
//! }
//! write_end(&mut file)?;
//! ```

use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use serde::Serialize;
use serde_json::{Value, json};
use throng::{Profiler, Span, SpanKind};

/// Enough for the kernel's marks on any number of threads. A host's systems may make a list grow.
const MARKS_PER_THREAD: usize = 1024;
const PROCESS_ID: usize = 1;

pub struct Recorder {
    epoch: Instant,
    tracks: Box<[Track]>,
    current_thread: fn() -> usize,
}

/// One thread's marks, on cache lines of their own. No other thread takes the lock during a step.
#[repr(align(128))]
struct Track(Mutex<Vec<(Instant, Mark)>>);

enum Mark {
    BeginStep,
    EndStep,
    Begin(Span),
    End,
}

impl Recorder {
    /// `current_thread` must return a unique index below `threads` for each thread that takes part in a step,
    /// including the thread that calls the step.
    pub fn new(threads: usize, current_thread: fn() -> usize) -> Self {
        let track = |_| Track(Mutex::new(Vec::with_capacity(MARKS_PER_THREAD)));
        Self { epoch: Instant::now(), tracks: (0..threads).map(track).collect(), current_thread }
    }

    /// Runs `step` inside a trace slice, in which the step's phases nest.
    pub fn time_step<T>(&self, step: impl FnOnce() -> T) -> T {
        self.mark(Mark::BeginStep);
        let result = step();
        self.mark(Mark::EndStep);
        result
    }

    /// Writes and clears the last step's marks. The counters are sampled at the end of the step.
    pub fn write_step(
        &self,
        out: &mut impl Write,
        frame: u64,
        counters: &[(&str, u32)],
    ) -> io::Result<()> {
        for (thread, track) in self.tracks.iter().enumerate() {
            for (time, mark) in track.lock().drain(..) {
                let microseconds = (time - self.epoch).as_nanos() as f64 / 1000.0;
                let event = |kind| Event { ts: microseconds, ..Event::new(kind, thread) };
                match mark {
                    Mark::BeginStep => Event { cat: Some("step"), ..event("B") }
                        .named("step")
                        .with(json!({ "frame": frame }))
                        .append_to(out)?,
                    Mark::Begin(span) => Event { cat: Some(category(span.kind)), ..event("B") }
                        .named(span.name)
                        .append_to(out)?,
                    Mark::End => event("E").append_to(out)?,
                    Mark::EndStep => {
                        event("E").append_to(out)?;
                        for &(name, count) in counters {
                            event("C")
                                .named(name)
                                .with(json!({ "count": count }))
                                .append_to(out)?;
                        }
                    }
                }
            }
        }
        Ok(())
    }

    fn mark(&self, mark: Mark) {
        self.tracks[(self.current_thread)()].lock().push((Instant::now(), mark));
    }
}

impl Profiler for Recorder {
    fn begin(&self, span: Span) {
        self.mark(Mark::Begin(span));
    }

    fn end(&self, _: Span) {
        self.mark(Mark::End);
    }
}

impl Track {
    fn lock(&self) -> MutexGuard<'_, Vec<(Instant, Mark)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Opens the trace, and names the process and each thread's track.
pub fn write_start(out: &mut impl Write, process: &str, threads: &[String]) -> io::Result<()> {
    let naming = |what, thread, name: &str| {
        Event::new("M", thread).named(what).with(json!({ "name": name }))
    };
    out.write_all(b"{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n")?;
    serde_json::to_writer(&mut *out, &naming("process_name", 0, process))?;
    (threads.iter().enumerate())
        .try_for_each(|(thread, name)| naming("thread_name", thread, name).append_to(out))
}

pub fn write_end(out: &mut impl Write) -> io::Result<()> {
    out.write_all(b"\n]}\n")
}

fn category(kind: SpanKind) -> &'static str {
    match kind {
        SpanKind::Phase => "phase",
        SpanKind::System => "system",
        SpanKind::Chunk => "chunk",
        _ => "other",
    }
}

/// A trace event, with the format's field names. A slice is a `B` and an `E` event, because rounding a start
/// and a duration separately could make it end after its parent.
#[derive(Default, Serialize)]
struct Event<'a> {
    ph: &'static str,
    pid: usize,
    tid: usize,
    ts: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    cat: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    args: Option<Value>,
}

impl<'a> Event<'a> {
    fn new(kind: &'static str, thread: usize) -> Self {
        // Offset the id: viewers treat the thread whose id equals the process id as the main thread.
        Self { ph: kind, pid: PROCESS_ID, tid: PROCESS_ID + 1 + thread, ..Self::default() }
    }

    fn named(self, name: &'a str) -> Self {
        Self { name: Some(name), ..self }
    }

    fn with(self, args: Value) -> Self {
        Self { args: Some(args), ..self }
    }

    fn append_to(&self, out: &mut impl Write) -> io::Result<()> {
        out.write_all(b",\n")?;
        Ok(serde_json::to_writer(out, self)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_escaped_and_a_written_step_is_forgotten() {
        let (name, recorder, mut text) = ("a \"b\"\\\n", Recorder::new(1, || 0), Vec::new());
        write_start(&mut text, name, &[name.into()]).unwrap();
        recorder.time_step(|| ());
        for frame in [1, 2] {
            recorder.write_step(&mut text, frame, &[(name, 7)]).unwrap();
        }
        write_end(&mut text).unwrap();
        let trace: Value = serde_json::from_slice(&text).unwrap();
        let events = trace["traceEvents"].as_array().unwrap();
        assert_eq!(events.len(), 5);
        assert_eq!([&events[1]["args"]["name"], &events[4]["name"]], [name, name]);
    }
}
