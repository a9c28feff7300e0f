//! Splits a PBF file into blocks and decompresses them, since `osmpbf` supports only zlib.

use std::io::Read;

use osmpbf::{Blob, BlobReader, MAX_BLOB_MESSAGE_SIZE};
use protobuf::well_known_types::empty::Empty;
use protobuf::{Message, UnknownValueRef};

use crate::Fault;
use crate::open::Zstd;

// Field numbers in a block's header.
const BLOCK_BYTES: u32 = 3;
// Field numbers in a block.
const RAW: u32 = 1;
const UNPACKED_BYTES: u32 = 2;
const ZLIB: u32 = 3;
const LZMA: u32 = 4;
const BZIP2: u32 = 5;
const LZ4: u32 = 6;
const ZSTD: u32 = 7;
// Field numbers on the path from a block's content to the types of a relation's members.
const GROUPS: u32 = 2;
const RELATIONS: u32 = 4;
const MEMBER_TYPES: u32 = 10;

const MAX_MEMBER_TYPE: u8 = 2;
const MAX_HEADER_BYTES: usize = 64 << 10;
const MAX_BLOCK_BYTES: usize = MAX_BLOB_MESSAGE_SIZE as usize;

pub(super) struct Block {
    /// The content, as the parser takes it.
    pub blob: Blob,
    pub content: Vec<u8>,
}

impl Block {
    /// Takes the next block from the front of `rest`.
    pub fn take(rest: &mut &[u8]) -> Result<Self, Fault> {
        let length = rest.split_off(..4).and_then(<[u8]>::first_chunk).ok_or(Fault::CutShort)?;
        let mut header = take_fields(rest, u32::from_be_bytes(*length) as usize, MAX_HEADER_BYTES)?;
        let length = size(&header, BLOCK_BYTES)?;
        let content = unpack(&take_fields(rest, length, MAX_BLOCK_BYTES)?)?;

        let mut raw = Empty::new();
        raw.mut_unknown_fields().add_length_delimited(RAW, content.clone());
        let raw = raw.write_to_bytes().map_err(Fault::damaged)?;
        header.mut_unknown_fields().remove(BLOCK_BYTES);
        header.mut_unknown_fields().add_varint(BLOCK_BYTES, raw.len() as u64);
        let header = header.write_to_bytes().map_err(Fault::damaged)?;
        let length = (header.len() as u32).to_be_bytes();
        let blob = BlobReader::new(length.chain(&header[..]).chain(&raw[..])).next();
        Ok(Self { blob: blob.ok_or(Fault::CutShort)?.map_err(Fault::damaged)?, content })
    }

    /// The parser panics on a member that is not a node, way or relation, so check first.
    pub fn check_member_types(&self) -> Result<(), Fault> {
        let is_valid = |value: UnknownValueRef| match value {
            UnknownValueRef::Varint(of_type) => of_type <= MAX_MEMBER_TYPE.into(),
            UnknownValueRef::LengthDelimited(types) => {
                types.iter().all(|&it| it <= MAX_MEMBER_TYPE)
            }
            _ => false,
        };
        for group in bytes(&fields(&self.content)?, GROUPS) {
            for relation in bytes(&fields(group)?, RELATIONS) {
                if !values(&fields(relation)?, MEMBER_TYPES).all(is_valid) {
                    return Err(Fault::damaged("a relation has a member of no known type"));
                }
            }
        }
        Ok(())
    }
}

/// A message of any schema, whose fields are then found by number.
fn fields(bytes: &[u8]) -> Result<Empty, Fault> {
    Empty::parse_from_bytes(bytes).map_err(Fault::damaged)
}

fn take_fields(rest: &mut &[u8], length: usize, max_length: usize) -> Result<Empty, Fault> {
    if length > max_length {
        return Err(Fault::damaged("a block is larger than the format allows"));
    }
    fields(rest.split_off(..length).ok_or(Fault::CutShort)?)
}

fn values(message: &Empty, field: u32) -> impl Iterator<Item = UnknownValueRef<'_>> {
    message.unknown_fields().iter().filter(move |it| it.0 == field).map(|(_, value)| value)
}

fn bytes(message: &Empty, field: u32) -> impl Iterator<Item = &[u8]> {
    values(message, field).filter_map(|value| match value {
        UnknownValueRef::LengthDelimited(bytes) => Some(bytes),
        _ => None,
    })
}

fn size(message: &Empty, field: u32) -> Result<usize, Fault> {
    match values(message, field).last() {
        Some(UnknownValueRef::Varint(size)) if size <= MAX_BLOB_MESSAGE_SIZE => Ok(size as usize),
        _ => Err(Fault::damaged("a block has no valid size")),
    }
}

fn unpack(block: &Empty) -> Result<Vec<u8>, Fault> {
    let mut packings = [RAW, ZLIB, LZ4, ZSTD, LZMA, BZIP2].into_iter();
    let packed = packings.find_map(|field| Some((field, bytes(block, field).last()?)));
    let (packing, packed) = packed.ok_or_else(|| Fault::damaged("a block is empty"))?;
    // The size is optional, but LZ4 cannot be decompressed without it.
    let stated = size(block, UNPACKED_BYTES);
    let read = |decoder: &mut dyn Read| {
        let mut content = Vec::new();
        decoder.take(MAX_BLOB_MESSAGE_SIZE).read_to_end(&mut content).map_err(Fault::damaged)?;
        Ok(content)
    };
    let content = match (packing, &stated) {
        (RAW, _) => return Ok(packed.to_vec()),
        (ZLIB, _) => read(&mut flate2::bufread::ZlibDecoder::new(packed))?,
        (ZSTD, _) => read(&mut Zstd::new(packed))?,
        (LZ4, &Ok(size)) => lz4_flex::block::decompress(packed, size).map_err(Fault::damaged)?,
        (LZ4, Err(_)) => return Err(Fault::damaged("a block has no valid size")),
        _ => {
            return Err(Fault::WrongKind(
                "PBF blocks packed with zlib, LZ4 or Zstandard, not LZMA or bzip2",
            ));
        }
    };
    if stated.is_ok_and(|size| size != content.len()) {
        return Err(Fault::damaged("a block is not as long as it says"));
    }
    Ok(content)
}
