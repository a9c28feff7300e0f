//! Opens a file, detects its format from its content, and decompresses it while reading.

mod foreign;
mod packing;

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::{Fault, Map, MapError, Options, Progress, file};
use crate::{crop, geojson, json, osm, sumo, text, xml};
pub(crate) use packing::Zstd;

pub(crate) const UNKNOWN_KIND: Fault = Fault::WrongKind(
    "OpenStreetMap data, a SUMO network, GeoJSON, an OBJ or glTF mesh, or a .city",
);
const MAX_UNPACKED_BYTES: u64 = 4 << 30;
const SIZE_LIMIT: Fault = Fault::PastLimit("a map is at most 4 GiB once unpacked");
/// Maps compress about twentyfold. A much higher ratio is rejected long before the size limit is reached.
const MAX_PACKING: u64 = 200;
const PACKING_LIMIT: Fault = Fault::PastLimit("a map unpacks to at most 200 times its size");
const UNCHECKED_PACKING_BYTES: u64 = 16 << 20;
/// Enough bytes to detect every format.
const HEAD_BYTES: u64 = 1024;

/// Reads a city file, or imports OpenStreetMap data, a SUMO network, GeoJSON or a [navigation
/// mesh](crate::open_mesh). The file may be compressed with gzip, bzip2, xz, Zstandard or LZ4. Its name is
/// ignored.
pub fn open(path: impl AsRef<Path>, progress: &mut dyn FnMut(Progress)) -> Result<Map, MapError> {
    open_with(path, &Options::default(), progress)
}

/// Like [`open`], with options that supply or override what the file says.
pub fn open_with(
    path: impl AsRef<Path>,
    options: &Options,
    progress: &mut dyn FnMut(Progress),
) -> Result<Map, MapError> {
    options.check()?;
    let path = path.as_ref();
    let map = unpack(path, |source| match crate::mesh::is_mesh(&source.head) {
        true => crate::mesh::import(source, path),
        false => read_map(source, options, progress),
    });
    let mut map = map.map_err(|fault| fault.in_file(path))?;
    if let Some(credit) = &options.credit {
        map.plan.credit = crate::printable(credit);
    }
    Ok(map)
}

/// The decompressed content of a file.
pub(crate) struct Source<'a> {
    /// The first bytes. They are also returned by `bytes`.
    head: Vec<u8>,
    bytes: Box<dyn Read + 'a>,
    file_bytes: u64,
    taken: &'a Cell<u64>,
}

impl Source<'_> {
    /// Reads all the content, or fails with `limit` if it exceeds `max_bytes`.
    pub fn whole(self, max_bytes: u64, limit: Fault) -> Result<Vec<u8>, Fault> {
        if self.file_bytes > max_bytes {
            return Err(limit);
        }
        let mut bytes = Vec::new();
        self.bytes.take(max_bytes + 1).read_to_end(&mut bytes).map_err(fault_of)?;
        if bytes.len() as u64 > max_bytes { Err(limit) } else { Ok(bytes) }
    }
}

fn read_map(
    source: Source,
    options: &Options,
    progress: &mut dyn FnMut(Progress),
) -> Result<Map, Fault> {
    let whole = |source: Source| source.whole(MAX_UNPACKED_BYTES, SIZE_LIMIT);
    match &source.head[..] {
        head if starts_like(head, file::MAGIC) => {
            let mut map = file::read(&whole(source)?)?;
            if options.keep_left.is_some_and(|keep_left| keep_left != map.plan.keep_left) {
                return Err(crate::options::side_is_fixed());
            }
            options.bbox.map_or(Ok(()), |bbox| crop::crop(&mut map, bbox)).map(|()| map)
        }
        head if json::is_json(head) => {
            let bytes = source.whole(json::MAX_BYTES, json::SIZE_LIMIT)?;
            read_text(bytes, |text| read_json(text, options, progress))
        }
        head if osm::is_opl(head) => {
            read_text(whole(source)?, |text| osm::import(osm::read_opl(&text)?, options, progress))
        }
        head if osm::is_pbf(head) => {
            osm::import(osm::read_pbf(&whole(source)?, progress)?, options, progress)
        }
        head if xml::is_xml(head) => {
            let Source { head, bytes, file_bytes: total, taken } = source;
            check_size(total)?;
            text::reject_utf_32(&head)?;
            let mut report = || progress(Progress { stage: "reading", done: taken.get(), total });
            let mut reader = xml::Reader::new(bytes, &mut report);
            match reader.root()?.as_str() {
                "osm" => osm::import(osm::read_xml(reader)?, options, progress),
                "net" => sumo::import(reader, options),
                other => Err(foreign::by_root(other)),
            }
        }
        head if packing::is_cut_short(head) => Err(Fault::CutShort),
        head => Err(foreign::by_head(head)),
    }
}

fn read_text(
    bytes: Vec<u8>,
    read: impl FnOnce(String) -> Result<Map, Fault>,
) -> Result<Map, Fault> {
    let decoded = text::decode(&bytes)?;
    drop(bytes);
    let mut map = read(decoded.text)?;
    map.warnings.extend(decoded.warning);
    Ok(map)
}

fn read_json(
    text: String,
    options: &Options,
    progress: &mut dyn FnMut(Progress),
) -> Result<Map, Fault> {
    progress(Progress::new("reading", 0, 0));
    let text = json::standard(text);
    let mut objects = json::objects(&text).peekable();
    if matches!(objects.peek(), Some(Ok(first)) if osm::is_json(first)) {
        let extract = osm::read_json(objects)?;
        drop(text);
        osm::import(extract, options, progress)
    } else {
        let document = geojson::parse(objects)?;
        drop(text);
        geojson::import(document, options, progress)
    }
}

/// Calls `read` with a file's decompressed content. An empty file is an error.
pub(crate) fn unpack<T>(
    path: &Path,
    read: impl FnOnce(Source) -> Result<T, Fault>,
) -> Result<T, Fault> {
    if path.is_dir() {
        return Err(Fault::Folder);
    }
    let file = File::open(path).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Fault::Missing,
        _ => Fault::Read(error),
    })?;
    let total = file.metadata().map_err(Fault::Read)?.len();
    let taken = Cell::new(0);
    let (head, source) = peek(Counted { file, taken: &taken })?;
    let source = packing::unpacked(&head, source);
    let (head, source) = peek(Bounded { source, given: 0, taken: &taken })?;
    if head.is_empty() {
        return Err(Fault::Empty);
    }
    read(Source { head, bytes: Box::new(source), file_bytes: total, taken: &taken })
}

fn starts_like(head: &[u8], magic: &[u8]) -> bool {
    head.starts_with(magic) || magic.starts_with(head)
}

fn check_size(file_bytes: u64) -> Result<(), Fault> {
    if file_bytes > MAX_UNPACKED_BYTES { Err(SIZE_LIMIT) } else { Ok(()) }
}

/// Rejects content that is too large, in total or relative to its compressed size.
pub(crate) fn check_unpacked(unpacked_bytes: u64, packed_bytes: u64) -> Result<(), Fault> {
    check_size(unpacked_bytes)?;
    let max_bytes = UNCHECKED_PACKING_BYTES.max(packed_bytes * MAX_PACKING);
    if unpacked_bytes > max_bytes { Err(PACKING_LIMIT) } else { Ok(()) }
}

/// The first bytes of a source, and the source with them put back.
fn peek(mut source: impl Read) -> Result<(Vec<u8>, impl Read), Fault> {
    let mut head = Vec::new();
    source.by_ref().take(HEAD_BYTES).read_to_end(&mut head).map_err(fault_of)?;
    Ok((head.clone(), io::Cursor::new(head).chain(source)))
}

/// Distinguishes operating-system errors, decompression errors and exceeded limits.
pub(crate) fn fault_of(error: io::Error) -> Fault {
    match error.downcast::<Fault>() {
        Ok(fault) => fault,
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Fault::CutShort,
        Err(error) if error.raw_os_error().is_some() => Fault::Read(error),
        Err(error) => Fault::damaged(error),
    }
}

struct Counted<'a> {
    file: File,
    taken: &'a Cell<u64>,
}

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        self.taken.set(self.taken.get() + count as u64);
        Ok(count)
    }
}

/// Fails once a source has produced too many bytes, in total or relative to the bytes `taken` from its file.
struct Bounded<'a> {
    source: Box<dyn Read + 'a>,
    given: u64,
    taken: &'a Cell<u64>,
}

impl Read for Bounded<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.given += count as u64;
        check_unpacked(self.given, self.taken.get()).map_err(io::Error::other)?;
        Ok(count)
    }
}
