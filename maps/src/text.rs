//! Text from files: decoding it, and making it safe to show.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// Turns the chunks of a file into UTF-8, without its byte-order mark.
pub(crate) enum Decoder {
    Usual(encoding_rs::Decoder),
    Utf32(fn([u8; 4]) -> u32),
}

impl Decoder {
    /// For a file that starts so. It is in the encoding `narrow` unless that start says otherwise.
    pub fn new(head: &[u8], narrow: &'static Encoding) -> Self {
        let encoding = match head {
            [0xff, 0xfe, 0, 0, ..] => return Self::Utf32(u32::from_le_bytes),
            [0, 0, 0xfe, 0xff, ..] => return Self::Utf32(u32::from_be_bytes),
            [1..=0xff, 0, 1..=0xff, 0, ..] => UTF_16LE,
            [0, 1..=0xff, 0, 1..=0xff, ..] => UTF_16BE,
            _ => narrow,
        };
        Self::Usual(encoding.new_decoder())
    }

    /// Every chunk but the last has a multiple of four bytes.
    pub fn append(&mut self, chunk: &[u8], text: &mut String) {
        match self {
            Self::Usual(decoder) => {
                text.reserve(decoder.max_utf8_buffer_length(chunk.len()).unwrap_or(0));
                _ = decoder.decode_to_string(chunk, text, false);
            }
            Self::Utf32(code) => {
                let characters = chunk.as_chunks().0.iter().map(|&unit| char::from_u32(code(unit)));
                text.extend(characters.flatten().filter(|&character| character != '\u{feff}'));
            }
        }
    }
}

/// The text of a whole file. One that is no form of Unicode is taken for Windows-1252.
pub(crate) fn decode(bytes: &[u8]) -> String {
    let is_utf8 =
        std::str::from_utf8(bytes).map_or_else(|error| error.error_len().is_none(), |_| true);
    let (mut decoder, mut text) =
        (Decoder::new(bytes, if is_utf8 { UTF_8 } else { WINDOWS_1252 }), String::new());
    bytes.chunks(1 << 20).for_each(|chunk| decoder.append(chunk, &mut text));
    text
}

/// Escapes whatever could break a line or steer a terminal. Doing so twice changes nothing more.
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
