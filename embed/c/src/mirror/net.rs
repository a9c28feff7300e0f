//! Replication.

use super::all::*;
use super::{Space, ToC, ToRust, Twin};
use crate::boundary::failure::BadArgument;

enums! {
    #[of(throng_net::Connection)] enum Connection { Joining, Filling, Live, Stalled, Refused }
    #[of(throng_net::ClaimState)] enum ClaimState { Asked, Granted, Refused, Lost }
}

flags! {
    #[of(throng_net::Permissions)] struct Permissions(u32);
}

records! {
    #[of(throng_net::ServerSettings)]
    #[input(throng_net::ServerSettings::default(), throng_server_settings_defaults)] #[first(size)]
    struct ServerSettings { clients: u32, updates_per_second: f32 }

    #[of(throng_net::Rules)] #[input(throng_net::Rules::default(), throng_rules_defaults)] #[first(size)]
    struct Rules {
        bytes_per_second: u32, fill_bytes_per_second: u32, stubs: u32, claims: u32, range_m: f32,
        top_speed_mps: f32, reach_m: f32, timeout_seconds: f32, permissions: Permissions,
    }

    #[of(throng_net::MirrorSettings)]
    #[input(throng_net::MirrorSettings::default(), throng_mirror_settings_defaults)] #[first(size)]
    struct MirrorSettings { delay_seconds: f32, packets_per_second: f32 }

    #[of(throng_net::Refusals)] #[spare(8)]
    struct Refusals { malformed: u32, flood: u32, mismatch: u32, place: u32, claims: u32, commands: u32 }

    #[of(throng_net::ClientStats)] #[spare(26)]
    struct ClientStats {
        bytes_sent: u64, packets_sent: u64, refusals: Refusals, stubs: u32, backlog: u32,
        range_m: PerKind<f32>, silent_seconds: f32, is_joined: Bool, is_filling: Bool,
    }

    #[of(throng_net::MirrorStats)] #[spare(19)]
    struct MirrorStats {
        bytes_received: u64, packets_received: u64, packets_malformed: u64, packets_late: u64,
        stubs: u32, stubs_waiting: u32, commands_dropped: u32, is_misplaced: Bool,
    }

    #[of(throng_net::Claim)] #[spare(15)]
    struct Claim { stub: Handle, parked_car: u64, state: ClaimState }
}
