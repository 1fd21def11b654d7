//! Measures masking on the made-up cases in `tests/fixtures/masking`.
//!
//! Blank lines part the cases, and `«…»` marks a secret. So that no scanner takes the files for a
//! leak, `{a32}` stands for 32 random characters of alphabet `a`, and `{uuid}` for a UUID.

use regex::{Captures, Regex};

use super::mask;

pub const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/masking");
const ALPHABETS: &[(&str, &str)] = &[
    (
        "a",
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789",
    ),
    (
        "b",
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
    ),
    ("d", "0123456789"),
    ("h", "0123456789abcdef"),
    ("H", "0123456789ABCDEF"),
    ("l", "abcdefghijklmnopqrstuvwxyz0123456789"),
    ("U", "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"),
];
/// A secret counts as masked only if no piece of this length is left.
const PIECE: usize = 4;

pub struct Case {
    pub text: String,
    secrets: Vec<String>,
}

impl Case {
    fn new(marked: &str) -> Self {
        let parts: Vec<_> = marked.split(['«', '»']).map(String::from).collect();
        Self {
            text: parts.concat(),
            secrets: parts.into_iter().skip(1).step_by(2).collect(),
        }
    }

    /// Whether every secret is gone or, for a look-alike, nothing has changed.
    pub fn is_masked_rightly(&self) -> bool {
        let masked = super::with_plain_masks(&mask(&self.text)).into_owned();
        if self.secrets.is_empty() {
            return masked == self.text;
        }
        let mut harmless = format!("{} [masked secret] [masked password]", self.text);
        for secret in &self.secrets {
            harmless = harmless.replace(secret, " ");
        }
        let is_left = |piece: &str| masked.contains(piece) && !harmless.contains(piece);
        let shows =
            |secret: &String| (PIECE..=secret.len()).any(|end| is_left(&secret[end - PIECE..end]));
        masked != self.text && !self.secrets.iter().any(shows)
    }
}

pub fn fill(template: &str, seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let template = template.replace("{uuid}", "{h8}-{h4}-{h4}-{h4}-{h12}");
    let placeholder = Regex::new(r"\{([abdhHlU])([0-9]+)\}").unwrap();
    let filled = placeholder.replace_all(&template, |found: &Captures| {
        let (_, alphabet) = ALPHABETS.iter().find(|it| it.0 == &found[1]).unwrap();
        let pick = |_| char::from(*random.choice(alphabet.as_bytes()).unwrap());
        (0..found[2].parse().unwrap()).map(pick).collect::<String>()
    });
    filled.into_owned()
}

/// Each case of the file, once for each of `seeds` sets of random values.
pub fn cases(name: &str, seeds: u64) -> Vec<Case> {
    let file = std::fs::read_to_string(format!("{FOLDER}/{name}.txt")).unwrap();
    let file = file.replace("\r\n", "\n");
    let mut cases = Vec::new();
    for seed in 0..seeds {
        cases.extend(fill(&file, seed).trim_end().split("\n\n").map(Case::new));
    }
    cases
}
