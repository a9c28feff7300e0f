//! Blocks of 16 rows, stored as columns, for state that is grouped by position in the city.

use bytemuck::Pod;

/// The rows in a block: a column of 32-bit numbers is one cache line, and one AVX-512 register.
pub const ROWS: usize = 16;

/// A block that [`row_block!`](crate::row_block) has declared.
pub trait RowBlock: Pod {
    /// One row, copied out of its block.
    type Row: Copy;

    /// Each column's name, offset and size in bytes.
    const COLUMNS: &[(&str, usize, usize)];

    /// Reads a row.
    fn get(&self, row: usize) -> Self::Row;

    /// Writes a row.
    fn set(&mut self, row: usize, value: &Self::Row);
}

/// Declares a row and its block, which must fill whole cache lines.
#[macro_export]
macro_rules! row_block {
    (
        $(#[$doc:meta])*
        $visibility:vis struct $row:ident in $block:ident {
            $($(#[$about:meta])* $name:ident: $type:ty,)*
        }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, ::bytemuck::Zeroable)]
        $visibility struct $row {
            $($(#[$about])* pub $name: $type,)*
        }

        #[derive(Clone, Copy, Debug, ::bytemuck::Pod, ::bytemuck::Zeroable)]
        #[repr(C, align(64))]
        $visibility struct $block {
            $(pub $name: [$type; $crate::ROWS],)*
        }

        $crate::persist_pod!($block);

        impl $crate::RowBlock for $block {
            type Row = $row;

            const COLUMNS: &[(&str, usize, usize)] = &[$((
                stringify!($name),
                ::std::mem::offset_of!($block, $name),
                size_of::<[$type; $crate::ROWS]>(),
            ),)*];

            #[inline(always)]
            fn get(&self, row: usize) -> $row {
                $row { $($name: self.$name[row],)* }
            }

            #[inline(always)]
            fn set(&mut self, row: usize, value: &$row) {
                $(self.$name[row] = value.$name;)*
            }
        }
    };
}
