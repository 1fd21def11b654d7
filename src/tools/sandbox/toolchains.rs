//! Where version managers keep their programs, which they would look for under the throwaway home.

use std::path::PathBuf;

use crate::system::environment::home_dir;

/// Each variable, and the folder under the home that it stands for when it is not set.
const USUAL: [(&str, &str); 5] = [
    ("RUSTUP_HOME", ".rustup"),
    ("CARGO_HOME", ".cargo"),
    ("PYENV_ROOT", ".pyenv"),
    ("RBENV_ROOT", ".rbenv"),
    ("GOMODCACHE", "go/pkg/mod"),
];

/// The folders that exist, each with the variable that names it.
pub fn toolchains() -> Vec<(&'static str, PathBuf)> {
    let mut found = Vec::new();
    for (variable, under_home) in USUAL {
        let folder = match std::env::var_os(variable) {
            Some(folder) => Some(PathBuf::from(folder)),
            None => home_dir().map(|home| home.join(under_home)),
        };
        if let Some(folder) = folder
            && folder.is_dir()
        {
            found.push((variable, folder));
        }
    }
    found
}
