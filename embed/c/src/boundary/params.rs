//! The pointers that a call takes. Each type says what the host promised of it, which the generator
//! reads too. Only a foreign caller can make one, so using one is safe once it is checked for null.

use std::ffi::c_void;
use std::slice;

use super::failure::{Failure, Outcome, Status, Wrong};
use crate::mirror::{Space, ToC, ToRust, Versioned};

/// No list is longer. It keeps a count that is garbage from being believed.
const MAX_LIST_BYTES: u64 = 1 << 32;

fn check<T>(pointer: *const T) -> Result<(), Wrong> {
    match pointer {
        _ if pointer.is_null() => Err(Wrong::new("is null")),
        _ if !pointer.is_aligned() => Err(Wrong::new("is not aligned for its type")),
        _ => Ok(()),
    }
}

/// Gives a list's length, if it could be one. An empty list may be null.
pub(crate) fn check_list<T>(start: *const T, count: u64) -> Result<usize, Wrong> {
    match count.saturating_mul(size_of::<T>() as u64) {
        0 => Ok(0),
        bytes if bytes > MAX_LIST_BYTES.min(isize::MAX as u64) => {
            Err(Wrong::new("is longer than 4 GiB"))
        }
        _ => check(start).map(|()| count as usize),
    }
}

/// # Safety
/// Unless it is null, `start` points to `count` values that nobody writes while they are borrowed.
pub(crate) unsafe fn list<'a, T>(start: *const T, count: u64) -> Result<&'a [T], Wrong> {
    let len = check_list(start, count)?;
    // SAFETY: it was checked, and the rest is the caller's promise.
    Ok(if len == 0 { &[] } else { unsafe { slice::from_raw_parts(start, len) } })
}

/// A value to read.
#[repr(transparent)]
pub struct In<T>(*const T);

impl<T> In<T> {
    pub(crate) fn get(&self, name: &'static str) -> Result<&T, Wrong> {
        check(self.0).map_err(|wrong| wrong.within(name))?;
        // SAFETY: the host promised a value.
        Ok(unsafe { &*self.0 })
    }

    pub(crate) fn native<N>(&self, name: &'static str, space: &Space) -> Result<N, Wrong>
    where
        T: ToRust<N>,
    {
        self.get(name)?.native(space).map_err(|wrong| wrong.within(name))
    }
}

/// A place for a result.
#[repr(transparent)]
pub struct Out<T>(*mut T);

/// The same, checked before anything is changed.
pub(crate) struct Place<T>(*mut T);

impl<T> Out<T> {
    pub(crate) fn open(self, name: &'static str) -> Result<Place<T>, Wrong> {
        check(self.0).map(|()| Place(self.0)).map_err(|wrong| wrong.within(name))
    }

    /// For a call that changes nothing.
    pub(crate) fn give<N>(self, name: &'static str, native: &N, space: &Space) -> Outcome
    where
        T: ToC<N>,
    {
        self.open(name)?.put(T::of(native, space))
    }
}

impl<T> Place<T> {
    pub fn put(self, value: T) -> Outcome {
        // SAFETY: it was checked, and the host promised room.
        unsafe { self.0.write(value) };
        Ok(())
    }
}

/// A struct to read, that begins with its size.
#[repr(transparent)]
pub struct SizedIn<T>(*const T);

/// The size that a struct begins with, if it is that of this version or could be an earlier one's.
fn size_of_given<T: Versioned>(start: *const T, name: &'static str) -> Outcome<usize> {
    check(start).map_err(|wrong| wrong.within(name))?;
    // SAFETY: the host promised at least the size.
    match unsafe { start.cast::<u32>().read() } as usize {
        size if size == size_of::<T>() || T::STARTS.contains(&size) => Ok(size),
        size if size > size_of::<T>() => Err(Failure::new(
            Status::Unsupported,
            name,
            "has a size that this library does not know: it is not set, or its header is newer",
        )),
        _ => Err(Wrong::new("has a size that is not set; start from its defaults")
            .within(name)
            .into()),
    }
}

impl<T: Versioned> SizedIn<T> {
    /// The fields that a shorter struct lacks have their defaults.
    pub(crate) fn get(&self, name: &'static str) -> Outcome<T> {
        let (size, mut whole) = (size_of_given(self.0, name)?, T::defaults());
        // SAFETY: the host promised so many bytes, which end between two fields.
        unsafe { (&raw mut whole).cast::<u8>().copy_from(self.0.cast(), size) };
        Ok(whole)
    }

    pub(crate) fn native<N>(&self, name: &'static str, space: &Space) -> Outcome<N>
    where
        T: ToRust<N>,
    {
        Ok(self.get(name)?.native(space).map_err(|wrong| wrong.within(name))?)
    }
}

/// A struct to fill, as far as the size that it begins with.
#[repr(transparent)]
pub struct SizedOut<T>(*mut T);

impl<T: Versioned> SizedOut<T> {
    pub(crate) fn put(self, name: &'static str, value: T) -> Outcome {
        let (size, skipped) = (size_of_given(self.0, name)?, size_of::<u32>());
        // SAFETY: the host promised so many bytes, and the value has as many.
        unsafe {
            let from = (&raw const value).cast::<u8>().add(skipped);
            self.0.cast::<u8>().add(skipped).copy_from(from, size - skipped);
        }
        Ok(())
    }
}

/// Values to read, whose count is the next argument.
#[repr(transparent)]
pub struct Items<T>(*const T);

impl<T> Items<T> {
    pub(crate) fn get(&self, name: &'static str, count: usize) -> Result<&[T], Wrong> {
        // SAFETY: the host promised so many.
        unsafe { list(self.0, count as u64) }.map_err(|wrong| wrong.within(name))
    }

    pub(crate) fn native<N>(
        &self,
        name: &'static str,
        count: usize,
        space: &Space,
    ) -> Result<Vec<N>, Wrong>
    where
        T: ToRust<N>,
    {
        self.get(name, count)?
            .iter()
            .map(|it| it.native(space).map_err(|wrong| wrong.within(name)))
            .collect()
    }
}

/// Room for results. The next two arguments are its capacity, and a place for how many there are.
#[repr(transparent)]
pub struct Room<T>(*mut T);

impl<T> Room<T> {
    /// Writes as many as fit, and counts them all.
    pub(crate) fn fill<N>(
        self,
        (capacity, count): (usize, Out<u64>),
        items: impl IntoIterator<Item = N>,
        space: &Space,
    ) -> Outcome
    where
        T: ToC<N>,
    {
        let capacity = check_list(self.0, capacity as u64).map_err(|wrong| wrong.within("room"))?;
        let (count, mut found) = (count.open("count")?, 0);
        for item in items {
            if found < capacity {
                // SAFETY: the host promised room for so many.
                unsafe { self.0.add(found).write(T::of(&item, space)) };
            }
            found += 1;
        }
        count.put(found as u64)
    }
}

/// The host's own pointer, which its callbacks are given back.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct User(pub(crate) *mut c_void);

// SAFETY: it is only passed on, and the host knows on which threads its callbacks are called.
unsafe impl Send for User {}
// SAFETY: likewise.
unsafe impl Sync for User {}
