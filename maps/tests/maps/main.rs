//! Tests of the public API, in one program so that they link once.

mod city_file;
mod generator;
mod support;
