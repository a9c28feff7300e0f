//! Text from files: decoding it, and making it safe to show.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::Fault;

/// The number of bytes used to detect the encoding, starting from the first non-ASCII byte.
const SAMPLE_BYTES: usize = 1 << 20;
/// A file with at least this many valid multi-byte characters per invalid sequence is damaged UTF-8, not
/// another encoding.
const CHARACTERS_PER_FLAW: usize = 4;

/// The text of a file.
#[doc(hidden)]
pub struct Decoded {
    /// The text, without its byte-order mark.
    pub text: String,
    /// A warning that names the encoding, if it was not Unicode and had to be detected.
    pub warning: Option<String>,
}

/// Decodes a whole file. Bytes that are invalid in its encoding are an error.
pub fn decode(bytes: &[u8]) -> Result<Decoded, Fault> {
    reject_utf_32(bytes)?;
    let (encoding, mark_bytes) = Encoding::for_bom(bytes).unwrap_or_else(|| match bytes {
        // Every format starts with an ASCII character.
        [1..=0xff, 0, ..] => (UTF_16LE, 0),
        [0, 1..=0xff, ..] => (UTF_16BE, 0),
        _ => (narrow_encoding(bytes), 0),
    });
    let (bytes, name) = (&bytes[mark_bytes..], encoding.name());
    let Some(text) = encoding.decode_without_bom_handling_and_without_replacement(bytes) else {
        return Err(match str::from_utf8(bytes).map_err(|error| error.error_len()) {
            Err(None) if encoding == UTF_8 => Fault::CutShort,
            _ if encoding.output_encoding() != encoding && bytes.len() % 2 == 1 => Fault::CutShort,
            _ => Fault::damaged(format_args!("it has bytes that are not valid {name}")),
        });
    };
    let warning = (encoding.output_encoding() != UTF_8).then(|| {
        format!(
            "the text is not Unicode, and was read as {name}; if names look wrong, save it as UTF-8"
        )
    });
    Ok(Decoded { text: text.into_owned(), warning })
}

pub(crate) fn reject_utf_32(head: &[u8]) -> Result<(), Fault> {
    match head {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => {
            Err(Fault::Invalid("the text is in UTF-32; save it as UTF-8".into()))
        }
        _ => Ok(()),
    }
}

fn narrow_encoding(bytes: &[u8]) -> &'static Encoding {
    let Some(flaw) = str::from_utf8(bytes).err().filter(|error| error.error_len().is_some()) else {
        return UTF_8;
    };
    // The start of the line, so that the detector sees whole words.
    let start = bytes[..Encoding::ascii_valid_up_to(bytes)].iter().rposition(|&byte| byte == b'\n');
    let start = start.unwrap_or(0).max(flaw.valid_up_to().saturating_sub(SAMPLE_BYTES / 2));
    let sample = &bytes[start..bytes.len().min(start + SAMPLE_BYTES)];
    let sound =
        |chunk: std::str::Utf8Chunk| chunk.valid().chars().filter(|it| !it.is_ascii()).count();
    let flaws = sample.utf8_chunks().filter(|chunk| !chunk.invalid().is_empty()).count();
    if sample.utf8_chunks().map(sound).sum::<usize>() >= CHARACTERS_PER_FLAW * flaws {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(sample, start + sample.len() == bytes.len());
    detector.guess(None, Utf8Detection::Deny)
}

/// The first byte that is not white space, part of a byte-order mark, or the zero half of a wide character.
pub(crate) fn first_sign(head: &[u8]) -> Option<u8> {
    let is_blank = |byte: &u8| {
        matches!(byte, 0 | 0xef | 0xbb | 0xbf | 0xfe | 0xff) || byte.is_ascii_whitespace()
    };
    head.iter().copied().find(|byte| !is_blank(byte))
}

/// Escapes characters that could break a line or control a terminal. Applying it twice has no further effect.
pub fn printable(text: &str) -> String {
    let mut shown = String::new();
    for character in text.chars() {
        let reorders = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if character.is_control() || reorders {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}
