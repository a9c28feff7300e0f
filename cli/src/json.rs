//! JSON that is safe to show in a terminal, and to split into lines.

use serde::Serialize;

/// Whether a character can end a line, control a terminal or reorder the surrounding text.
fn is_unsafe(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
        )
}

/// Serialises to one line of JSON. Escapes more than JSON requires, which is only the first 32 characters.
pub fn to_line(value: &impl Serialize) -> String {
    let plain = serde_json::to_string(value).expect("it holds only numbers, text and lists");
    let mut line = String::with_capacity(plain.len());
    for character in plain.chars() {
        match is_unsafe(character) {
            true => line += &format!("\\u{:04x}", u32::from(character)),
            false => line.push(character),
        }
    }
    line
}
