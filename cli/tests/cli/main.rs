//! Tests of the `throng` program from outside: flags and files go in, text and files come out.

mod bad_input;
mod cameras;
mod classes;
mod determinism;
mod full_view;
mod getaway;
mod import_summary;
mod interruptions;
mod maps;
mod market;
mod net;
mod no_pops;
mod places;
mod pop_checker;
mod profile;
mod program;
mod reports;
mod saves;
mod scenes;
mod schedule;
mod trace;
mod view;
