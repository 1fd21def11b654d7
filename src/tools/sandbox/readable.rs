//! What a command may read: the system and the user's tools, but never the repository or the rest of the home.

use std::path::{Path, PathBuf};

use crate::git::Repo;
use crate::system::environment::{home_dir, user_file};

const SYSTEM: &str = "/usr /bin /sbin /lib /lib32 /lib64 /etc /opt /nix /snap \
    /System/Library /Library /Applications /private/etc /private/var/select";

/// Where version managers keep their programs, which they would look for under the throwaway home:
/// each variable, and the folder under the user's home that it stands for when it is not set.
const TOOLCHAINS: [(&str, &str); 5] = [
    ("RUSTUP_HOME", ".rustup"),
    ("CARGO_HOME", ".cargo"),
    ("PYENV_ROOT", ".pyenv"),
    ("RBENV_ROOT", ".rbenv"),
    ("GOMODCACHE", "go/pkg/mod"),
];

/// The toolchain folders that exist, each with the variable that names it.
pub fn toolchains() -> Vec<(&'static str, PathBuf)> {
    let existing = |(variable, under_home): (&'static str, &str)| {
        let named = std::env::var_os(variable).map(PathBuf::from);
        let folder = named.or_else(|| Some(home_dir()?.join(under_home)))?;
        folder.is_dir().then_some((variable, folder))
    };
    TOOLCHAINS.into_iter().filter_map(existing).collect()
}

pub fn paths(repo: &Repo, extra: &[PathBuf]) -> Vec<PathBuf> {
    let toolchains: Vec<_> = toolchains().into_iter().map(|(_, folder)| folder).collect();
    let hidden = hidden_paths(repo, &toolchains);
    let mut paths = Vec::new();
    let system = SYSTEM.split(' ').map(PathBuf::from);
    for folder in system.chain(tool_folders(toolchains)) {
        add_without(&mut paths, folder, &hidden);
    }
    // The user may name a folder inside the repository, such as its installed packages.
    let extra = extra.iter().filter_map(|it| std::path::absolute(it).ok());
    paths.extend(extra.filter(|path| path.exists()));
    paths
}

/// The real paths of what stays hidden even inside a readable folder.
fn hidden_paths(repo: &Repo, toolchains: &[PathBuf]) -> Vec<PathBuf> {
    let mut hidden = vec!["/etc/shadow".into(), "/etc/ssh".into()];
    hidden.push(repo.common_dir.clone());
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
    hidden.iter().flat_map(|path| path.canonicalize()).collect()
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
    folders.retain(|it| it.canonicalize().is_ok_and(|real| !home.starts_with(real)));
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
