//! OpenStreetMap's binary format, one block at a time.

use std::io::{self, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};

use osmpbf::{Blob, BlobDecode, BlobReader, Element, PrimitiveBlock, RelMemberType};

use crate::open::{MAX_UNPACKED_BYTES, SIZE_LIMIT};
use crate::osm::extract::{Extract, Member};
use crate::survey::tags::Tags;
use crate::{Fault, Progress};

/// What follows the first block's four bytes of length.
const SIGNATURE: &[u8] = b"\x0a\x09OSMHeader";
const KNOWN_FEATURES: [&str; 2] = ["OsmSchema-V0.6", "DenseNodes"];
const NANODEGREES: f64 = 1.0e9;

/// Whether a file starts as PBF does, for as far as it goes.
pub(crate) fn is_pbf(head: &[u8]) -> bool {
    let signature = head.get(4..).unwrap_or_default();
    head.iter().take(2).all(|&byte| byte == 0)
        && signature.iter().zip(SIGNATURE).all(|(a, b)| a == b)
}

pub(crate) fn read(bytes: &[u8], progress: &mut dyn FnMut(Progress)) -> Result<Extract, Fault> {
    let (mut extract, mut text_bytes) = (Extract::default(), 0);
    let mut source = Source { rest: bytes, overrun: false };
    while !source.rest.is_empty() {
        let blob = BlobReader::new(&mut source).next();
        let blob = blob.filter(|_| !source.overrun).ok_or(Fault::CutShort)?;
        let blob = blob.map_err(Fault::damaged)?;
        // The parser's sums of deltas can overflow, which panics where overflow is checked.
        text_bytes += catch_unwind(AssertUnwindSafe(|| add_blob(&blob, &mut extract)))
            .unwrap_or_else(|_| Err(Fault::damaged("a number is out of range")))?;
        if text_bytes > MAX_UNPACKED_BYTES {
            return Err(SIZE_LIMIT);
        }
        progress(Progress::new("reading", bytes.len() - source.rest.len(), bytes.len()));
    }
    Ok(extract)
}

/// Notes a read past the end, which the parser can take for the end of a block or of the file.
struct Source<'a> {
    rest: &'a [u8],
    overrun: bool,
}

impl Read for Source<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.overrun |= self.rest.is_empty() && !buffer.is_empty();
        self.rest.read(buffer)
    }
}

/// Gives the size of the blob's text.
fn add_blob(blob: &Blob, extract: &mut Extract) -> Result<u64, Fault> {
    match blob.decode().map_err(Fault::damaged)? {
        BlobDecode::OsmHeader(header) => {
            let known = |feature: &String| KNOWN_FEATURES.contains(&feature.as_str());
            let plain = header.required_features().iter().all(known);
            plain.then_some(0).ok_or(Fault::WrongKind("a plain PBF extract, without history"))
        }
        BlobDecode::OsmData(block) => {
            add_block(&block, extract)?;
            Ok(block.raw_stringtable().iter().map(|text| text.len() as u64).sum())
        }
        // Skipping it would pass off the rest as the whole map.
        BlobDecode::Unknown(kind) => Err(Fault::damaged(format_args!("unknown block \"{kind}\""))),
    }
}

fn add_block(block: &PrimitiveBlock, extract: &mut Extract) -> Result<(), Fault> {
    let degrees = |place: [i64; 2]| place.map(|nano| nano as f64 / NANODEGREES);
    for element in block.elements() {
        match element {
            Element::Node(node) => {
                let place = degrees([node.nano_lon(), node.nano_lat()]);
                extract.add_node(node.id(), place, Tags::from_iter(node.tags()).marks())?;
            }
            Element::DenseNode(node) => {
                let place = degrees([node.nano_lon(), node.nano_lat()]);
                extract.add_node(node.id(), place, Tags::from_iter(node.tags()).marks())?;
            }
            Element::Way(way) => extract.add_way(way.id(), way.refs(), &way.tags().collect())?,
            Element::Relation(relation) => {
                let members = relation.members().filter_map(|member| {
                    let is_way = member.member_type == RelMemberType::Way;
                    (is_way || member.member_type == RelMemberType::Node)
                        .then(|| Member::new(member.member_id, is_way, member.role().unwrap_or("")))
                });
                extract.add_relation(relation.id(), members, &relation.tags().collect())?;
            }
        }
    }
    Ok(())
}
