//! OpenStreetMap's binary format, one block at a time.

use std::panic::{AssertUnwindSafe, catch_unwind};

use osmpbf::{BlobDecode, Info, PrimitiveBlock, RelMemberType};

use super::blocks::Block;
use crate::error::quotable;
use crate::open::check_unpacked;
use crate::osm::element::{Element, Type, WayNode};
use crate::osm::extract::Extract;
use crate::{Fault, Progress};

/// What follows the first block's four bytes of length.
const SIGNATURE: &[u8] = b"\x0a\x09OSMHeader";
const KNOWN_FEATURES: [&str; 4] =
    ["OsmSchema-V0.6", "DenseNodes", "HistoricalInformation", "LocationsOnWays"];
const NANODEGREES: f64 = 1.0e9;
/// What osmium writes for the coordinates of a node that it could not find.
const UNDEFINED_NANODEGREES: i64 = i32::MAX as i64 * 100;

/// Whether `head` matches the start of a PBF file, up to its length.
pub(crate) fn is_pbf(head: &[u8]) -> bool {
    let signature = head.get(4..).unwrap_or_default();
    head.iter().take(2).all(|&byte| byte == 0)
        && signature.iter().zip(SIGNATURE).all(|(a, b)| a == b)
}

pub(crate) fn read(bytes: &[u8], progress: &mut dyn FnMut(Progress)) -> Result<Extract, Fault> {
    let (mut extract, mut unpacked_bytes, mut rest) = (Extract::default(), 0, bytes);
    while !rest.is_empty() {
        let block = Block::take(&mut rest)?;
        unpacked_bytes += block.content.len() as u64;
        check_unpacked(unpacked_bytes, (bytes.len() - rest.len()) as u64)?;
        // The parser's sums of deltas can overflow, which panics where overflow is checked.
        catch_unwind(AssertUnwindSafe(|| add_block(&block, &mut extract)))
            .unwrap_or_else(|_| Err(Fault::damaged("a number is out of range")))?;
        progress(Progress::new("reading", bytes.len() - rest.len(), bytes.len()));
    }
    Ok(extract)
}

fn add_block(block: &Block, extract: &mut Extract) -> Result<(), Fault> {
    match block.blob.decode().map_err(Fault::damaged)? {
        BlobDecode::OsmHeader(header) => {
            let mut features = header.required_features().iter();
            match features.find(|feature| !KNOWN_FEATURES.contains(&feature.as_str())) {
                Some(feature) => Err(Fault::Invalid(format!(
                    "the file needs the PBF feature \"{}\", which is not supported",
                    quotable(feature)
                ))),
                None => Ok(()),
            }
        }
        BlobDecode::OsmData(data) => {
            if data.groups().any(|group| group.relations().len() > 0) {
                block.check_member_types()?;
            }
            add_elements(&data, extract)
        }
        // Skipping the block would silently give an incomplete map.
        BlobDecode::Unknown(kind) => Err(Fault::damaged(format_args!("unknown block \"{kind}\""))),
    }
}

fn add_elements(block: &PrimitiveBlock, extract: &mut Extract) -> Result<(), Fault> {
    // The parser stops at the first tag that is not UTF-8, and silently drops the rest.
    if block.raw_stringtable().iter().any(|text| str::from_utf8(text).is_err()) {
        return Err(Fault::damaged("it has text that is not valid UTF-8"));
    }
    block.elements().try_for_each(|parsed| extract.add(element(parsed)?))
}

fn element(parsed: osmpbf::Element) -> Result<Element, Fault> {
    let history = |info: Info| (info.version().unwrap_or(0), info.deleted());
    Ok(match parsed {
        osmpbf::Element::Node(node) => {
            let mut element = tagged(Type::Node, node.id(), history(node.info()), node.tags());
            element.place = degrees([node.nano_lon(), node.nano_lat()]);
            element
        }
        osmpbf::Element::DenseNode(node) => {
            let history = node.info().map_or((0, false), |info| (info.version(), info.deleted()));
            let mut element = tagged(Type::Node, node.id(), history, node.tags());
            element.place = degrees([node.nano_lon(), node.nano_lat()]);
            element
        }
        osmpbf::Element::Way(way) => {
            let mut element = tagged(Type::Way, way.id(), history(way.info()), way.tags());
            let mut places = way.node_locations();
            for id in way.refs() {
                let place = places.next().and_then(|at| degrees([at.nano_lon(), at.nano_lat()]));
                element.add_node(WayNode { id: Some(id), place })?;
            }
            element
        }
        osmpbf::Element::Relation(relation) => {
            let history = history(relation.info());
            let mut element = tagged(Type::Relation, relation.id(), history, relation.tags());
            for member in relation.members() {
                let of_type = match member.member_type {
                    RelMemberType::Node => Type::Node,
                    RelMemberType::Way => Type::Way,
                    RelMemberType::Relation => Type::Relation,
                };
                element.add_member(of_type, member.member_id, member.role().unwrap_or(""))?;
            }
            element
        }
    })
}

fn tagged<'a>(
    of_type: Type,
    id: i64,
    (version, is_deleted): (i32, bool),
    tags: impl Iterator<Item = (&'a str, &'a str)>,
) -> Element {
    let mut element = Element::new(of_type, id);
    (element.version, element.is_deleted) = (version.try_into().unwrap_or(0), is_deleted);
    tags.for_each(|(key, value)| element.add_tag(key, value));
    element
}

fn degrees(place: [i64; 2]) -> Option<[f64; 2]> {
    (place[0] != UNDEFINED_NANODEGREES).then(|| place.map(|nano| nano as f64 / NANODEGREES))
}
