//! What a name says about its value: `DB_PASSWORD` holds a secret, and `passwordRegex` does not.

use std::ops::Range;

use super::cursor::Cursor;
use super::value::{Expected, is_word_byte};
use crate::text::is_among;

const LONGEST_PART: usize = 64;

const PASSWORD_ENDINGS: &str = "password passwd passphrase requirepass storepass keypass \
    masterauth bindpw rootpw dbpass";
const PASSWORD_WORDS: &str = "pass pwd pw psk identified";
const KEY_PARTS: &str = "secret token credential passw _pass _pwd _keys apikey \
    accesskey accountkey privatekey authkey appkey";
/// These name a secret only with another word, or with a long value.
const VAGUE_WORDS: &str = "key keys auth salt sig";
/// After the word that matters, these change nothing.
const NEUTRAL_WORDS: &str = "prod production staging dev test live value text plain confirm \
    confirmation again old new";
/// As the last word, these make it a fact about a secret.
const FACTS: &str = "id ids name names url uri path file dir regex regexp re pattern chars \
    alphabet format type header prefix label message address arn ref fingerprint thumbprint \
    digest checksum sha version algorithm alg at time date class selector endpoint manager";
/// Before `key`, these make it one that is meant to be seen.
const OPEN_KEYS: &str = "public pub publishable site cache idempotency foreign sort partition \
    row object gpg topology";
/// Before `password`, these tend to make it a message or a switch.
const ABOUT_PASSWORDS: &str = "forgot reset change invalid wrong incorrect error show hide enter \
    get has is use";
/// Before `pass`, these give the word another sense.
const OTHER_PASSES: &str = "fastcgi uwsgi grpc render first second last";

pub struct Name<'t> {
    pub text: &'t str,
    pub span: Range<usize>,
}

fn is_name_byte(byte: u8) -> bool {
    is_word_byte(byte) || matches!(byte, b'-' | b'.')
}

impl<'t> Name<'t> {
    pub fn around(text: &'t str, at: usize) -> Self {
        let before = text.as_bytes()[..at].iter().rev().take(LONGEST_PART);
        let start = at - before.take_while(|byte| is_name_byte(**byte)).count();
        let end = at
            + Cursor::new(text, at)
                .take_up_to(LONGEST_PART, is_name_byte)
                .len();
        Self {
            text,
            span: start..end,
        }
    }

    pub fn written(&self) -> &'t str {
        &self.text[self.span.clone()]
    }

    pub fn line_before(&self) -> &'t str {
        Cursor::new(self.text, self.span.start).line_before()
    }

    /// As in `arn:aws:secretsmanager:…:secret:…` or Helm's `checksum/secret`.
    pub fn is_in_resource_name(&self) -> bool {
        let word = self.line_before().rsplit([' ', '"', '\'', '=']).next();
        word.is_some_and(|word| word.starts_with("arn:") || word == "checksum/")
    }

    pub fn after(&self) -> Cursor<'t> {
        Cursor::new(self.text, self.span.end)
    }
}

/// In lower case and without digits: `DBPassword2` gives `db` and `password`.
pub fn words(name: &str) -> Vec<String> {
    let bytes = name.as_bytes();
    let mut spaced = String::new();
    for (at, byte) in bytes.iter().enumerate() {
        let follows_lower = at > 0 && bytes[at - 1].is_ascii_lowercase();
        let leads_lower = bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
        if !byte.is_ascii_alphabetic()
            || byte.is_ascii_uppercase() && (follows_lower || leads_lower)
        {
            spaced.push(' ');
        }
        if byte.is_ascii_alphabetic() {
            spaced.push(char::from(byte.to_ascii_lowercase()));
        }
    }
    spaced.split_whitespace().map(String::from).collect()
}

/// `None` for a name that holds no secret.
pub fn expected_of(name: &str) -> Option<Expected> {
    let mut words = words(name);
    while words.pop_if(|word| is_among(word, NEUTRAL_WORDS)).is_some() {}
    let (last, earlier) = words.split_last()?;
    let previous = earlier.last().map_or("", String::as_str);
    // Vault's `secret_id` is the credential itself.
    if is_among(last, FACTS) && (previous, last.as_str()) != ("secret", "id") {
        return None;
    }
    if last == "pass" && is_among(previous, OTHER_PASSES) {
        return None;
    }
    let is_password =
        PASSWORD_ENDINGS.split(' ').any(|it| last.ends_with(it)) || is_among(last, PASSWORD_WORDS);
    if is_password && !is_among(previous, ABOUT_PASSWORDS) {
        return Some(Expected::Password);
    }
    let mut pairs = words.windows(2);
    if pairs.any(|pair| is_among(&pair[1], "key keys") && is_among(&pair[0], OPEN_KEYS)) {
        return None;
    }
    let name = name.to_ascii_lowercase();
    let is_kind_of_key = words[1..].iter().any(|word| word == "key");
    if is_password || is_kind_of_key || KEY_PARTS.split(' ').any(|part| name.contains(part)) {
        return Some(Expected::Key);
    }
    is_among(last, VAGUE_WORDS).then_some(Expected::LongKey)
}
