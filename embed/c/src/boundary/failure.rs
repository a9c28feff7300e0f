//! Status codes, and each thread's last error message.

use std::cell::RefCell;
use std::ffi::c_char;
use std::fmt::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use throng_net::NetError;

use throng::persist::FileError;
use throng::systems::{Fault, LoadError, Refusal};
use throng::{Error, Problem};

use crate::mirror::all as c;
use crate::mirror::{Space, ToC};

const MESSAGE_BYTES: usize = 1024;

/// The result of a call. A call that failed has changed nothing, and `throng_message` returns the
/// reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// The call succeeded.
    Ok,
    /// A lookup found nothing. The call's outputs are not written.
    NotFound,
    /// An argument is null, out of range, or not applicable.
    Invalid,
    /// An id, handle or token is zero, no longer exists, or belongs to another world.
    Stale,
    /// A limit has been reached.
    Full,
    /// The call is not allowed during a step, or is allowed only during a step.
    OutOfTurn,
    /// The object is in use, by another thread or by the call that this call is nested in.
    Busy,
    /// A file, or a file's bytes, cannot be read or used.
    File,
    /// This build or this CPU does not support the request.
    Unsupported,
    /// A bug in Throng. The only call that the affected object still allows is its destroy call.
    Panic,
}

/// An invalid field or argument that Rust's types would have ruled out, such as a null pointer.
#[derive(Clone, Copy, Debug)]
pub struct BadArgument {
    field: &'static str,
    problem: &'static str,
}

impl BadArgument {
    pub(crate) const fn new(problem: &'static str) -> Self {
        Self { field: "", problem }
    }

    /// Sets the field's name, unless a more deeply nested field is already named.
    pub(crate) fn within(self, field: &'static str) -> Self {
        Self { field: if self.field.is_empty() { field } else { self.field }, ..self }
    }
}

/// The reason why a call failed. It displays as one line.
#[derive(Clone, Debug)]
pub struct Failure {
    pub(crate) status: Status,
    cause: Cause,
}

/// Errors that can occur during a frame are stored unformatted, so that failing allocates nothing.
#[derive(Clone, Debug)]
enum Cause {
    BadArgument(BadArgument),
    Error(Error),
    Refusal(Refusal),
    Net(NetError),
    Text(String),
}

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

impl Failure {
    pub(crate) const fn new(status: Status, field: &'static str, problem: &'static str) -> Self {
        Self { status, cause: Cause::BadArgument(BadArgument { field, problem }) }
    }

    pub(crate) const fn not_found(field: &'static str) -> Self {
        Self::new(Status::NotFound, field, "refers to nothing that exists")
    }

    pub(crate) fn with_message(status: Status, what: impl fmt::Display) -> Self {
        Self { status, cause: Cause::Text(what.to_string()) }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.cause {
            Cause::BadArgument(BadArgument { field: "", problem }) => {
                write!(formatter, "an argument {problem}")
            }
            Cause::BadArgument(BadArgument { field, problem }) => {
                write!(formatter, "{field} {problem}")
            }
            Cause::Error(error) => error.fmt(formatter),
            Cause::Refusal(refusal) => refusal.fmt(formatter),
            Cause::Net(error) => error.fmt(formatter),
            Cause::Text(text) => text.fmt(formatter),
        }
    }
}

impl std::error::Error for Failure {}

impl From<BadArgument> for Failure {
    fn from(error: BadArgument) -> Self {
        Self { status: Status::Invalid, cause: Cause::BadArgument(error) }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error.problem {
            Problem::Stale => Status::Stale,
            Problem::Full | Problem::TooMany { .. } => Status::Full,
            Problem::OutOfTurn => Status::OutOfTurn,
            Problem::Unsupported => Status::Unsupported,
            _ => Status::Invalid,
        };
        Self { status, cause: Cause::Error(error) }
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        let status = match refusal.fault {
            Fault::Field(error) => Self::from(error).status,
            Fault::Stale | Fault::Leaving => Status::Stale,
            Fault::Full { .. } => Status::Full,
            Fault::OutOfTurn => Status::OutOfTurn,
            _ => Status::Invalid,
        };
        Self { status, cause: Cause::Refusal(refusal) }
    }
}

impl From<NetError> for Failure {
    fn from(error: NetError) -> Self {
        let status = match error {
            NetError::World(error) => return error.into(),
            NetError::UnknownClient => Status::Stale,
            NetError::Flood | NetError::Full(_) => Status::Full,
            NetError::NotJoined => Status::OutOfTurn,
            _ => Status::Invalid,
        };
        Self { status, cause: Cause::Net(error) }
    }
}

impl From<FileError> for Failure {
    fn from(error: FileError) -> Self {
        match error {
            FileError::Refused(error) => error.into(),
            _ => Self::with_message(Status::File, error),
        }
    }
}

impl From<LoadError> for Failure {
    fn from(error: LoadError) -> Self {
        match error {
            LoadError::Refused(refusal) => refusal.into(),
            _ => Self::with_message(Status::File, error),
        }
    }
}

macro_rules! from_displayed {
    ($($error:ty: $status:ident),*) => {$(
        impl From<$error> for Failure {
            fn from(error: $error) -> Self {
                Self::with_message(Status::$status, error)
            }
        }
    )*};
}
from_displayed!(throng::city::BakeError: Invalid, throng::demand::DemandError: Invalid, throng_scene::SceneError: File);

impl From<throng_maps::MapError> for Failure {
    fn from(error: throng_maps::MapError) -> Self {
        let is_argument =
            matches!(error.fault, throng_maps::Fault::Spec(_) | throng_maps::Fault::Bake(_));
        Self::with_message(if is_argument { Status::Invalid } else { Status::File }, error)
    }
}

/// Null-terminated text, truncated to fit.
struct Message {
    bytes: [u8; MESSAGE_BYTES],
    len: usize,
}

impl Write for Message {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let fits = &text[..text.floor_char_boundary(MESSAGE_BYTES - 1 - self.len)];
        self.bytes[self.len..][..fits.len()].copy_from_slice(fits.as_bytes());
        self.len += fits.len();
        self.bytes[self.len] = 0;
        if fits.len() == text.len() { Ok(()) } else { Err(fmt::Error) }
    }
}

thread_local! {
    // No destructor, so a thread that outlives the library does not call into unloaded code.
    static MESSAGE: RefCell<Message> = const { RefCell::new(Message { bytes: [0; _], len: 0 }) };
}

pub(crate) fn last_message() -> *const c_char {
    MESSAGE.with(|message| message.borrow().bytes.as_ptr().cast())
}

/// Runs the body of a call, and turns its error or panic into a status.
#[inline]
pub(crate) fn guard(body: impl FnOnce() -> Outcome) -> c::Status {
    // WebAssembly cannot unwind, so a panic traps. The hook stores the message before the trap.
    #[cfg(target_arch = "wasm32")]
    {
        static HOOK: std::sync::Once = std::sync::Once::new();
        let hook = |panic: &std::panic::PanicHookInfo| {
            set_message(Status::Panic, format_args!("a bug in Throng: {panic}"));
        };
        HOOK.call_once(|| std::panic::set_hook(Box::new(hook)));
    }
    // A panic poisons the lock of the object that it unwinds through, so the object is never used
    // again.
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => ToC::of(&Status::Ok, &Space::native()),
        Ok(Err(failure)) => set_message(failure.status, format_args!("{failure}")),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
            set_message(Status::Panic, format_args!("a bug in Throng: {text}"))
        }
    }
}

#[cold]
fn set_message(status: Status, what: fmt::Arguments) -> c::Status {
    MESSAGE.with_borrow_mut(|message| {
        message.len = 0;
        // The only possible error is truncation.
        _ = message.write_fmt(what);
    });
    ToC::of(&status, &Space::native())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status_and_a_long_message_is_cut_between_characters() {
        let status = guard(|| panic!("{}", "é".repeat(2000)));
        assert_eq!(status.0, Status::Panic as u8);
        // SAFETY: the message is null-terminated, and no call is made while it is borrowed.
        let message = unsafe { std::ffi::CStr::from_ptr(last_message()) }.to_str().unwrap();
        assert!(message.starts_with("a bug in Throng: éé") && message.len() == 1023, "{message}");
    }
}
