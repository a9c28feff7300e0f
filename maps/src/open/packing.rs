//! The supported whole-file compression formats.

use std::io::{self, BufRead, BufReader, Read};

use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

const GZIP: &[u8] = b"\x1f\x8b";
const BZIP2: &[u8] = b"BZh";
const XZ: &[u8] = b"\xfd7zXZ\0";
const LZ4: &[u8] = b"\x04\x22\x4d\x18";
const ZSTD: &[u8] = b"\x28\xb5\x2f\xfd";
/// `pzstd` starts a file with a frame that is to be skipped.
const ZSTD_SKIPPED: &[u8] = b"\x50\x2a\x4d\x18";
/// Four times what xz's highest level needs.
const MAX_XZ_KIB: u32 = 256 << 10;

/// Whether a file ends within the magic bytes of a compression format.
pub(super) fn is_cut_short(head: &[u8]) -> bool {
    [GZIP, BZIP2, XZ, LZ4, ZSTD, ZSTD_SKIPPED].iter().any(|magic| magic.starts_with(head))
}

/// Decompresses a file that starts with `head`. Concatenated streams are read as one.
pub(super) fn unpacked<'a>(head: &[u8], file: impl Read + 'a) -> Box<dyn Read + 'a> {
    let starts = |magic| head.starts_with(magic);
    let file = BufReader::new(file);
    match () {
        () if starts(GZIP) => Box::new(flate2::bufread::MultiGzDecoder::new(file)),
        () if starts(BZIP2) => Box::new(bzip2::bufread::MultiBzDecoder::new(file)),
        () if starts(XZ) => Box::new(lzma_rust2::XzReader::new_mem_limit(file, true, MAX_XZ_KIB)),
        () if starts(LZ4) => Box::new(Lz4(lz4_flex::frame::FrameDecoder::new(file))),
        () if starts(ZSTD) || starts(ZSTD_SKIPPED) => Box::new(Zstd::new(file)),
        () => Box::new(file),
    }
}

/// Continues past the end of a frame, where the library stops.
struct Lz4<R: BufRead>(lz4_flex::frame::FrameDecoder<R>);

impl<R: BufRead> Read for Lz4<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.0.read(buffer)?;
            if count > 0 || buffer.is_empty() || self.0.get_mut().fill_buf()?.is_empty() {
                return Ok(count);
            }
        }
    }
}

/// The library decodes one frame, and leaves the next one and the checksum to its caller.
pub(crate) struct Zstd<R> {
    packed: R,
    frame: FrameDecoder,
}

impl<R: BufRead> Zstd<R> {
    pub fn new(packed: R) -> Self {
        Self { packed, frame: FrameDecoder::new() }
    }

    fn advance(&mut self) -> io::Result<()> {
        let result = match self.frame.is_finished() {
            true => self.frame.reset(&mut self.packed),
            false => {
                let one_block = BlockDecodingStrategy::UptoBlocks(1);
                self.frame.decode_blocks(&mut self.packed, one_block).map(drop)
            }
        };
        match result {
            Ok(()) => Ok(()),
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                length,
                ..
            })) => io::copy(&mut (&mut self.packed).take(length.into()), &mut io::sink()).map(drop),
            Err(_) if self.packed.fill_buf()?.is_empty() => {
                Err(io::ErrorKind::UnexpectedEof.into())
            }
            Err(error) => Err(io::Error::other(error)),
        }
    }
}

impl<R: BufRead> Read for Zstd<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.frame.can_collect() == 0 {
            if self.frame.is_finished() {
                let stated = self.frame.get_checksum_from_data();
                if stated.is_some() && stated != self.frame.get_calculated_checksum() {
                    return Err(io::Error::other("its checksum does not match"));
                }
                if self.packed.fill_buf()?.is_empty() {
                    return Ok(0);
                }
            }
            self.advance()?;
        }
        self.frame.read(buffer)
    }
}
