//! Lists, options and tuples.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use super::{Malformed, Persist, Reader, Value, mix, write_list};

impl<T: Value> Persist for Vec<T> {
    const SHAPE: u64 = mix(T::SHAPE, 0);

    fn write(&self, out: &mut Vec<u8>) {
        write_list(self, out);
    }

    fn read(&mut self, from: &mut Reader) -> Result<(), Malformed> {
        let count = from.count()?;
        T::read_all(self, count, from)
    }
}

impl<T: Value> Value for Vec<T> {
    fn blank() -> Self {
        Self::new()
    }
}

impl<T: Value> Persist for VecDeque<T> {
    const SHAPE: u64 = Vec::<T>::SHAPE;

    fn write(&self, out: &mut Vec<u8>) {
        (self.len() as u32).write(out);
        let (older, newer) = self.as_slices();
        T::write_all(older, out);
        T::write_all(newer, out);
    }

    fn read(&mut self, from: &mut Reader) -> Result<(), Malformed> {
        self.clear();
        let mut items = Vec::from(std::mem::take(self));
        let outcome = items.read(from);
        *self = items.into();
        outcome
    }
}

impl<T: Value> Value for VecDeque<T> {
    fn blank() -> Self {
        Self::new()
    }
}

/// Building a heap from items that are already in heap order moves nothing, so even equal items
/// keep their positions.
impl<T: Value + Ord> Persist for BinaryHeap<T> {
    const SHAPE: u64 = Vec::<T>::SHAPE;

    fn write(&self, out: &mut Vec<u8>) {
        write_list(self.as_slice(), out);
    }

    fn read(&mut self, from: &mut Reader) -> Result<(), Malformed> {
        let mut items = std::mem::take(self).into_vec();
        let outcome = items.read(from);
        *self = items.into();
        outcome
    }
}

impl<T: Value + Ord> Value for BinaryHeap<T> {
    fn blank() -> Self {
        Self::new()
    }
}

impl<T: Value> Persist for Reverse<T> {
    const SHAPE: u64 = T::SHAPE;

    fn write(&self, out: &mut Vec<u8>) {
        self.0.write(out);
    }

    fn read(&mut self, from: &mut Reader) -> Result<(), Malformed> {
        self.0.read(from)
    }
}

impl<T: Value> Value for Reverse<T> {
    fn blank() -> Self {
        Self(T::blank())
    }
}

impl<T: Value, const N: usize> Persist for [T; N] {
    const SHAPE: u64 = mix(T::SHAPE, N as u64 + 2);

    #[inline]
    fn write(&self, out: &mut Vec<u8>) {
        T::write_all(self, out);
    }

    #[inline]
    fn read(&mut self, from: &mut Reader) -> Result<(), Malformed> {
        self.iter_mut().try_for_each(|item| item.read(from))
    }
}

impl<T: Value, const N: usize> Value for [T; N] {
    fn blank() -> Self {
        std::array::from_fn(|_| T::blank())
    }
}

impl<T: Value> Persist for Option<T> {
    const SHAPE: u64 = mix(T::SHAPE, 1);

    #[inline]
    fn write(&self, out: &mut Vec<u8>) {
        self.is_some().write(out);
        self.iter().for_each(|value| value.write(out));
    }

    #[inline]
    fn read(&mut self, from: &mut Reader) -> Result<(), Malformed> {
        *self = if from.get()? { Some(from.get()?) } else { None };
        Ok(())
    }
}

impl<T: Value> Value for Option<T> {
    fn blank() -> Self {
        None
    }
}

macro_rules! tuple {
    ($($name:ident $index:tt),*) => {
        impl<$($name: Value),*> Persist for ($($name,)*) {
            const SHAPE: u64 = {
                let mut shape = 0;
                $(shape = mix(shape, $name::SHAPE);)*
                shape
            };

            #[inline]
            fn write(&self, out: &mut Vec<u8>) {
                $(self.$index.write(out);)*
            }

            #[inline]
            fn read(&mut self, from: &mut Reader) -> Result<(), Malformed> {
                $(self.$index.read(from)?;)*
                Ok(())
            }
        }

        impl<$($name: Value),*> Value for ($($name,)*) {
            fn blank() -> Self {
                ($($name::blank(),)*)
            }
        }
    };
}

tuple!(A 0, B 1);
tuple!(A 0, B 1, C 2);
