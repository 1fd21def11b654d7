//! Files such as `.env`, which hold nothing but secrets: which they are, and the passwords in them.

use std::collections::HashSet;
use std::ops::Range;

use super::named;
use super::reader::{Cursor, Literal};
use super::secret::{Proof, Secret};
use super::value::{self, Expected, SHORTEST, is_word_byte};
use crate::text::{file_name, has_any, is_among};

const NAMES: &str = "id_rsa id_dsa id_ecdsa id_ed25519 .netrc _netrc .pgpass \
    .git-credentials .pypirc .envrc";
const EXTENSIONS: &str = "env pem key p8 p12 pfx ppk jks keystore";
const TEMPLATE_WORDS: &str = "example sample template dist tmpl";
const SOURCE_EXTENSIONS: &str = "js mjs cjs ts py rb php go rs md";

/// A value made of these alone is a default or a note to fill it in.
const STOCK_WORDS: &str = "password passwd pass secret key token change replace insert enter \
    set me my this here your in not a so todo sample default test testing dev development local \
    production insecure db api app client user root admin guest postgres mysql mariadb redis \
    mongo rabbitmq minioadmin docker required optional enabled disabled undefined always \
    prompt";
/// Bundlers hand settings with these prefixes to every browser.
const PUBLIC_PREFIXES: &str = "NEXT_PUBLIC_ NUXT_PUBLIC_ EXPO_PUBLIC_ PUBLIC_ VITE_ \
    REACT_APP_ VUE_APP_ GATSBY_";
/// Services whose settings with these in their names are made for clients to carry.
const PUBLIC_SETTINGS: &[&str] = &["SENTRY_DSN", "SUPABASE_ANON_KEY"];

pub fn is_secret_file(path: &str) -> bool {
    let name = file_name(path).to_ascii_lowercase();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_template = name
        .split(['.', '-', '_'])
        .any(|word| is_among(word, TEMPLATE_WORDS));
    if is_template && name.contains("env") && extension != "local" {
        return false;
    }
    let is_env_variant = [".env.", ".env-", ".env_"]
        .iter()
        .any(|start| name.starts_with(start));
    is_among(&name, NAMES)
        || is_among(extension, EXTENSIONS)
        || (is_env_variant && !is_among(extension, SOURCE_EXTENSIONS))
        || path.ends_with(".aws/credentials")
}

/// The secrets of the file that are worth stopping a push for, among `masked` and beyond them.
/// A value here is never code, so even a plain word counts.
pub fn passwords(path: &str, text: &str, masked: &[Secret]) -> Vec<Secret> {
    // Frameworks tell people to commit `.env.test`, and to keep real values in `.env.test.local`.
    let file_words = value::words(file_name(path));
    let has_word = |wanted: &str| file_words.iter().any(|word| word == wanted);
    if (has_word("test") || has_word("testing")) && !has_word("local") {
        return Vec::new();
    }

    let mut spans = Vec::new();
    let mut open_values = HashSet::new();
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let content = line.trim_start_matches('\u{feff}');
        let cursor = Cursor::new(text, start + line.len() - content.len());
        start += line.len();
        match setting(file_name(path), cursor) {
            Some((name, span)) if is_secret_setting(name, &text[span.clone()]) => spans.push(span),
            Some((_, span)) => _ = open_values.insert(&text[span]),
            None => {}
        }
    }

    spans.extend(
        masked
            .iter()
            .filter(|it| matches!(it.proof, Proof::Likely | Proof::Named))
            .map(|it| it.span.clone()),
    );
    spans.retain(|span| {
        let value = &text[span.clone()];
        let before = Cursor::new(text, span.start).line_before();
        let name = before.trim_start().trim_start_matches("export ");
        let is_public = PUBLIC_PREFIXES.split(' ').any(|it| name.starts_with(it))
            || has_any(name, PUBLIC_SETTINGS);
        // A password that is also the name of the user or the database.
        let is_echo = !value::looks_random(value) && open_values.contains(value)
            || before.ends_with(&format!("/{value}:"));
        !is_public && !is_echo && !is_stand_in(value)
    });
    let as_password = |span| Secret {
        span,
        kind: "password or key",
        proof: Proof::Named,
    };
    spans.into_iter().map(as_password).collect()
}

/// The name and the value of the line at `cursor`.
fn setting<'t>(file: &str, mut cursor: Cursor<'t>) -> Option<(&'t str, Range<usize>)> {
    cursor.skip_blanks();
    cursor.eat("export ");
    let name = match file {
        "master.key" => "master key",
        ".pgpass" => {
            // Host, port, database and user come first.
            for _ in 0..4 {
                cursor.take(|byte| byte != b':' && byte != b'\n' && byte != b'#');
                if !cursor.eat(":") {
                    return None;
                }
            }
            "password"
        }
        _ => {
            if file.ends_with("netrc") {
                let mut line = cursor;
                cursor.at += line.take(|byte| byte != b'\n').find("password ")?;
            }
            let name = cursor.take(|byte| is_word_byte(byte) || byte == b'.' || byte == b'-');
            let sign = cursor.take(|byte| matches!(byte, b' ' | b'\t' | b'=' | b':'));
            // A line of a certificate can start like a name.
            if sign.is_empty() {
                return None;
            }
            name
        }
    };
    if let Some(quoted) = Literal::quoted(cursor) {
        return Some((name, quoted.span));
    }
    let rest = &cursor.text[cursor.at..];
    let word = rest.split(char::is_whitespace).next()?;
    let is_comment = word.starts_with('#');
    (!is_comment).then(|| (name, cursor.at..cursor.at + word.len()))
}

fn is_secret_setting(name: &str, value: &str) -> bool {
    let Some(expected) = named::expected_of(name) else {
        return false;
    };
    // `TLS_SECRET=web-tls` names a secret that is kept elsewhere.
    let is_name = value.contains(['-', '_', '/']) && value::reads_as_words(value);
    if is_name && expected != Expected::Password {
        return false;
    }
    let is_chosen = expected == Expected::Password || name.to_ascii_lowercase().ends_with("secret");
    if !is_chosen {
        return value::is_secret(value, expected);
    }
    // A value with spaces is a passphrase here, not a sentence.
    value.len() >= SHORTEST && !value::is_something_else(&value.replace(' ', ""))
}

fn is_stand_in(value: &str) -> bool {
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let is_stock = !has_digit
        && value::words(value)
            .iter()
            .all(|it| is_among(it, STOCK_WORDS));
    is_stock || value::is_made_up(value) || value.starts_with("encrypted:")
}
