//! Tests of the public API, in one program so that they link once.

mod city_file;
mod generator;
mod osm_files;
mod osm_roads;
mod osm_walking;
mod real_maps;
mod sketch;
mod support;
