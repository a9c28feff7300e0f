//! Parses saved components. No count is trusted: a list grows only as its items are read, so memory
//! and time are bounded by the length of the input.

use xxhash_rust::xxh3::xxh3_64;

use super::{IS_PROTOTYPE, LoadError, MAGIC, SCALARS, VERSION};
use crate::ecs::systems::{Phases, Scalar};

type Result<T> = std::result::Result<T, LoadError>;

const ENDS_EARLY: LoadError = LoadError::Damaged("they end early");

pub(crate) struct Saved<'a> {
    pub components: Vec<Layout<'a>>,
    pub rows: Vec<Row<'a>>,
    pub resources: Vec<(Layout<'a>, &'a [u8])>,
}

/// A component as it was declared when it was saved.
pub(crate) struct Layout<'a> {
    pub name: &'a str,
    pub fields: Vec<SavedField<'a>>,
    packed_bytes: usize,
}

pub(crate) struct SavedField<'a> {
    pub path: &'a str,
    /// For an enum, the variant list here is empty. The variants are in `variants`.
    pub scalar: Scalar,
    pub variants: Vec<&'a str>,
    pub count: usize,
}

pub(crate) struct Row<'a> {
    pub phases: Phases,
    pub is_prototype: bool,
    values: &'a [u8],
}

impl<'a> Saved<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let mut reader = Reader::open(bytes)?;
        let components = reader.list(Reader::layout)?;
        let rows = reader.list(|reader| reader.row(&components))?;
        let resources = reader.list(|reader| {
            let layout = reader.layout()?;
            reader.take(layout.packed_bytes).map(|packed| (layout, packed))
        })?;
        require(reader.0.is_empty(), "bytes are left over")?;
        check_distinct(components.iter().map(|layout| layout.name))?;
        check_distinct(resources.iter().map(|(layout, _)| layout.name))?;
        Ok(Self { components, rows, resources })
    }

    /// Each value of a row, with the index of its layout.
    pub fn values(&self, row: &Row<'a>) -> impl Iterator<Item = (usize, &'a [u8])> {
        let mut reader = Reader(row.values);
        std::iter::from_fn(move || reader.value(&self.components).ok())
    }
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    /// Checks the magic number, checksum and version, and returns a reader for the body.
    fn open(bytes: &'a [u8]) -> Result<Self> {
        if bytes.iter().zip(MAGIC).any(|(&byte, expected)| byte != expected) {
            return Err(LoadError::NotComponents);
        }
        let (body, checksum) = bytes.split_last_chunk().ok_or(ENDS_EARLY)?;
        require(xxh3_64(body) == u64::from_le_bytes(*checksum), "the checksum differs")?;
        let mut reader = Self(body);
        reader.take(MAGIC.len())?;
        match u32::from_le_bytes(reader.array()?) {
            VERSION => Ok(reader),
            other => Err(LoadError::Version(other)),
        }
    }

    fn layout(&mut self) -> Result<Layout<'a>> {
        let (name, fields) = (self.name()?, self.list(Self::field)?);
        check_distinct(fields.iter().map(|field| field.path))?;
        let packed_bytes = fields.iter().try_fold(0, |sum: usize, field| {
            sum.checked_add(field.count.checked_mul(field.scalar.width())?)
        });
        Ok(Layout { name, fields, packed_bytes: packed_bytes.ok_or(ENDS_EARLY)? })
    }

    fn field(&mut self) -> Result<SavedField<'a>> {
        let (path, [code], count) = (self.name()?, self.array()?, self.count()?);
        let unknown = LoadError::Damaged("a field has an unknown type");
        let scalar = *SCALARS.get(usize::from(code)).ok_or(unknown)?;
        require(count > 0, "a field has no values")?;
        let is_enum = matches!(scalar, Scalar::Enum(_));
        let variants = if is_enum { self.list(Self::name)? } else { Vec::new() };
        check_distinct(variants.iter().copied())?;
        Ok(SavedField { path, scalar, variants, count })
    }

    fn row(&mut self, layouts: &[Layout]) -> Result<Row<'a>> {
        let ([skips, flags], count) = (self.array()?, u16::from_le_bytes(self.array()?));
        let skips = Phases::from_bits(skips).filter(|_| flags & !IS_PROTOTYPE == 0);
        let phases = !skips.ok_or(LoadError::Damaged("a row has unknown flags"))?;
        let (start, mut last) = (self.0, None);
        for _ in 0..count {
            let index = Some(self.value(layouts)?.0);
            require(std::mem::replace(&mut last, index) < index, "a row is out of order")?;
        }
        let values = &start[..start.len() - self.0.len()];
        Ok(Row { phases, is_prototype: flags == IS_PROTOTYPE, values })
    }

    fn value(&mut self, layouts: &[Layout]) -> Result<(usize, &'a [u8])> {
        let index = usize::from(u16::from_le_bytes(self.array()?));
        let layout = layouts.get(index).ok_or(LoadError::Damaged("a value has no layout"))?;
        Ok((index, self.take(layout.packed_bytes)?))
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        for _ in 0..self.count()? {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn name(&mut self) -> Result<&'a str> {
        let len = self.count()?;
        str::from_utf8(self.take(len)?).or(Err(LoadError::Damaged("a name is not UTF-8")))
    }

    fn count(&mut self) -> Result<usize> {
        Ok(u32::from_le_bytes(self.array()?) as usize)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.take(N)?.try_into().or(Err(ENDS_EARLY))
    }

    fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        self.0.split_off(..len).ok_or(ENDS_EARLY)
    }
}

fn check_distinct<'a>(names: impl Iterator<Item = &'a str>) -> Result<()> {
    let mut names: Vec<&str> = names.collect();
    names.sort_unstable();
    require(names.windows(2).all(|pair| pair[0] != pair[1]), "a name comes twice")
}

fn require(holds: bool, damage: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(LoadError::Damaged(damage)) }
}
