//! Puts the shims in git's template folder, which each new repository starts as a copy of.
//! A global `core.hooksPath` would be simpler, but it hides every repository's own hooks.

use std::path::{Path, PathBuf};

use super::shim::{AHEAD, PRE_PUSH, quoted_path};
use super::slot::{self, Slot};
use super::template::{self, mark_as_made, remove_if_as_made};
use crate::error::{Context, Error, Result};
use crate::system::environment;

const SETTING: &str = "init.templateDir";

fn own_folder() -> Result<PathBuf> {
    let data = environment::data_dir().ok_or_else(|| {
        Error::new("there is no home folder for git's template").hint("Set XDG_DATA_HOME.")
    })?;
    Ok(data.join("git-template"))
}

/// The folder that the user's own git settings name.
fn users_folder() -> Option<PathBuf> {
    let setting = template::setting(SETTING)?;
    (!setting.is_system_wide).then_some(setting.path)
}

/// Says what was done.
pub fn install_globally(adds_ahead: bool) -> Result<String> {
    let own = own_folder()?;
    let named = users_folder();
    let folder = named.clone().unwrap_or_else(|| own.clone());
    if !folder.is_absolute() {
        return Err(Error::new(format!(
            "no hook was installed: {SETTING} is {}, which is not an absolute path",
            quoted_path(&folder)
        ))
        .hint(format!(
            "Make it one, or run `git config --global --unset {SETTING}`."
        )));
    }
    if folder == own && !own.exists() {
        template::copy_default(&own)?;
        mark_as_made(&own)?;
    }
    let hooks = folder.join("hooks");
    for needed in [&folder, &hooks] {
        if !needed.exists() {
            std::fs::create_dir_all(needed)
                .context(format_args!("cannot make {}", needed.display()))?;
            mark_as_made(needed)?;
        }
    }
    let mut done = slot::fill_all(&hooks, &slot::wanted(&hooks, adds_ahead))?;
    if named.is_none() {
        let command = format!("git config --global {SETTING} {}", quoted_path(&own));
        template::configure(&[SETTING, &own.to_string_lossy()])
            .map_err(|error| error.hint(format!("Make this setting yourself: `{command}`.")))?;
        done.push(format!("Set {SETTING} to {}.", own.display()));
    }
    Ok(done.join("\n"))
}

/// Says what was done, or nothing if there was nothing to undo.
pub fn uninstall_globally() -> Result<Vec<String>> {
    let own = own_folder()?;
    let named = users_folder().filter(|folder| folder.is_absolute());
    let mut done = Vec::new();
    // The setting may have been changed since, so our own folder is looked at in any case.
    for folder in named.iter().chain([&own]) {
        done.extend(clear(folder)?);
    }
    if named.as_ref() != Some(&own) {
        return Ok(done);
    }
    if !own.exists() {
        template::configure(&["--unset", SETTING])?;
        done.push(format!("Unset {SETTING}."));
    } else if !done.is_empty() {
        done.push(format!(
            "Kept {SETTING} and {}, which you have changed.",
            own.display()
        ));
    }
    Ok(done)
}

fn clear(folder: &Path) -> Result<Vec<String>> {
    let hooks = folder.join("hooks");
    let mut done = Vec::new();
    for hook in [PRE_PUSH].into_iter().chain(AHEAD) {
        let slot = Slot::new(&hooks, hook);
        if slot.had_shim {
            done.push(slot.clear()?);
        }
    }
    remove_if_as_made(&hooks)?;
    remove_if_as_made(folder)?;
    Ok(done)
}

/// What would keep a new repository from running the template's hooks.
pub fn global_warnings() -> Vec<String> {
    let mut warnings = Vec::new();
    if let Some(setting) = template::setting("core.hooksPath") {
        let scope = if setting.is_system_wide {
            "--system"
        } else {
            "--global"
        };
        warnings.push(format!(
            "core.hooksPath is {}, so git will not run the hooks of a new clone; \
             run `git config {scope} --unset core.hooksPath`, or add this line to the pre-push \
             hook in that folder: {}",
            quoted_path(&setting.path),
            PRE_PUSH.line()
        ));
    }
    let folder = users_folder().unwrap_or_default();
    if std::env::var_os("GIT_TEMPLATE_DIR").is_some_and(|other| Path::new(&other) != folder) {
        warnings.push(format!(
            "GIT_TEMPLATE_DIR overrides {SETTING}, so new clones get no hook until you unset it"
        ));
    }
    warnings
}
