//! The colours of figures. Each paint is a row of the table, and a look selects a column.

use super::TABLE_WIDTH;
use crate::mesh::rgb;

macro_rules! paints {
    ($($name:ident: $colours:expr,)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(super) enum Paint { $($name),* }

        const COLOURS: &[&[u32]] = &[$(&$colours),*];
    };
}

paints! {
    Shadow: [0x000000],
    Skin: [0xf2c9a8, 0xe3b08a, 0xc98f66, 0xf5d3b8, 0x9c6844, 0x6e4730],
    Hair: [0x2a211c, 0x4d3524, 0x17161a, 0xc9a45c, 0x7c4a26, 0xb5b2ad, 0x33261d],
    Top: [0xd9534a, 0x3f78b8, 0xf0ece2, 0xe8b23e, 0x4a9a6e, 0x2f3d5c, 0xe58a9b, 0x8a8f98, 0xe57f3a, 0x59b3c4, 0x7b5aa0, 0x33353b, 0xb9a07a],
    Trousers: [0x33476b, 0x2a2c33, 0x4f6b94, 0xb3a183, 0x585d66, 0x5a4334, 0x26314a],
    Shoes: [0x1f1f23, 0xe8e6e0, 0x4a3426],
    Fur: [0xb98a55, 0x3a322d, 0xe6dfd2, 0x7d5a3a],
    Feathers: [0x8d95a3, 0xeeeeea, 0x6a717d],
    Body: [0xeceeee, 0xb9bec5, 0x2c2f36, 0xc8372f, 0x2f5fa8, 0x6c737c, 0xe4e0d2, 0x2f7a5e, 0xe2b23a, 0x6fa9cf, 0x7c2733],
    VanBody: [0xf0f0ec, 0xf0f0ec, 0xe9bd35, 0xc4c8cc, 0x3465a8, 0xc4412f],
    Cargo: [0xeeeeea, 0xd9dcdc, 0x3a72ad, 0xeeeeea, 0xd9812f, 0x4c9468],
    BusBody: [0x2a76c4],
    TramBody: [0x1f8a55],
    Cream: [0xf3e6b0],
    White: [0xf4f5f6],
    PoliceBlue: [0x1746b0],
    Glass: [0x35475a],
    Dark: [0x232428],
    Metal: [0xaeb3b9],
    Headlamp: [0xfff6d8],
    Red: [0xff2a1e],
    Amber: [0xffb020],
    Green: [0x2cf080],
    Blue: [0x3c8cff],
}

const SHADOW_OPACITY: f32 = 0.3;

pub(super) fn rows() -> impl Iterator<Item = [f32; 4]> {
    COLOURS.iter().enumerate().flat_map(|(paint, colours)| {
        let opacity = if paint == Paint::Shadow as usize { SHADOW_OPACITY } else { 1.0 };
        colours.iter().cycle().take(TABLE_WIDTH).map(move |&it| rgb(it).extend(opacity).into())
    })
}
