//! Files that hold nothing but secrets, known by name.

use crate::text::file_name;

const NAMES: &[&str] = &[
    "id_rsa",
    "id_dsa",
    "id_ecdsa",
    "id_ed25519",
    ".netrc",
    "_netrc",
    ".pgpass",
    ".git-credentials",
    ".pypirc",
    ".envrc",
];
const EXTENSIONS: &[&str] = &[
    "env", "pem", "key", "p8", "p12", "pfx", "ppk", "jks", "keystore",
];
const TEMPLATE_WORDS: &[&str] = &["example", "sample", "template", "dist", "tmpl"];
const SOURCE_EXTENSIONS: &[&str] = &[
    "js", "mjs", "cjs", "ts", "py", "rb", "php", "go", "rs", "md",
];

pub fn is_secret_file(path: &str) -> bool {
    let name = file_name(path).to_ascii_lowercase();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_template = name
        .split(['.', '-', '_'])
        .any(|word| TEMPLATE_WORDS.contains(&word));
    if is_template && name.contains("env") && extension != "local" {
        return false;
    }
    let is_env_variant = [".env.", ".env-", ".env_"]
        .iter()
        .any(|start| name.starts_with(start));
    NAMES.contains(&name.as_str())
        || EXTENSIONS.contains(&extension)
        || (is_env_variant && !SOURCE_EXTENSIONS.contains(&extension))
        || path.ends_with(".aws/credentials")
}
