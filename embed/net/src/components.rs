//! The host's components that are replicated.

use throng::replica::{ComponentKey, Source};
use throng::{Handle, World};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::NetError;
use crate::wire::Wire;

const MAX_COMPONENTS: usize = 8;
/// The maximum total size of all the values.
pub(crate) const MAX_BYTES: usize = 96;

/// In the order of their declaration.
#[derive(Clone, Debug, Default)]
pub(crate) struct Declared(Vec<ComponentKey>);

/// One stub's values, each at a fixed offset.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Values {
    /// A bit for each component that it has.
    present: u8,
    bytes: [u8; MAX_BYTES],
}

impl Default for Values {
    fn default() -> Self {
        Self { present: 0, bytes: [0; MAX_BYTES] }
    }
}

impl Values {
    pub fn hash(&self) -> u32 {
        xxh3_64_with_seed(&self.bytes, self.present.into()) as u32
    }
}

impl Declared {
    pub fn add(&mut self, world: &World, name: &str, is_too_late: bool) -> Result<(), NetError> {
        let reject = |problem| NetError::Component { name: name.into(), problem };
        let key = ComponentKey::find(world, name).ok_or_else(|| reject("is not registered"))?;
        let bytes: usize = self.0.iter().map(|it| it.packed_bytes).sum();
        let problem = match () {
            () if self.0.contains(&key) => return Ok(()),
            () if is_too_late => "is declared too late: declare it before any client joins",
            () if key.has_handles => {
                "has a handle or a token, which means nothing in another world: use a StubId"
            }
            () if self.0.len() == MAX_COMPONENTS => "is one more than the limit of 8",
            () if bytes + key.packed_bytes > MAX_BYTES => {
                "takes the replicated components over their limit of 96 bytes"
            }
            () => {
                self.0.push(key);
                return Ok(());
            }
        };
        Err(reject(problem))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn are_of(&self, world: &World) -> bool {
        self.0.iter().all(|key| key.is_of(world))
    }

    pub fn print(&self) -> u64 {
        self.0.iter().fold(0, |print, key| xxh3_64_with_seed(&key.print.to_le_bytes(), print))
    }

    /// Each component, with its bit and its byte range in [`Values`].
    fn places(&self) -> impl Iterator<Item = (ComponentKey, u8, std::ops::Range<usize>)> {
        self.0.iter().zip(0..).scan(0, |end, (&key, number)| {
            *end += key.packed_bytes;
            Some((key, 1 << number, *end - key.packed_bytes..*end))
        })
    }

    pub fn read(&self, source: Source, stub: Handle) -> Values {
        let mut values = Values::default();
        for (key, bit, place) in self.places() {
            values.present |= bit * u8::from(source.component(stub, key, &mut values.bytes[place]));
        }
        values
    }

    /// Each with its packed value, if the stub has one.
    pub fn unpack<'a>(
        &self,
        values: &'a Values,
    ) -> impl Iterator<Item = (ComponentKey, Option<&'a [u8]>)> {
        self.places().map(|(key, bit, place)| {
            (key, (values.present & bit != 0).then(|| &values.bytes[place]))
        })
    }

    pub fn pass(&self, wire: &mut impl Wire, values: &mut Values) {
        values.present = wire.uint(values.present, self.0.len() as u32);
        for (_, _, place) in self.places().filter(|&(_, bit, _)| values.present & bit != 0) {
            values.bytes[place].iter_mut().for_each(|byte| *byte = wire.uint(*byte, 8));
        }
    }
}
