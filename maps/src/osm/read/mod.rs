//! The two file formats.

mod pbf;
mod xml;

pub(crate) use pbf::{is_pbf, read as read_pbf};
pub(crate) use xml::read as read_xml;
