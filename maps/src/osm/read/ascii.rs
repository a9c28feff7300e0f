//! Reads text in any usual encoding as ASCII. Every key and value that the import acts on is ASCII,
//! so other characters become `?`, and a wrong or missing declaration does no harm.

use std::io::{self, BufRead, Read};

use crate::Fault;

const CHUNK_BYTES: u64 = 64 << 10;
/// The parser holds a whole tag, comment or run of text in memory.
const MAX_TOKEN_BYTES: usize = 4 << 20;
const TOKEN_LIMIT: Fault = Fault::PastLimit("an XML tag, comment or text is at most 4 MiB");

#[derive(Clone, Copy)]
pub(super) struct Encoding {
    mark_bytes: usize,
    unit_bytes: usize,
    big_endian: bool,
}

impl Encoding {
    pub fn of(head: &[u8]) -> Self {
        let (mark_bytes, unit_bytes, big_endian) = match head {
            [0xef, 0xbb, 0xbf, ..] => (3, 1, false),
            [0xff, 0xfe, 0, 0, ..] => (4, 4, false),
            [0, 0, 0xfe, 0xff, ..] => (4, 4, true),
            [0xff, 0xfe, ..] => (2, 2, false),
            [0xfe, 0xff, ..] => (2, 2, true),
            [1..=0x7f, 0, 1..=0x7f, 0, ..] => (0, 2, false),
            [0, 1..=0x7f, 0, 1..=0x7f, ..] => (0, 2, true),
            _ => (0, 1, false),
        };
        Self { mark_bytes, unit_bytes, big_endian }
    }

    /// The characters of the start of a text, after its byte-order mark.
    pub fn first_characters(self, head: &[u8]) -> impl Iterator<Item = u8> {
        self.characters(&head[self.mark_bytes..])
    }

    fn characters(self, bytes: &[u8]) -> impl Iterator<Item = u8> {
        bytes.chunks_exact(self.unit_bytes).map(move |unit| {
            let low = if self.big_endian { unit[unit.len() - 1] } else { unit[0] };
            let sum: u32 = unit.iter().copied().map(u32::from).sum();
            if low.is_ascii() && sum == u32::from(low) { low } else { b'?' }
        })
    }
}

pub(super) struct Ascii<R> {
    source: R,
    encoding: Encoding,
    unread_mark_bytes: usize,
    raw: Vec<u8>,
    text: Vec<u8>,
    consumed: usize,
    token_bytes: usize,
    /// Why reading failed. The parser passes on only that it did.
    pub failure: Option<Fault>,
    pub is_at_end: bool,
}

impl<R: Read> Ascii<R> {
    pub fn new(source: R, encoding: Encoding) -> Self {
        Self {
            source,
            encoding,
            unread_mark_bytes: encoding.mark_bytes,
            raw: Vec::new(),
            text: Vec::new(),
            consumed: 0,
            token_bytes: 0,
            failure: None,
            is_at_end: false,
        }
    }

    pub fn start_token(&mut self) {
        self.token_bytes = 0;
    }

    fn refill(&mut self) -> Result<(), Fault> {
        if self.token_bytes > MAX_TOKEN_BYTES {
            return Err(TOKEN_LIMIT);
        }
        self.raw.clear();
        let mut chunk = self.source.by_ref().take(CHUNK_BYTES);
        chunk.read_to_end(&mut self.raw).map_err(crate::open::fault_of)?;
        let mark_bytes = std::mem::take(&mut self.unread_mark_bytes);
        self.text.clear();
        self.text.extend(self.encoding.characters(&self.raw[mark_bytes..]));
        (self.consumed, self.is_at_end) = (0, self.text.is_empty());
        Ok(())
    }
}

impl<R: Read> BufRead for Ascii<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.consumed == self.text.len()
            && let Err(fault) = self.refill()
        {
            self.failure = Some(fault);
            return Err(io::ErrorKind::Other.into());
        }
        Ok(&self.text[self.consumed..])
    }

    fn consume(&mut self, count: usize) {
        self.consumed += count;
        self.token_bytes += count;
    }
}

impl<R: Read> Read for Ascii<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}
