//! The numbers, texts and points that a city file's body is made of.

use crate::Fault;

/// Points on this grid are stored as deltas from the previous point. The value is part of the format.
const STEPS_PER_M: f64 = 256.0;

#[derive(Default)]
pub(super) struct Writer {
    pub bytes: Vec<u8>,
    last_point: [i32; 3],
}

impl Writer {
    pub fn put<const N: usize>(&mut self, bytes: [u8; N]) {
        self.bytes.extend(bytes);
    }

    fn varint(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.bytes.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.bytes.push(value as u8);
    }

    pub fn list<T>(&mut self, items: &[T], mut write: impl FnMut(&mut Self, &T)) {
        self.varint(items.len() as u64);
        items.iter().for_each(|item| write(self, item));
    }

    pub fn source(&mut self, source: u32) {
        self.varint(source.into());
    }

    pub fn byte_list(&mut self, bytes: &[u8]) {
        self.varint(bytes.len() as u64);
        self.bytes.extend(bytes);
    }

    pub fn text(&mut self, text: &str) {
        self.byte_list(text.as_bytes());
    }

    /// Writes a varint per coordinate: twice the zigzag-encoded delta, or 1 followed by the float.
    pub fn point(&mut self, point: &[f64; 3]) {
        for (axis, &metres) in point.iter().enumerate() {
            let steps = (metres * STEPS_PER_M) as i32;
            if (f64::from(steps) / STEPS_PER_M).to_bits() == metres.to_bits() {
                let change = steps.wrapping_sub(self.last_point[axis]);
                self.varint(u64::from(((change << 1) ^ (change >> 31)) as u32) << 1);
                self.last_point[axis] = steps;
            } else {
                self.varint(1);
                self.put(metres.to_le_bytes());
            }
        }
    }
}

pub(super) struct Reader<'a> {
    rest: &'a [u8],
    last_point: [i32; 3],
}

fn overrun() -> Fault {
    Fault::damaged("a record runs past the end of the body")
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, last_point: [0; 3] }
    }

    pub fn is_at_end(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Fault> {
        let (bytes, rest) = self.rest.split_first_chunk().ok_or_else(overrun)?;
        self.rest = rest;
        Ok(*bytes)
    }

    pub fn u8(&mut self) -> Result<u8, Fault> {
        self.array().map(u8::from_le_bytes)
    }

    pub fn u16(&mut self) -> Result<u16, Fault> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn u64(&mut self) -> Result<u64, Fault> {
        self.array().map(u64::from_le_bytes)
    }

    pub fn f32(&mut self) -> Result<f32, Fault> {
        self.array().map(f32::from_le_bytes)
    }

    pub fn f64(&mut self) -> Result<f64, Fault> {
        self.array().map(f64::from_le_bytes)
    }

    fn varint(&mut self) -> Result<u64, Fault> {
        let mut value = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = self.u8()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(Fault::damaged("a number is too long"))
    }

    /// Reads a list whose items each take at least `min_bytes`, which bounds the allocation.
    pub fn list<T>(
        &mut self,
        min_bytes: usize,
        mut read: impl FnMut(&mut Self) -> Result<T, Fault>,
    ) -> Result<Vec<T>, Fault> {
        let count = self.varint()?;
        if count > (self.rest.len() / min_bytes) as u64 {
            return Err(overrun());
        }
        let mut items = Vec::with_capacity(count as usize);
        for _ in 0..count {
            items.push(read(self)?);
        }
        Ok(items)
    }

    pub fn source(&mut self) -> Result<u32, Fault> {
        self.varint()?.try_into().map_err(Fault::damaged)
    }

    pub fn byte_list(&mut self) -> Result<&'a [u8], Fault> {
        let length = self.varint()?.try_into().map_err(|_| overrun())?;
        self.rest.split_off(..length).ok_or_else(overrun)
    }

    pub fn text(&mut self) -> Result<String, Fault> {
        String::from_utf8(self.byte_list()?.to_vec()).map_err(Fault::damaged)
    }

    pub fn point(&mut self) -> Result<[f64; 3], Fault> {
        let mut point = [0.0; 3];
        for (axis, metres) in point.iter_mut().enumerate() {
            *metres = match self.varint()? {
                1 => self.f64()?,
                code => {
                    let zigzag = (code >> 1) as u32;
                    let change = (zigzag >> 1) as i32 ^ -((zigzag & 1) as i32);
                    self.last_point[axis] = self.last_point[axis].wrapping_add(change);
                    f64::from(self.last_point[axis]) / STEPS_PER_M
                }
            };
        }
        Ok(point)
    }
}
