//! Declaring the host's types, and reading values of them.

use std::sync::{LazyLock, PoisonError, RwLock};

use throng::foreign::{self, Raw};
use throng::systems;

use crate::boundary::failure::{self, BadArgument, Failure, Outcome, guard};
use crate::boundary::names::intern;
use crate::boundary::params::{Items, Out};
use crate::mirror::all::*;
use crate::mirror::{Space, ToC, ToRust};

/// Indexed by id minus one. The built-in tags come first.
static TYPES: LazyLock<RwLock<Vec<foreign::Type>>> =
    LazyLock::new(|| RwLock::new(foreign::Type::tags().into()));
/// The variant names of each enum, keyed by the comma-separated names.
static VARIANTS: RwLock<Vec<(&str, &[&str])>> = RwLock::new(Vec::new());

const MAX_NAME_BYTES: usize = 256;

impl Type {
    pub(super) fn find(self) -> Outcome<foreign::Type> {
        let types = TYPES.read().unwrap_or_else(PoisonError::into_inner);
        let found = types.get((self.0 as usize).wrapping_sub(1)).copied();
        found.ok_or(Failure::new(failure::Status::Invalid, "type", "was never declared"))
    }

    fn of(declared: foreign::Type) -> Self {
        let mut types = TYPES.write().unwrap_or_else(PoisonError::into_inner);
        if !types.contains(&declared) {
            types.push(declared);
        }
        Self(types.iter().take_while(|&&known| known != declared).count() as u32 + 1)
    }
}

impl Value {
    /// The value at an index of the array.
    pub(super) fn raw(&self, index: usize) -> Outcome<Raw<'_>> {
        let (of, start) = (self.of.find()?, self.data.0.cast::<u8>());
        if start.is_null() && !of.info().fields.is_empty() {
            return Err(BadArgument::new("is null").within("ThrongValue.data").into());
        }
        // SAFETY: the host guarantees that the array has this item for the duration of its call.
        unsafe { Raw::new(of, start.wrapping_add(index * of.info().size)) }.map_err(|path| {
            let name = of.info().name;
            Failure::with_message(
                failure::Status::Invalid,
                format_args!("`{name}.{path}` is out of the range of its bool or enum"),
            )
        })
    }
}

impl Term {
    fn bind(&self) -> Outcome<foreign::Term> {
        use foreign::Term as Native;
        let column =
            |writes, is_optional| Ok(Native::Column { of: self.of.find()?, writes, is_optional });
        let of = || self.of.find();
        match self.does.native(&Space::native())? {
            TermUse::Read => column(false, false),
            TermUse::Write => column(true, false),
            TermUse::MaybeRead => column(false, true),
            TermUse::MaybeWrite => column(true, true),
            TermUse::With => of().map(Native::With),
            TermUse::Without => of().map(Native::Without),
            TermUse::ReadResource => of().map(|of| Native::Resource(of, false)),
            TermUse::WriteResource => of().map(|of| Native::Resource(of, true)),
            TermUse::LookUp => of().map(|of| Native::LookUp(of, false)),
            TermUse::LookUpToWrite => of().map(|of| Native::LookUp(of, true)),
            TermUse::Receive => of().map(Native::Receive),
            TermUse::Send => of().map(Native::Send),
            TermUse::Edit => of().map(Native::Edit),
            TermUse::Create => of().map(Native::Create),
            TermUse::Entities => Ok(Native::Entities),
            TermUse::Commands => Ok(Native::Commands),
        }
    }
}

/// Converts terms to the kernel's type and passes them to `body`, without allocating.
pub(super) fn with_terms(
    terms: &Items<Term>,
    count: usize,
    body: impl FnOnce(&[foreign::Term]) -> Outcome,
) -> Outcome {
    let mut all = [foreign::Term::Commands; foreign::MAX_TERMS];
    let bound = all.get_mut(..count).ok_or(Failure::new(
        failure::Status::Full,
        "terms",
        "has more than the limit of 32",
    ))?;
    for (bound, term) in bound.iter_mut().zip(terms.get("terms", count)?) {
        *bound = term.bind()?;
    }
    body(bound)
}

fn variants(names: &str) -> &'static [&'static str] {
    let mut known = VARIANTS.write().unwrap_or_else(PoisonError::into_inner);
    let names = intern(names);
    known.iter().find(|(joined, _)| *joined == names).map(|&(_, split)| split).unwrap_or_else(
        || {
            let split =
                &*Vec::leak(names.split(',').map(str::trim).filter(|it| !it.is_empty()).collect());
            known.push((names, split));
            split
        },
    )
}

impl Field {
    fn declared(&self) -> Result<(&str, systems::Scalar, usize, usize), BadArgument> {
        macro_rules! scalar {
            ($($same:ident)*) => {
                match self.scalar.native(&Space::native())? {
                    $(ScalarKind::$same => systems::Scalar::$same,)*
                    ScalarKind::Enum => systems::Scalar::Enum(variants(self.variants.get()?)),
                }
            };
        }
        let scalar = scalar!(Bool U8 U16 U32 U64 I8 I16 I32 I64 F32 F64 Handle StubId Token);
        Ok((self.path.get()?, scalar, self.count as usize, self.offset as usize))
    }
}

/// Declares a component, resource or message type of `size` bytes. `name` identifies it in saves. Bytes
/// that no field covers are not preserved. Repeating a declaration returns the same type.
#[unsafe(no_mangle)]
pub extern "C" fn throng_type_declare(
    name: Name,
    size: u32,
    fields: Items<Field>,
    field_count: usize,
    declared: Out<Type>,
) -> Status {
    guard(|| {
        let (place, name) = (declared.open("declared")?, name.get("name")?);
        if name.len() > MAX_NAME_BYTES {
            return Err(BadArgument::new("is longer than 256 bytes").within("name").into());
        }
        let fields = fields.get("fields", field_count)?.iter().map(Field::declared);
        let fields =
            fields.collect::<Result<Vec<_>, _>>().map_err(|error| error.within("fields"))?;
        let declared = foreign::Type::declare(intern(&name), size as usize, fields.into_iter());
        place.put(Type::of(declared.map_err(|fault| crate::source::undeclared(&name, fault))?))
    })
}

/// Returns source code that declares the same type in a language. The text is valid for the life of the
/// process.
#[unsafe(no_mangle)]
pub extern "C" fn throng_type_source(of: Type, language: Language, source: Out<Text>) -> Status {
    guard(|| {
        let space = &Space::native();
        let text = crate::source::write(of.find()?.info(), language.native(space)?);
        source.open("source")?.put(Text::of(&intern(&text), space))
    })
}
