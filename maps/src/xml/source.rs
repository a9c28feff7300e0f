//! The parser's input: decoded as the document declares, and in tokens of a bounded size.

use std::io::{self, BufRead, BufReader, Read};

use quick_xml::encoding::{DecodingReader, EncodingError};

use crate::Fault;

const CHUNK_BYTES: usize = 64 << 10;
/// The parser holds a whole tag, comment or run of text in memory.
const MAX_TOKEN_BYTES: usize = 4 << 20;
const TOKEN_LIMIT: Fault = Fault::PastLimit("an XML tag, comment or text is at most 4 MiB");

pub(super) struct Source<R> {
    pub decoder: DecodingReader<BufReader<Watched<R>>>,
    token_bytes: usize,
    /// Why reading failed. The parser passes on only that it did.
    pub failure: Option<Fault>,
    pub is_at_end: bool,
}

/// Records when the input ends. A character that is invalid only at the end was truncated.
pub(super) struct Watched<R> {
    bytes: R,
    has_ended: bool,
}

impl<R: Read> Read for Watched<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        self.has_ended = count == 0;
        Ok(count)
    }
}

impl<R: Read> Source<R> {
    pub fn new(bytes: R) -> Self {
        let decoder = DecodingReader::new(BufReader::with_capacity(
            CHUNK_BYTES,
            Watched { bytes, has_ended: false },
        ));
        Self { decoder, token_bytes: 0, failure: None, is_at_end: false }
    }

    pub fn start_token(&mut self) {
        self.token_bytes = 0;
    }

    fn refill(&mut self) -> Result<(), Fault> {
        if self.token_bytes > MAX_TOKEN_BYTES {
            return Err(TOKEN_LIMIT);
        }
        match self.decoder.fill_buf() {
            Ok(text) => self.is_at_end = text.is_empty(),
            Err(error) if error.get_ref().is_some_and(|cause| cause.is::<EncodingError>()) => {
                let (name, raw) = (self.decoder.encoding().name(), self.decoder.get_ref());
                if raw.get_ref().has_ended {
                    return Err(Fault::CutShort);
                }
                return Err(Fault::Invalid(format!(
                    "the text is not valid {name}; save it as UTF-8, or name its \
                     encoding in its first line, as in <?xml version=\"1.0\" encoding=\"GBK\"?>"
                )));
            }
            Err(error) => return Err(crate::open::fault_of(error)),
        }
        Ok(())
    }
}

impl<R: Read> BufRead for Source<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if let Err(fault) = self.refill() {
            self.failure = Some(fault);
            return Err(io::ErrorKind::Other.into());
        }
        self.decoder.fill_buf()
    }

    fn consume(&mut self, count: usize) {
        self.decoder.consume(count);
        self.token_bytes += count;
    }
}

impl<R: Read> Read for Source<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}
