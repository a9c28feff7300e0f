//! The basic twins: numbers, points, strings and lists.

use std::ffi::{CStr, c_char, c_void};

use super::{BadArgument, Space, ToC, ToRust, Twin, zeroed};
use crate::boundary::{names, params};

enums! {
    #[of(crate::boundary::failure::Status)]
    enum Status { Ok, NotFound, Invalid, Stale, Full, OutOfTurn, Busy, File, Unsupported, Panic }
    #[of(throng::Kind)] enum Kind { Person, Vehicle }
}

flags! {
    #[of(throng::KindSet)] struct KindSet(u8);
}

/// The status of a lookup, for which `NotFound` is a normal result.
pub type Found = Status;

/// Calls a closure. This lets the compiler infer the type of the closure's parameter.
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
            fn native(&self, _: &Space) -> Result<$type, BadArgument> {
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

/// C's `bool`. Any non-zero byte is true.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Bool(pub(crate) u8);

/// A position, in the host's axes and units.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Point {
    /// Along the host's x axis.
    pub x: f64,
    /// Along the host's y axis.
    pub y: f64,
    /// Along the host's z axis.
    pub z: f64,
}

/// A velocity, a direction or a low-precision position, in the host's axes and units.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Vector {
    /// Along the host's x axis.
    pub x: f32,
    /// Along the host's y axis.
    pub y: f32,
    /// Along the host's z axis.
    pub z: f32,
}

/// A vector that is rotated into the host's axes, but not scaled to its units.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Direction(Vector);

/// The host's yaw, in radians.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Heading(f32);

/// A position along the host's up axis.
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
            fn native(&self, space: &Space) -> Result<$native, BadArgument> {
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

/// A pointer that always occupies 8 bytes, so that structs have the same layout in WebAssembly.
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
// SAFETY: all zeros is a null pointer.
unsafe impl<T> Twin for Pointer<T> {}
// SAFETY: it is only an address. Code that dereferences it is responsible for thread safety.
unsafe impl<T> Send for Pointer<T> {}
// SAFETY: as for `Send`.
unsafe impl<T> Sync for Pointer<T> {}

/// A contiguous array of items.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct List<T> {
    pub(crate) items: Pointer<T>,
    pub(crate) count: u64,
}

// SAFETY: all zeros is an empty list.
unsafe impl<T: Copy> Twin for List<T> {}

impl<T> List<T> {
    /// Points to items without copying them. The caller keeps them alive while the list is used.
    pub fn lend(items: &[T]) -> Self {
        Self { items: Pointer(items.as_ptr().cast_mut()), count: items.len() as u64 }
    }

    pub(crate) fn get(&self) -> Result<&[T], BadArgument> {
        // SAFETY: the host guarantees `count` readable items for the duration of its call.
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
    fn native(&self, space: &Space) -> Result<Vec<N>, BadArgument> {
        self.get()?.iter().map(|item| item.native(space)).collect()
    }
}

/// A null-terminated UTF-8 string in a field. Null means empty.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(Pointer<c_char>);

/// A null-terminated UTF-8 string as an argument. It must not be null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Name(*const c_char);

// SAFETY: all zeros is null, which means empty.
unsafe impl Twin for Text {}

impl Text {
    pub(crate) fn get(&self) -> Result<&str, BadArgument> {
        if self.0.0.is_null() {
            return Ok("");
        }
        // SAFETY: the host guarantees a null-terminated string for the duration of its call.
        unsafe { CStr::from_ptr(self.0.0) }.to_str().map_err(|_| BadArgument::new("is not UTF-8"))
    }
}

impl Name {
    pub(crate) fn get(self, name: &'static str) -> Result<String, BadArgument> {
        let text = Text(Pointer(self.0.cast_mut()));
        let text = if self.0.is_null() { Err(BadArgument::new("is null")) } else { text.get() };
        text.map(str::to_owned).map_err(|error| error.within(name))
    }
}

impl ToC<String> for Text {
    fn of(native: &String, space: &Space) -> Self {
        Self(Pointer(space.keep(native.bytes().chain([0]).collect()).cast_mut().cast()))
    }
}

impl ToC<&'static str> for Text {
    fn of(native: &&'static str, _: &Space) -> Self {
        Self(Pointer(names::intern(native).as_ptr().cast_mut().cast()))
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
    fn native(&self, _: &Space) -> Result<String, BadArgument> {
        self.get().map(str::to_owned)
    }
}

impl ToRust<Option<String>> for Text {
    fn native(&self, _: &Space) -> Result<Option<String>, BadArgument> {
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
    fn native(&self, space: &Space) -> Result<[R; N], BadArgument> {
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
    fn native(&self, space: &Space) -> Result<throng::PerKind<N>, BadArgument> {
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
    fn native(&self, space: &Space) -> Result<Option<N>, BadArgument> {
        (self.is_set.0 != 0).then(|| self.value.native(space)).transpose()
    }
}
