//! The pointer parameters of calls. Each type states what the host guarantees about the pointer, and
//! the generator reads these types too. Only a foreign caller can construct one, so it is safe to use
//! after the null and alignment checks.

use std::ffi::c_void;
use std::slice;

use super::failure::{BadArgument, Failure, Outcome, Status};
use crate::mirror::{Space, ToC, ToRust, Versioned};

/// The maximum size of a list. It catches counts that are uninitialised.
const MAX_LIST_BYTES: u64 = 1 << 32;

fn check<T>(pointer: *const T) -> Result<(), BadArgument> {
    match pointer {
        _ if pointer.is_null() => Err(BadArgument::new("is null")),
        _ if !pointer.is_aligned() => Err(BadArgument::new("is not aligned for its type")),
        _ => Ok(()),
    }
}

/// Checks a list's pointer and size, and returns its length. An empty list may be null.
pub(crate) fn check_list<T>(start: *const T, count: u64) -> Result<usize, BadArgument> {
    match count.saturating_mul(size_of::<T>() as u64) {
        0 => Ok(0),
        bytes if bytes > MAX_LIST_BYTES.min(isize::MAX as u64) => {
            Err(BadArgument::new("is longer than 4 GiB"))
        }
        _ => check(start).map(|()| count as usize),
    }
}

/// # Safety
/// Unless it is null, `start` points to `count` values that are not written while they are borrowed.
pub(crate) unsafe fn list<'a, T>(start: *const T, count: u64) -> Result<&'a [T], BadArgument> {
    let len = check_list(start, count)?;
    // SAFETY: the pointer and length were checked, and the caller guarantees the rest.
    Ok(if len == 0 { &[] } else { unsafe { slice::from_raw_parts(start, len) } })
}

/// A pointer to an input value.
#[repr(transparent)]
pub struct In<T>(*const T);

impl<T> In<T> {
    pub(crate) fn get(&self, name: &'static str) -> Result<&T, BadArgument> {
        check(self.0).map_err(|error| error.within(name))?;
        // SAFETY: the host guarantees that it points to a value.
        Ok(unsafe { &*self.0 })
    }

    pub(crate) fn native<N>(&self, name: &'static str, space: &Space) -> Result<N, BadArgument>
    where
        T: ToRust<N>,
    {
        self.get(name)?.native(space).map_err(|error| error.within(name))
    }
}

/// A pointer to an output value.
#[repr(transparent)]
pub struct Out<T>(*mut T);

/// An output pointer that has been checked. Calls check it before they change anything.
pub(crate) struct Place<T>(*mut T);

impl<T> Out<T> {
    pub(crate) fn open(self, name: &'static str) -> Result<Place<T>, BadArgument> {
        check(self.0).map(|()| Place(self.0)).map_err(|error| error.within(name))
    }

    /// Checks and writes in one go, for a call that changes nothing.
    pub(crate) fn give<N>(self, name: &'static str, native: &N, space: &Space) -> Outcome
    where
        T: ToC<N>,
    {
        self.open(name)?.put(T::of(native, space))
    }
}

impl<T> Place<T> {
    pub fn put(self, value: T) -> Outcome {
        // SAFETY: the pointer was checked, and the host guarantees that it is writable.
        unsafe { self.0.write(value) };
        Ok(())
    }
}

/// A pointer to an input struct whose first field is its size.
#[repr(transparent)]
pub struct SizedIn<T>(*const T);

/// Reads a struct's size field, and accepts the size of this version or of a possible earlier one.
fn size_of_given<T: Versioned>(start: *const T, name: &'static str) -> Outcome<usize> {
    check(start).map_err(|error| error.within(name))?;
    // SAFETY: the host guarantees that the size field is readable.
    match unsafe { start.cast::<u32>().read() } as usize {
        size if size == size_of::<T>() || T::STARTS.contains(&size) => Ok(size),
        size if size > size_of::<T>() => Err(Failure::new(
            Status::Unsupported,
            name,
            "has an unknown size: either the size is not set, or the header is newer than the library",
        )),
        _ => Err(BadArgument::new("has a size that is not set; initialise it with its defaults")
            .within(name)
            .into()),
    }
}

impl<T: Versioned> SizedIn<T> {
    /// Copies the struct. Fields that an older, shorter struct lacks take their defaults.
    pub(crate) fn get(&self, name: &'static str) -> Outcome<T> {
        let (size, mut whole) = (size_of_given(self.0, name)?, T::defaults());
        // SAFETY: the host guarantees `size` readable bytes, and `size` is on a field boundary.
        unsafe { (&raw mut whole).cast::<u8>().copy_from(self.0.cast(), size) };
        Ok(whole)
    }

    pub(crate) fn native<N>(&self, name: &'static str, space: &Space) -> Outcome<N>
    where
        T: ToRust<N>,
    {
        Ok(self.get(name)?.native(space).map_err(|error| error.within(name))?)
    }
}

/// A pointer to an output struct, which is written only up to the size in its first field.
#[repr(transparent)]
pub struct SizedOut<T>(*mut T);

impl<T: Versioned> SizedOut<T> {
    pub(crate) fn put(self, name: &'static str, value: T) -> Outcome {
        let (size, skipped) = (size_of_given(self.0, name)?, size_of::<u32>());
        // SAFETY: the host guarantees `size` writable bytes, and the value is at least that large.
        unsafe {
            let from = (&raw const value).cast::<u8>().add(skipped);
            self.0.cast::<u8>().add(skipped).copy_from(from, size - skipped);
        }
        Ok(())
    }
}

/// A pointer to an input array, whose count is the next argument.
#[repr(transparent)]
pub struct Items<T>(*const T);

impl<T> Items<T> {
    pub(crate) fn get(&self, name: &'static str, count: usize) -> Result<&[T], BadArgument> {
        // SAFETY: the host guarantees `count` readable items.
        unsafe { list(self.0, count as u64) }.map_err(|error| error.within(name))
    }

    pub(crate) fn native<N>(
        &self,
        name: &'static str,
        count: usize,
        space: &Space,
    ) -> Result<Vec<N>, BadArgument>
    where
        T: ToRust<N>,
    {
        self.get(name, count)?
            .iter()
            .map(|it| it.native(space).map_err(|error| error.within(name)))
            .collect()
    }
}

/// A pointer to an output array. The next two arguments are its capacity and a pointer to the count.
#[repr(transparent)]
pub struct Room<T>(*mut T);

impl<T> Room<T> {
    /// Writes as many items as fit, and sets the count to the total number.
    pub(crate) fn fill<N>(
        self,
        (capacity, count): (usize, Out<u64>),
        items: impl IntoIterator<Item = N>,
        space: &Space,
    ) -> Outcome
    where
        T: ToC<N>,
    {
        let capacity = check_list(self.0, capacity as u64).map_err(|error| error.within("room"))?;
        let (count, mut found) = (count.open("count")?, 0);
        for item in items {
            if found < capacity {
                // SAFETY: the host guarantees `capacity` writable items.
                unsafe { self.0.add(found).write(T::of(&item, space)) };
            }
            found += 1;
        }
        count.put(found as u64)
    }
}

/// The host's user pointer, which is passed back to its callbacks.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct User(pub(crate) *mut c_void);

// SAFETY: the library never dereferences it, and the host knows which threads call its callbacks.
unsafe impl Send for User {}
// SAFETY: as for `Send`.
unsafe impl Sync for User {}
