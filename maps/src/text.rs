//! Makes text from a file, or a file's name, safe to show.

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
