//! The twins that others are made of: numbers, points, texts and lists.

use std::ffi::{CStr, c_char, c_void};

use super::{Space, ToC, ToRust, Twin, Wrong, zeroed};
use crate::boundary::{names, params};

enums! {
    #[of(crate::boundary::failure::Status)]
    enum Status { Ok, NotFound, Invalid, Stale, Full, OutOfTurn, Busy, File, Unsupported, Panic }
    #[of(throng::Kind)] enum Kind { Person, Vehicle }
}

flags! {
    #[of(throng::KindSet)] struct KindSet(u8);
}

/// The status of a call for which `NotFound` is an ordinary answer.
pub type Found = Status;

/// Gives a closure its parameter's type.
pub(super) fn apply<'a, N, R>(native: &'a N, get: impl FnOnce(&'a N) -> R) -> R {
    get(native)
}

macro_rules! numbers {
    ($($type:ty),*) => {$(
        // SAFETY: it is a number.
        unsafe impl Twin for $type {}

        impl ToC<$type> for $type {
            #[inline]
            fn of(native: &$type, _: &Space) -> Self {
                *native
            }
        }

        impl ToRust<$type> for $type {
            #[inline]
            fn native(&self, _: &Space) -> Result<$type, Wrong> {
                Ok(*self)
            }
        }

        impl ToC<&[$type]> for List<$type> {
            #[inline]
            fn of(native: &&[$type], _: &Space) -> Self {
                Self::lend(native)
            }
        }
    )*};
}
numbers!(u8, u16, u32, u64, f32, f64);

impl ToC<usize> for u64 {
    fn of(native: &usize, _: &Space) -> Self {
        *native as u64
    }
}

/// C's `bool`. Any byte but zero is true.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Bool(pub(crate) u8);

/// A place, in the host's axes and units.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Point {
    /// Along the host's x axis.
    pub x: f64,
    /// Along its y axis.
    pub y: f64,
    /// Along its z axis.
    pub z: f64,
}

/// A velocity, a direction or a rough place, in the host's axes and units.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Vector {
    /// Along the host's x axis.
    pub x: f32,
    /// Along its y axis.
    pub y: f32,
    /// Along its z axis.
    pub z: f32,
}

/// A vector whose length has no unit.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Direction(Vector);

/// The host's yaw, in radians.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Heading(f32);

/// A place along the host's up axis.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Height(f64);

macro_rules! converted {
    ($($twin:ident: $native:ty, $to_host:expr, $from_host:expr, |$it:ident| $wrap:expr, $unwrap:expr;)*) => {$(
        // SAFETY: it holds only numbers.
        unsafe impl Twin for $twin {}

        impl ToC<$native> for $twin {
            #[inline]
            fn of(&native: &$native, space: &Space) -> Self {
                let $it: $native = space.axes.as_ref().map_or(native, |axes| $to_host(axes, native));
                $wrap
            }
        }

        impl ToRust<$native> for $twin {
            #[inline]
            fn native(&self, space: &Space) -> Result<$native, Wrong> {
                let $it = self;
                Ok(space.axes.as_ref().map_or($unwrap, |axes| $from_host(axes, $unwrap)))
            }
        }
    )*};
}

converted! {
    Bool: bool, |_, same| same, |_, same| same, |it| Self(it.into()), it.0 != 0;
    Point: [f64; 3], throng::Axes::point_to_host, throng::Axes::point_from_host,
        |it| Self { x: it[0], y: it[1], z: it[2] }, [it.x, it.y, it.z];
    Vector: [f32; 3], throng::Axes::vector_to_host, throng::Axes::vector_from_host,
        |it| Self { x: it[0], y: it[1], z: it[2] }, [it.x, it.y, it.z];
    Direction: [f32; 3], throng::Axes::direction_to_host, throng::Axes::direction_from_host,
        |it| Self(Vector { x: it[0], y: it[1], z: it[2] }), [it.0.x, it.0.y, it.0.z];
    Heading: f32, throng::Axes::heading_to_host, throng::Axes::heading_from_host, |it| Self(it), it.0;
    Height: f64, |axes: &throng::Axes, z| axes.point_to_host([0.0, 0.0, z]).iter().sum(),
        |axes: &throng::Axes, up| axes.point_from_host([up; 3])[2], |it| Self(it), it.0;
}

/// A pointer that takes a whole word, so that every struct is laid out alike in WebAssembly.
#[repr(C, align(8))]
pub struct Pointer<T>(pub(crate) *mut T);

/// A pointer to a value of the host's own type.
pub type Untyped = Pointer<c_void>;

impl<T> Clone for Pointer<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Pointer<T> {}
// SAFETY: null is a pointer.
unsafe impl<T> Twin for Pointer<T> {}
// SAFETY: it is only an address. Whoever follows it answers for that.
unsafe impl<T> Send for Pointer<T> {}
// SAFETY: likewise.
unsafe impl<T> Sync for Pointer<T> {}

/// Items that lie one after another.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct List<T> {
    pub(crate) items: Pointer<T>,
    pub(crate) count: u64,
}

// SAFETY: zeros are an empty list.
unsafe impl<T: Copy> Twin for List<T> {}

impl<T> List<T> {
    /// Points to items, which the caller keeps alive for as long as it is used.
    pub fn lend(items: &[T]) -> Self {
        Self { items: Pointer(items.as_ptr().cast_mut()), count: items.len() as u64 }
    }

    pub(crate) fn get(&self) -> Result<&[T], Wrong> {
        // SAFETY: the host promised so many, for the length of its call.
        unsafe { params::list(self.items.0, self.count) }
    }
}

impl<N, T: ToC<N> + Send + Sync + 'static> ToC<Vec<N>> for List<T> {
    fn of(native: &Vec<N>, space: &Space) -> Self {
        let start = space.keep(native.iter().map(|item| T::of(item, space)).collect());
        Self { items: Pointer(start.cast_mut()), count: native.len() as u64 }
    }
}

impl<N, T: ToRust<N>> ToRust<Vec<N>> for List<T> {
    fn native(&self, space: &Space) -> Result<Vec<N>, Wrong> {
        self.get()?.iter().map(|item| item.native(space)).collect()
    }
}

/// UTF-8 with a zero after it, as a field. Null is empty.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(Pointer<c_char>);

/// The same, as an argument.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Name(*const c_char);

// SAFETY: null is empty.
unsafe impl Twin for Text {}

impl Text {
    pub(crate) fn get(&self) -> Result<&str, Wrong> {
        if self.0.0.is_null() {
            return Ok("");
        }
        // SAFETY: the host promised a zero at its end, for the length of its call.
        unsafe { CStr::from_ptr(self.0.0) }.to_str().map_err(|_| Wrong::new("is not UTF-8"))
    }
}

impl Name {
    pub(crate) fn get(self, name: &'static str) -> Result<String, Wrong> {
        let text = Text(Pointer(self.0.cast_mut()));
        let text = if self.0.is_null() { Err(Wrong::new("is null")) } else { text.get() };
        text.map(str::to_owned).map_err(|wrong| wrong.within(name))
    }
}

impl ToC<String> for Text {
    fn of(native: &String, space: &Space) -> Self {
        Self(Pointer(space.keep(native.bytes().chain([0]).collect()).cast_mut().cast()))
    }
}

impl ToC<&'static str> for Text {
    fn of(native: &&'static str, _: &Space) -> Self {
        Self(Pointer(names::lasting(native).as_ptr().cast_mut().cast()))
    }
}

impl<N> ToC<Option<N>> for Text
where
    Self: ToC<N>,
{
    fn of(native: &Option<N>, space: &Space) -> Self {
        native.as_ref().map_or_else(zeroed, |text| <Self as ToC<N>>::of(text, space))
    }
}

impl ToRust<String> for Text {
    fn native(&self, _: &Space) -> Result<String, Wrong> {
        self.get().map(str::to_owned)
    }
}

impl ToRust<Option<String>> for Text {
    fn native(&self, _: &Space) -> Result<Option<String>, Wrong> {
        Ok(Some(self.get()?.to_owned()).filter(|_| !self.0.0.is_null()))
    }
}

// SAFETY: each item is a twin.
unsafe impl<T: Twin, const N: usize> Twin for [T; N] {}

impl<R, T: ToC<R>, const N: usize> ToC<[R; N]> for [T; N] {
    #[inline]
    fn of(native: &[R; N], space: &Space) -> Self {
        native.each_ref().map(|item| T::of(item, space))
    }
}

impl<R: Copy + Default, T: ToRust<R>, const N: usize> ToRust<[R; N]> for [T; N] {
    #[inline]
    fn native(&self, space: &Space) -> Result<[R; N], Wrong> {
        let mut native = [R::default(); N];
        for (native, item) in native.iter_mut().zip(self) {
            *native = item.native(space)?;
        }
        Ok(native)
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct PerKind<T> {
    pub people: T,
    pub vehicles: T,
}

// SAFETY: each field is a twin.
unsafe impl<T: Twin> Twin for PerKind<T> {}

impl<N, T: ToC<N>> ToC<throng::PerKind<N>> for PerKind<T> {
    #[inline]
    fn of(native: &throng::PerKind<N>, space: &Space) -> Self {
        Self { people: T::of(&native.people, space), vehicles: T::of(&native.vehicles, space) }
    }
}

impl<N, T: ToRust<N>> ToRust<throng::PerKind<N>> for PerKind<T> {
    #[inline]
    fn native(&self, space: &Space) -> Result<throng::PerKind<N>, Wrong> {
        Ok(throng::PerKind::new(self.people.native(space)?, self.vehicles.native(space)?))
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Optional<T> {
    pub is_set: Bool,
    pub value: T,
}

// SAFETY: each field is a twin.
unsafe impl<T: Twin> Twin for Optional<T> {}

impl<N, T: ToC<N> + Twin> ToC<Option<N>> for Optional<T> {
    #[inline]
    fn of(native: &Option<N>, space: &Space) -> Self {
        native.as_ref().map_or_else(zeroed, |it| Self { is_set: Bool(1), value: T::of(it, space) })
    }
}

impl<N, T: ToRust<N>> ToRust<Option<N>> for Optional<T> {
    #[inline]
    fn native(&self, space: &Space) -> Result<Option<N>, Wrong> {
        (self.is_set.0 != 0).then(|| self.value.native(space)).transpose()
    }
}
