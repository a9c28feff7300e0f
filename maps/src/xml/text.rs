//! Reads text in any usual encoding as UTF-8, a chunk at a time. What is not valid is replaced, so a
//! wrong or missing declaration does no harm.

use std::io::{self, BufRead, Read};

use crate::Fault;
use crate::text::Decoder;

const CHUNK_BYTES: u64 = 64 << 10;
/// The parser holds a whole tag, comment or run of text in memory.
const MAX_TOKEN_BYTES: usize = 4 << 20;
const TOKEN_LIMIT: Fault = Fault::PastLimit("an XML tag, comment or text is at most 4 MiB");

pub(super) struct Text<R> {
    source: R,
    decoder: Decoder,
    raw: Vec<u8>,
    text: String,
    consumed: usize,
    token_bytes: usize,
    /// Why reading failed. The parser passes on only that it did.
    pub failure: Option<Fault>,
    pub is_at_end: bool,
}

impl<R: Read> Text<R> {
    pub fn new(source: R, decoder: Decoder) -> Self {
        let (raw, text) = Default::default();
        Self {
            source,
            decoder,
            raw,
            text,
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

        self.text.clear();
        self.decoder.append(&self.raw, &mut self.text);
        (self.consumed, self.is_at_end) = (0, self.text.is_empty());
        Ok(())
    }
}

impl<R: Read> BufRead for Text<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.consumed == self.text.len()
            && let Err(fault) = self.refill()
        {
            self.failure = Some(fault);
            return Err(io::ErrorKind::Other.into());
        }
        Ok(&self.text.as_bytes()[self.consumed..])
    }

    fn consume(&mut self, count: usize) {
        self.consumed += count;
        self.token_bytes += count;
    }
}

impl<R: Read> Read for Text<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}
