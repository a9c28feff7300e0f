//! The two file formats.

mod ascii;
mod pbf;
mod xml;

pub(crate) use pbf::{is_pbf, read as pbf};
pub(crate) use xml::{is_xml, read as xml};
