//! Passwords on a command line: behind a short option that means something else to other programs, or piped in.

use super::cursor::Cursor;
use super::guess;
use super::literal::Literal;
use super::secret::Secret;
use crate::text::has_any;

/// `cursor` is past the program's name. An option without a blank is joined to its value.
pub fn password(mut cursor: Cursor, options: &[&str]) -> Option<Secret> {
    let start = cursor.at;
    let arguments = cursor.take(|byte| !matches!(byte, b'\n' | b'|' | b';' | b'&'));
    let (mut value, option) = arguments.match_indices('-').find_map(|(at, _)| {
        let mut value = Cursor::new(cursor.text, start + at);
        let starts_word = cursor.text[..value.at].ends_with(' ');
        let option = options
            .iter()
            .find(|option| starts_word && value.eat(option))?;
        Some((value, option))
    })?;
    if option.contains('u') {
        // The option takes `user:password`.
        value.take(|byte| byte.is_ascii_graphic() && byte != b':');
        if !value.eat(":") {
            return None;
        }
    }
    guess::password(Literal::read(value)?)
}

/// `echo … | docker login`. `cursor` is past the `echo `.
pub fn piped_password(mut cursor: Cursor) -> Option<Secret> {
    cursor.eat("-n ");
    let mut value = Literal::read(cursor)?;
    let mut rest = value.after;
    rest.skip_blanks();
    if !rest.eat("| ") {
        return None;
    }
    let reader = rest.take(|byte| !matches!(byte, b'\n' | b'|' | b';' | b'&'));
    if !has_any(reader, &["passw", "login", "sudo -S"]) {
        return None;
    }
    if reader.contains("chpasswd") {
        value.span.start += value.value().find(':')? + 1;
    }
    guess::password(value).map(|it| Secret::guessed(it.span))
}
