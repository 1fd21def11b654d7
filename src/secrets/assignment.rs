//! The ways in which languages and configuration files give a value to a name.

use super::cursor::Cursor;
use super::literal::Literal;
use super::name::{self, Name};
use super::secret::Secret;
use super::value::{Expected, is_word_byte};
use super::{entry, guess};
use crate::text::has_any;

/// Longest first, where one starts another.
const SIGNS: &[&str] = &[
    "===", "==", "=>", "=", ":=", ":-", ":", "?=", "||=", "!==", "!=", "<-",
];
const FALLBACKS: &[&str] = &["||", "??", "?:", "or ", ".unwrap_or(", ".orElse(", "{"];
/// With one of these earlier on the line, a blank is enough between a name and its value.
const DIRECTIVES: &[&str] = &[
    "ENV ",
    "setenv ",
    "set ",
    "_header ",
    "login ",
    "Authorization",
    "authorization:",
];
/// Calls whose last argument is a password, after a user's name.
const SIGN_INS: &[&str] = &[
    "auth",
    "login",
    "credential",
    "credentials",
    "getconnection",
];

/// The secret that is given to `name`, if one is.
pub fn secret_of(name: &Name) -> Option<Secret> {
    let mut cursor = name.after();
    let is_quoted = cursor.eat_any(&["\"", "'", "\\\""]);
    let as_named = |literal: Option<Literal>| {
        let literal = literal.filter(Literal::may_be_secret)?;
        let expected = name::expected_of(name.written());
        let secret = if expected.is_some_and(|it| literal.is_secret(it)) {
            Secret::named(literal.span)
        } else if guess::is_secret_of(name.written(), &literal) {
            Secret::guessed(literal.span)
        } else {
            return None;
        };
        (!name.is_in_resource_name()).then_some(secret)
    };

    if let Some(mut value) = after_sign(cursor) {
        value.eat("ConvertTo-SecureString ");
        return as_named(Literal::read(value))
            .or_else(|| as_named(entry::value_below(value)))
            .or_else(|| as_named(entry::value_of_entry(value)))
            .or_else(|| sign_in(name, value));
    }
    if cursor.peek() == Some(b'(') && !is_quoted {
        return as_named(only_argument(cursor)).or_else(|| sign_in(name, cursor));
    }
    as_named(entry::value_of_entry(cursor))
        .or_else(|| as_named(fallback(cursor)))
        .or_else(|| as_named(element_text(name, cursor)))
        .or_else(|| match is_quoted {
            true => as_named(second_argument(name, cursor)),
            false => as_named(after_blank(name, cursor)),
        })
        .or_else(|| next_word(name, cursor))
}

/// Where the value starts in `name = …`, `name: …` or `name: Type = …`.
fn after_sign(mut cursor: Cursor) -> Option<Cursor> {
    cursor.take_up_to(6, |byte| matches!(byte, b'[' | b']' | b'0'..=b'9'));
    // `::` is a path, and ` :x` is a symbol or a port.
    let has_gap = cursor.skip_blanks();
    if let [b':', next, ..] = *cursor.rest()
        && (next == b':' || has_gap && is_word_byte(next))
    {
        return None;
    }
    let mut typed = cursor;
    if typed.eat_any(&[":", "string ", "As ", "{ get;"]) {
        typed.take_up_to(32, |it| {
            it.is_ascii_alphabetic() || b" &'[]<>|?;}".contains(&it)
        });
        if typed.rest().starts_with(b"= ") {
            cursor = typed;
        }
    }
    if !cursor.eat_any(SIGNS) {
        return None;
    }
    cursor.skip_blanks();
    Some(cursor)
}

/// `setPassword("…")`.
fn only_argument(mut cursor: Cursor) -> Option<Literal> {
    cursor.eat("(");
    Literal::quoted(cursor).filter(|it| it.after.peek() == Some(b')'))
}

/// `define('NAME', '…')` or `getenv("NAME", default="…")`.
fn second_argument<'t>(name: &Name, mut cursor: Cursor<'t>) -> Option<Literal<'t>> {
    if !cursor.eat(",") {
        return None;
    }
    cursor.skip_blanks();
    let value = Literal::quoted(cursor).filter(Literal::may_be_secret)?;
    let opening = name
        .line_before()
        .trim_end_matches(['"', '\'', ' ', '@', '#']);
    // Without a callee it is a list, perhaps of names.
    let callee = opening.strip_suffix('(')?;
    callee
        .bytes()
        .last()
        .is_some_and(is_word_byte)
        .then_some(value)
}

/// `env.NAME || "…"` or `getenv("NAME") or "…"`.
fn fallback(mut cursor: Cursor) -> Option<Literal> {
    cursor.eat_any(&[")", "]"]);
    cursor.skip_blanks();
    if !cursor.eat_any(FALLBACKS) {
        return None;
    }
    cursor.skip_blanks();
    Literal::quoted(cursor)
}

/// `<password>…</password>` or `<entry name="password">…</entry>`.
fn element_text<'t>(name: &Name, mut cursor: Cursor<'t>) -> Option<Literal<'t>> {
    if !matches!(cursor.peek(), Some(b' ' | b'>')) {
        return None;
    }
    cursor.take_up_to(64, |byte| !matches!(byte, b'>' | b'<' | b'\n'));
    if !cursor.eat(">") {
        return None;
    }
    let value = Literal::element_text(cursor).filter(Literal::may_be_secret)?;
    let (_, tag) = name.line_before().rsplit_once('<')?;
    let is_tag = tag.bytes().all(|byte| is_word_byte(byte) || byte == b':');
    (is_tag || tag.ends_with("name=\"") || tag.ends_with("key=\"")).then_some(value)
}

/// `PASSWORD '…'`, `--password …`, `ENV API_KEY …` or `requirepass …`.
fn after_blank<'t>(name: &Name, mut cursor: Cursor<'t>) -> Option<Literal<'t>> {
    if !cursor.skip_blanks() || cursor.peek() == Some(b'`') {
        return None;
    }
    cursor.eat_any(&["BY ", "by "]);
    let value = Literal::read(cursor).filter(Literal::may_be_secret)?;
    if value.is_quoted {
        return Some(value);
    }
    // In a sentence, a bare word after the name is only the next word.
    let before = name.line_before();
    let is_option = name.written().starts_with('-');
    let is_setting = before.trim().is_empty() && value.after.ends_line();
    let is_next_option =
        value.value().starts_with("--") || value.value().contains("=") && is_option;
    ((is_option || is_setting || has_any(before, DIRECTIVES)) && !is_next_option).then_some(value)
}

/// In any other syntax, or in a sentence, a word that follows the name and can only be a password.
fn next_word(name: &Name, mut cursor: Cursor) -> Option<Secret> {
    cursor.take_up_to(12, |byte| b" \t}]\"',0".contains(&byte));
    let word = Literal::bare(cursor).filter(|_| cursor.at > name.span.end)?;
    let is_for_password = name.written().eq_ignore_ascii_case("secret")
        || name::expected_of(name.written()) == Some(Expected::Password);
    (is_for_password && guess::is_disguised_word(word.value())).then(|| Secret::guessed(word.span))
}

/// `login("user", "…")` or `auth=("user", "…")`.
fn sign_in(name: &Name, mut cursor: Cursor) -> Option<Secret> {
    if !cursor.eat("(") {
        return None;
    }
    let arguments = cursor;
    let inside = cursor.take(|byte| !matches!(byte, b'(' | b')' | b'\n'));
    let mut last = Cursor::new(cursor.text, arguments.at + inside.rfind(',')? + 1);
    last.skip_blanks();
    let value = Literal::quoted(last).filter(|it| it.after.peek() == Some(b')'))?;
    let callee = name.written().to_ascii_lowercase();
    let signs_in = SIGN_INS.iter().any(|ending| callee.ends_with(ending));
    if !signs_in || callee.ends_with("noauth") {
        return None;
    }
    guess::password(value)
}
