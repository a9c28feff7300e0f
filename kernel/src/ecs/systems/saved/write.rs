//! Writes saved components. The methods must be called in the order of the format.

use std::collections::BTreeMap;
use std::mem::discriminant;

use throng_layouts::Signature;
use xxhash_rust::xxh3::xxh3_64;

use super::{IS_PROTOTYPE, MAGIC, SCALARS, VERSION};
use crate::Handle;
use crate::ecs::systems::reflect::packed_fields;
use crate::ecs::systems::tags::{HOST_BITS, PROTOTYPE, SKIPS};
use crate::ecs::systems::{ComponentInfo, Fault, Refusal, Scalar};

pub(crate) struct Writer {
    bytes: Vec<u8>,
    /// The row of each saved handle, counted from one.
    rows: BTreeMap<Handle, u64>,
}

impl Writer {
    pub fn new(handles: &[Handle]) -> Result<Self, Refusal> {
        let mut rows = BTreeMap::new();
        for (&handle, row) in handles.iter().zip(1..) {
            if rows.insert(handle, row).is_some() {
                return Err(Fault::Twice.on(handle, Some("Handle")));
            }
        }
        Ok(Self::with_rows(rows))
    }

    /// A handle that has no row is saved as null.
    pub fn with_rows(rows: BTreeMap<Handle, u64>) -> Self {
        Self { bytes: [&MAGIC[..], &VERSION.to_le_bytes()].concat(), rows }
    }

    /// Writes a count. Every count in a world fits in 32 bits.
    pub fn count(&mut self, count: usize) {
        self.bytes.extend((count as u32).to_le_bytes());
    }

    pub fn layout(&mut self, info: &ComponentInfo) {
        self.name(info.name);
        self.count(info.fields.len());
        for field in &info.fields {
            let code =
                SCALARS.iter().position(|it| discriminant(it) == discriminant(&field.scalar));
            self.name(&field.path);
            self.bytes.push(code.expect("every type is listed") as u8);
            self.count(field.count);
            if let Scalar::Enum(variants) = field.scalar {
                self.count(variants.len());
                variants.iter().for_each(|variant| self.name(variant));
            }
        }
    }

    /// Starts a row. Each of its components follows, as an index and a value.
    pub fn row(&mut self, signature: Signature) {
        let flags = if signature & PROTOTYPE != 0 { IS_PROTOTYPE } else { 0 };
        self.bytes.extend([(signature & SKIPS) as u8, flags]);
        self.index((signature & HOST_BITS).count_ones() as u16);
    }

    pub fn index(&mut self, index: u16) {
        self.bytes.extend(index.to_le_bytes());
    }

    /// Writes a packed value, with handles replaced by row numbers and tokens zeroed.
    pub fn value(&mut self, info: &ComponentInfo, packed: &[u8]) {
        let first = self.bytes.len();
        self.bytes.extend_from_slice(packed);
        for (start, field) in packed_fields(info) {
            let items = &mut self.bytes[first + start..][..field.count * field.scalar.width()];
            match field.scalar {
                Scalar::Token => items.fill(0),
                Scalar::Handle => items.as_chunks_mut().0.iter_mut().for_each(|item| {
                    let row = self.rows.get(&Handle::from_bits(u64::from_le_bytes(*item)));
                    *item = row.unwrap_or(&0).to_le_bytes();
                }),
                _ => {}
            }
        }
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.bytes.extend(xxh3_64(&self.bytes).to_le_bytes());
        self.bytes
    }

    fn name(&mut self, name: &str) {
        self.count(name.len());
        self.bytes.extend_from_slice(name.as_bytes());
    }
}
