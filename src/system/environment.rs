//! The environment, and the folders that it names.

use std::path::PathBuf;

/// A variable that is set and not blank.
pub fn env_text(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?;
    Some(value.to_string_lossy().trim().to_owned()).filter(|value| !value.is_empty())
}

pub fn home_dir() -> Option<PathBuf> {
    std::env::home_dir().filter(|home| home.is_absolute())
}

/// On the PATH, or else where installers usually put it, since a GUI git client has a short PATH.
pub fn find_program(name: &str) -> Option<PathBuf> {
    let home = home_dir().unwrap_or_default();
    let usual = [
        home.join(".local/bin"),
        home.join(".claude/local"),
        "/opt/homebrew/bin".into(),
    ];
    let mut candidates = usual.into_iter().filter(|folder| folder.is_absolute());
    which::which(name)
        .ok()
        .or_else(|| candidates.find_map(|it| which::which(it.join(name)).ok()))
}

fn our_folder(variable: &str, under_home: &str) -> Option<PathBuf> {
    let folder = match env_text(variable).map(PathBuf::from) {
        Some(named) if named.is_absolute() => named,
        _ => home_dir()?.join(under_home),
    };
    Some(folder.join("diff-review"))
}

pub fn user_file() -> Option<PathBuf> {
    Some(our_folder("XDG_CONFIG_HOME", ".config")?.join("config.yml"))
}

pub fn cache_dir() -> Option<PathBuf> {
    our_folder("XDG_CACHE_HOME", ".cache")
}

pub fn data_dir() -> Option<PathBuf> {
    our_folder("XDG_DATA_HOME", ".local/share")
}

pub fn expand_home(path: String) -> PathBuf {
    path.strip_prefix("~/")
        .and_then(|rest| Some(home_dir()?.join(rest)))
        .unwrap_or_else(|| path.into())
}
