//! The picture's colours. Streets are muted, so that colour tells the tiers apart.

#[derive(Clone, Copy)]
pub struct Colour {
    pub rgb: [u8; 3],
    pub alpha: f32,
}

impl Colour {
    const fn hex(value: u32) -> Self {
        let [_, red, green, blue] = value.to_be_bytes();
        Self { rgb: [red, green, blue], alpha: 1.0 }
    }

    pub const fn with_alpha(self, alpha: f32) -> Self {
        Self { alpha: self.alpha * alpha, ..self }
    }
}

pub const GROUND: Colour = Colour::hex(0x0b_0f_17);
pub const PANEL: Colour = Colour::hex(0x10_15_20);
pub const RULE: Colour = Colour::hex(0x2a_33_45);
pub const TEXT: Colour = Colour::hex(0xe8_ec_f4);
pub const QUIET_TEXT: Colour = Colour::hex(0x8e_9a_b0);

pub const TUNNEL: Colour = Colour::hex(0x15_1b_29);
pub const FOOTWAY: Colour = Colour::hex(0x1a_27_31);
pub const ROAD: Colour = Colour::hex(0x2b_33_48);
pub const CROSSING: Colour = Colour::hex(0x4c_57_6e);
pub const RAILS: Colour = Colour::hex(0x7d_86_99);
pub const CYCLEWAY: Colour = Colour::hex(0x24_5a_48);
pub const BRIDGE_FOOTWAY: Colour = Colour::hex(0x26_33_41);
pub const BRIDGE_ROAD: Colour = Colour::hex(0x3a_45_5e);

pub const BUILDING: Colour = Colour::hex(0x33_2c_33);
pub const DOOR: Colour = Colour::hex(0x7f_d6_8a);
pub const PARKED: Colour = Colour::hex(0x6b_77_90);
pub const BRAKE_LIGHT: Colour = Colour::hex(0xff_2d_2d);
pub const INDICATOR: Colour = Colour::hex(0xff_8c_00);
pub const DOT: Colour = Colour::hex(0x4f_c3_e8);
pub const STUB: Colour = Colour::hex(0xff_c8_57);
pub const ACTOR: Colour = Colour::hex(0xff_5c_8a);
