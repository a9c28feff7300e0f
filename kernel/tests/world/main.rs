//! The kernel's rules, tested through its public API.

mod actors;
mod areas;
mod axes;
mod city;
mod crossings;
mod determinism;
mod dots;
mod explain;
mod frame;
mod groups;
mod handback;
mod hosted;
mod hostile;
mod ledger;
mod observers;
mod output;
mod retiring;
mod streaming;
mod stubs;
mod support;
mod survey;
mod traffic;
mod walking;
