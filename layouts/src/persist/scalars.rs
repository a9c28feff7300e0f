//! Numbers, vectors and text.

use glam::{DVec3, Vec2, Vec3};

use super::{Malformed, Persist, Reader, Value, write_list};
use crate::{RawHandle, persist_as, persist_pod};

const _: () = assert!(cfg!(target_endian = "little"), "numbers are written as they lie in memory");

persist_pod!(u8, u16, u32, u64, u128, i16, i32, f32, f64, RawHandle);
persist_as!(bool, u8, |&is| is.into(), |byte| byte != 0);
persist_as!(usize, u64, |&count| count as u64, |count| count as usize);
persist_as!(Vec2, [f32; 2], Vec2::to_array, Vec2::from);
persist_as!(Vec3, [f32; 3], Vec3::to_array, Vec3::from);
persist_as!(DVec3, [f64; 3], DVec3::to_array, DVec3::from);
persist_as!((), [u8; 0], |()| [], |_| ());

impl Persist for String {
    const SHAPE: u64 = Vec::<u8>::SHAPE;

    fn write(&self, out: &mut Vec<u8>) {
        write_list(self.as_bytes(), out);
    }

    fn read(&mut self, from: &mut Reader) -> Result<(), Malformed> {
        str::from_utf8(from.bytes()?).map_err(|_| Malformed)?.clone_into(self);
        Ok(())
    }
}

impl Value for String {
    fn blank() -> Self {
        Self::new()
    }
}
