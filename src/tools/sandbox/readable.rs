//! What a command may read: the system and the user's tools, but never the repository or the rest of the home.

use std::path::{Path, PathBuf};

use super::toolchains::toolchains;
use crate::git::Repo;
use crate::system::environment::{home_dir, user_file};

const SYSTEM: [&str; 15] = [
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc",
    "/opt",
    "/nix",
    "/snap",
    "/System/Library",
    "/Library",
    "/Applications",
    "/private/etc",
    "/private/var/select",
];

pub fn paths(repo: &Repo, extra: &[PathBuf]) -> Vec<PathBuf> {
    let toolchains: Vec<_> = toolchains().into_iter().map(|(_, folder)| folder).collect();
    let hidden = hidden_paths(repo, &toolchains);
    let mut paths = Vec::new();
    for folder in SYSTEM {
        add_without(&mut paths, folder.into(), &hidden);
    }
    for folder in tool_folders(toolchains) {
        add_without(&mut paths, folder, &hidden);
    }
    // The user may name a folder inside the repository, such as its installed packages.
    for path in extra {
        if let Ok(path) = std::path::absolute(path)
            && path.exists()
        {
            paths.push(path);
        }
    }
    paths
}

/// The real paths of what stays hidden even inside a readable folder.
fn hidden_paths(repo: &Repo, toolchains: &[PathBuf]) -> Vec<PathBuf> {
    let mut hidden = vec![
        "/etc/shadow".into(),
        "/etc/ssh".into(),
        repo.common_dir.clone(),
    ];
    if let Some(work_dir) = &repo.work_dir {
        hidden.push(work_dir.clone());
        // The main worktree, if this is a linked one.
        hidden.extend(repo.common_dir.parent().map(Path::to_owned));
    }
    hidden.extend(user_file());
    for folder in toolchains {
        hidden.push(folder.join("credentials"));
        hidden.push(folder.join("credentials.toml"));
    }
    hidden
        .iter()
        .filter_map(|path| path.canonicalize().ok())
        .collect()
}

/// The folders of the user's programs and their libraries, but none that holds the whole home.
fn tool_folders(toolchains: Vec<PathBuf>) -> Vec<PathBuf> {
    let path_variable = std::env::var_os("PATH").unwrap_or_default();
    let on_path: Vec<_> = std::env::split_paths(&path_variable)
        .filter(|folder| folder.is_absolute())
        .collect();
    let mut folders = Vec::new();
    // An installation keeps its libraries beside its `bin`.
    for prefix in on_path.iter().filter_map(|folder| folder.parent()) {
        folders.extend(["lib", "libexec", "include", "pyvenv.cfg"].map(|name| prefix.join(name)));
    }
    folders.extend(on_path);
    folders.extend(toolchains);
    let home = home_dir().and_then(|home| home.canonicalize().ok());
    let home = home.unwrap_or_default();
    folders.retain(|folder| {
        folder
            .canonicalize()
            .is_ok_and(|real| !home.starts_with(real))
    });
    folders
}

/// A sandbox can only allow, so a folder that holds something hidden is allowed child by child.
fn add_without(paths: &mut Vec<PathBuf>, path: PathBuf, hidden: &[PathBuf]) {
    let Ok(real) = path.canonicalize() else {
        return;
    };
    if hidden.iter().any(|secret| real.starts_with(secret))
        || paths.iter().any(|known| path.starts_with(known))
    {
        return;
    }
    if !hidden.iter().any(|secret| secret.starts_with(&real)) {
        paths.push(path);
    } else if !path.is_symlink()
        && let Ok(children) = path.read_dir()
    {
        for child in children.flatten() {
            add_without(paths, child.path(), hidden);
        }
    }
}
