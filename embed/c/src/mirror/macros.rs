//! Macros that declare twins and their conversions. Their input is valid Rust syntax, so that the
//! generator can parse it. A twin or member without a doc comment uses that of the Rust item.

/// `#[of(RustType)] enum Name { Variant, .. }`: one byte, with variants numbered from zero.
macro_rules! enums {
    ($($(#[doc = $doc:literal])* #[of($native:path)] enum $name:ident { $($variant:ident),* $(,)? })*) => {$(
        #[derive(Clone, Copy, Debug)]
        #[repr(transparent)]
        pub struct $name(pub(crate) u8);

        const _: () = {
            use $native as Native;
            const ALL: &[Native] = &[$(Native::$variant),*];

            // SAFETY: it is a number.
            unsafe impl Twin for $name {}

            impl ToC<Native> for $name {
                #[inline]
                fn of(native: &Native, _: &Space) -> Self {
                    Self(ALL.iter().position(|it| it == native).map_or(u8::MAX, |index| index as u8))
                }
            }

            impl ToRust<Native> for $name {
                #[inline]
                fn native(&self, _: &Space) -> Result<Native, BadArgument> {
                    let problem = concat!("is not a value of Throng", stringify!($name));
                    ALL.get(usize::from(self.0)).copied().ok_or(BadArgument::new(problem))
                }
            }
        };
    )*};
}

/// `#[of(RustType)] struct Name(bits);`. Unknown bits are passed on, for the kernel to validate.
macro_rules! flags {
    ($(#[of($native:ty)] struct $name:ident($bits:ty);)*) => {$(
        ids! { struct $name($bits); }
        numbered! { $name: $native, |it| it.bits(), |bits| Some(<$native>::from_bits_retain(bits)); }
    )*};
}

/// `struct Name(bits);`: a newtype for an integer.
macro_rules! ids {
    ($($(#[doc = $doc:literal])* $(#[object])? struct $name:ident($bits:ty);)*) => {$(
        #[derive(Clone, Copy, Debug)]
        #[repr(transparent)]
        #[allow(missing_docs, reason = "the C headers have the docs")]
        pub struct $name(pub $bits);

        // SAFETY: it is a number.
        unsafe impl Twin for $name {}
    )*};
}

/// Implements the conversions of such a newtype. `None` becomes zero.
macro_rules! numbered {
    ($($name:ident: $native:ty, |$it:ident| $to_bits:expr, |$bits:ident| $from_bits:expr;)*) => {$(
        impl ToC<$native> for $name {
            #[inline]
            fn of(&$it: &$native, _: &Space) -> Self {
                Self($to_bits)
            }
        }

        impl ToC<Option<$native>> for $name {
            #[inline]
            fn of(native: &Option<$native>, space: &Space) -> Self {
                native.map_or(Self(0), |it| Self::of(&it, space))
            }
        }

        impl ToRust<$native> for $name {
            #[inline]
            fn native(&self, _: &Space) -> Result<$native, BadArgument> {
                let $bits = self.0;
                $from_bits.ok_or(BadArgument::new(concat!("is not a Throng", stringify!($name))))
            }
        }
    )*};
}

/// `#[of(RustType)] struct Name { field: Twin, .. }`, with these optional attributes in this order:
///
/// - `#[input(blank, function)]` if a host passes it: its default value, and the call that writes that;
/// - `#[first(size)]` if its first field is its size;
/// - `#[spare(bytes)]` to reserve bytes at its end for future fields.
///
/// A field that the Rust type exposes through a method has `#[get(closure)]`.
macro_rules! records {
    ($(
        $(#[doc = $doc:literal])*
        #[of($native:ty)]
        $(#[input($blank:expr, $defaults:ident)])?
        $(#[first($size:ident)])?
        $(#[spare($spare:literal)])?
        struct $name:ident $fields:tt
    )*) => {$(
        records!(@output $name $native, [$($size)?] [$($spare)?] $fields);
        records!(@maybe_input $name $native, [$($blank, $defaults)?] [$($size)?] $fields);
        $(records!(@versioned $name $size $fields);)?
    )*};
    (@output $name:ident $native:ty, [$($size:ident)?] [$($spare:literal)?] {
        $($(#[doc = $doc:literal])* $(#[get($get:expr)])? $field:ident: $type:ty),* $(,)?
    }) => {
        #[derive(Clone, Copy)]
        #[repr(C)]
        #[allow(missing_docs, reason = "the C headers have the docs")]
        pub struct $name {
            $(pub $size: u32,)?
            $(pub $field: $type,)*
            $(pub spare: [u8; $spare],)?
        }

        // SAFETY: each of its fields is a twin.
        unsafe impl Twin for $name where $($type: Twin),* {}

        impl ToC<$native> for $name {
            #[inline]
            fn of(native: &$native, space: &Space) -> Self {
                Self {
                    $($size: size_of::<Self>() as u32,)?
                    $($field: ToC::of(records!(@get native $native, $field $($get)?), space),)*
                    $(spare: [0; $spare],)?
                }
            }
        }
    };
    (@get $value:ident $native:ty, $field:ident) => { &$value.$field };
    (@get $value:ident $native:ty, $field:ident $get:expr) => { &$crate::mirror::basics::apply($value, $get) };
    (@maybe_input $name:ident $native:ty, [] [] $fields:tt) => {};
    (@maybe_input $name:ident $native:ty, [$blank:expr, $defaults:ident] [$($size:ident)?] {
        $($(#[doc = $doc:literal])* $field:ident: $type:ty),* $(,)?
    }) => {
        impl ToRust<$native> for $name {
            #[inline]
            #[allow(clippy::field_reassign_with_default, reason = "the Rust type may have more fields")]
            fn native(&self, space: &Space) -> Result<$native, BadArgument> {
                let mut native: $native = $blank;
                $(native.$field = self.$field.native(space).map_err(|error| {
                    error.within(concat!("Throng", stringify!($name), ".", stringify!($field)))
                })?;)*
                Ok(native)
            }
        }

        defaults!($name, $defaults $(, $size)?; |space| ToC::<$native>::of(&$blank, space));
    };
    (@versioned $name:ident $size:ident { $($(#[doc = $doc:literal])* $field:ident: $type:ty),* $(,)? }) => {
        impl $crate::mirror::Versioned for $name {
            const STARTS: &[usize] = &[$(std::mem::offset_of!(Self, $field)),*];

            fn defaults() -> Self {
                Self::default()
            }
        }
    };
}

/// Implements `Default`, and exports it as a call. Data that the defaults point to is allocated once.
macro_rules! defaults {
    (@export $name:ident, $function:ident) => {
        #[unsafe(no_mangle)]
        extern "C" fn $function(out: $crate::boundary::params::Out<$name>) -> Status {
            $crate::boundary::failure::guard(|| out.open("defaults")?.put($name::default()))
        }
    };
    (@export $name:ident, $function:ident, $size:ident) => {
        #[unsafe(no_mangle)]
        extern "C" fn $function(out: $crate::boundary::params::SizedOut<$name>) -> Status {
            $crate::boundary::failure::guard(|| out.put("defaults", $name::default()))
        }
    };
    ($name:ident, $function:ident $(, $size:ident)?; |$space:ident| $value:expr) => {
        impl Default for $name {
            fn default() -> Self {
                static MADE: std::sync::OnceLock<($name, $crate::mirror::Storage)> = std::sync::OnceLock::new();
                let make = || {
                    let space = Space::native();
                    let $space = &space;
                    ($value, space.into_storage())
                };
                MADE.get_or_init(make).0
            }
        }

        defaults!(@export $name, $function $(, $size)?);
    };
}

/// `#[of(RustType)] #[words(n)] enum Name { Variant { field: Twin, .. }, .. }`: a tag numbered from
/// one, followed by `n` 8-byte words for the fields. `#[input(module)]` or `#[output(module)]` names
/// the module of its variants. A field of a tuple variant has `#[is(index)]`.
macro_rules! unions {
    ($(
        $(#[doc = $doc:literal])*
        #[of($native:path)] #[words($words:literal)] #[$way:ident($module:ident)]
        enum $name:ident $variants:tt
    )*) => {$(
        #[derive(Clone, Copy)]
        #[repr(C)]
        #[allow(missing_docs, reason = "the C headers have the docs")]
        pub struct $name {
            pub tag: u32,
            pub(crate) fields: [std::mem::MaybeUninit<u64>; $words],
        }

        // SAFETY: its fields are `MaybeUninit`, so any bytes are valid.
        unsafe impl Twin for $name {}

        unions!(@module $module $name $native, $way $variants $variants);
    )*};
    (@module $module:ident $name:ident $native:path, $way:ident $variants:tt {
        $($variant:ident { $($(#[doc = $doc:literal])* $(#[is($index:tt)])? $field:ident: $type:ty),* }),* $(,)?
    }) => {
        pub(crate) mod $module {
            use $native as Native;

            use super::*;

            enum Tag { _None, $($variant),* }

            $(
                /// A module, so that a variant may have the name of a type.
                #[allow(non_snake_case, unused_imports, reason = "it is named after its variant")]
                pub(crate) mod $variant {
                    use $crate::mirror::all::*;

                    #[derive(Clone, Copy)]
                    #[repr(C)]
                    pub struct Fields { $(pub $field: $type),* }
                }
            )*

            impl ToC<Native> for $name {
                #[inline]
                #[allow(unreachable_patterns, unused_variables, reason = "some have no more, or no fields")]
                fn of(native: &Native, space: &Space) -> Self {
                    let mut twin: Self = $crate::mirror::zeroed();
                    match native {
                        $(Native::$variant { $($($index:)? $field,)* .. } => {
                            const { assert!(size_of::<$variant::Fields>() + 8 <= size_of::<$name>()) };
                            let fields = $variant::Fields { $($field: ToC::of($field, space)),* };
                            twin.tag = Tag::$variant as u32;
                            // SAFETY: the fields fit, and no twin needs more than 8-byte alignment.
                            unsafe { twin.fields.as_mut_ptr().cast::<$variant::Fields>().write(fields) };
                        })*
                        _ => {}
                    }
                    twin
                }
            }

            unions!(@$way $name $variants);
        }
    };
    (@output $name:ident $variants:tt) => {};
    (@input $name:ident {
        $($variant:ident { $($(#[doc = $doc:literal])* $(#[is($index:tt)])? $field:ident: $type:ty),* }),* $(,)?
    }) => {
        impl ToRust<Native> for $name {
            #[inline]
            #[allow(unused_variables, reason = "some have no fields")]
            fn native(&self, space: &Space) -> Result<Native, BadArgument> {
                $(if self.tag == Tag::$variant as u32 {
                    // SAFETY: the fields fit, and the host wrote the fields that belong to the tag.
                    let fields = unsafe { self.fields.as_ptr().cast::<$variant::Fields>().read() };
                    $(let $field = fields.$field.native(space).map_err(|error| error.within(stringify!($field)))?;)*
                    return Ok(Native::$variant { $($($index:)? $field),* });
                })*
                Err(BadArgument::new("is not one of its tags").within(concat!("Throng", stringify!($name), ".tag")))
            }
        }
    };
}
