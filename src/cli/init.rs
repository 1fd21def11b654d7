//! `init`: saves the choice of a model, offers the hooks and checks both. It never overwrites anything.

use std::path::Path;

use super::console::Console;
use super::doctor;
use super::install::{ahead_cost, write_hooks};
use crate::config::{KEYS, Origin, REPOSITORY_FILE, Sources};
use crate::domain::extend_distinct;
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::hook::{self, Health};
use crate::inputs::agent;
use crate::model::Models;
use crate::system::files;
use crate::system::http;

const STARTER_SETTINGS: &str = "\
# diff-review reads this file from the base branch, so a change to it applies once merged.
fail_on: blocker
# Files that are not reviewed, as gitignore patterns.
ignore: []
# What every change must do.
criteria: []
";

#[derive(clap::Args, serde::Serialize)]
pub struct Arguments {
    /// Save this model in place of the one found
    #[arg(long, value_name = "PROVIDER/NAME")]
    model: Option<String>,
    /// Save this address with it
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// Also write a starter .diff-review.yml into this repository
    #[arg(long)]
    #[serde(skip)]
    repository: bool,
    /// With --repository, also copy the built-in prompt, to edit (a copy gets no updates)
    #[arg(long, requires = "repository")]
    #[serde(skip)]
    copy_prompt: bool,
    /// Also do `install --ahead` in this repository (spends money)
    #[arg(long)]
    #[serde(skip)]
    ahead: bool,
}

pub fn run(console: &Console, sources: &Sources, arguments: &Arguments) -> Result<u8> {
    if arguments.repository {
        write_starter_files(console, arguments.copy_prompt)?;
    }
    save_model(console, sources, arguments)?;
    if arguments.ahead {
        write_hooks(console, &Repo::open()?, true)?;
        console.say(&format!(
            "Commits are now reviewed in the background. {}",
            ahead_cost(sources)?
        ))?;
    } else if let Ok(repo) = Repo::open() {
        offer_hooks(console, sources, &repo)?;
    }
    // Read the settings again, so that a key which was just commented out goes to no new server.
    let mut saved = Sources::from_flags_and_environment(serde_json::Value::Null);
    let loaded = saved.add_user_file();
    doctor::after_init(console, saved, loaded)?;
    Ok(0)
}

fn offer_hooks(console: &Console, sources: &Sources, repo: &Repo) -> Result<()> {
    let agrees = |question: &str| console.ask(question, false) == Some(true);
    let has_hook = matches!(hook::health(repo, hook::PRE_PUSH), Health::Runs(_));
    if !has_hook && !agrees("Install the hook that reviews each push from this repository?") {
        return Ok(());
    }
    let offer = format!(
        "Also review each commit in the background, so that a push does not wait? {}",
        ahead_cost(sources)?
    );
    let adds_ahead = !hook::missing_ahead(repo).is_empty() && agrees(&offer);
    if adds_ahead || !has_hook {
        write_hooks(console, repo, adds_ahead)?;
    }
    Ok(())
}

fn save_model(console: &Console, sources: &Sources, arguments: &Arguments) -> Result<()> {
    let settings = sources.settings()?;
    let models = Models::new(&settings.models);
    for (model, evidence) in models.available() {
        console.say(&format!("Found {model}: {evidence}."))?;
    }
    let chosen = models.default()?;
    chosen.destination()?;
    let path = crate::system::environment::user_file().ok_or_else(|| {
        Error::new("there is no home folder for the user file").hint("Set XDG_CONFIG_HOME.")
    })?;
    if sources.origin("model") == Some(Origin::User) && arguments.base_url.is_none() {
        console.say(&format!(
            "{} names {} already; change it with --model.",
            path.display(),
            chosen.id
        ))?;
        return Ok(());
    }
    let saved_address = sources.saved("base_url").and_then(|value| value.as_str());
    let is_other_host =
        saved_address.is_some() && host(saved_address) != host(settings.models.base_url.as_deref());
    let mut values = vec![
        ("model", Some(chosen.id.to_string())),
        ("base_url", settings.models.base_url),
    ];
    // What gave access to another provider or host must not go with this one.
    for key in KEYS.iter().filter(|key| key.is_for_one_provider) {
        if is_other_host || sources.saved(key.name).is_none() {
            values.push((key.name, None));
        }
    }
    let dropped = save(&path, settings.max_file_bytes, &values)?;
    if !dropped.is_empty() {
        console.say(&format!(
            "Commented out what was set for the old server: {}.",
            dropped.join(", ")
        ))?;
    }
    console.say(&format!("Saved {} in {}.", chosen.id, path.display()))
}

fn host(address: Option<&str>) -> Option<String> {
    let url = http::parse_url(address?).ok()?;
    url.host_str().map(String::from)
}

fn write_starter_files(console: &Console, copies_prompt: bool) -> Result<()> {
    let Some(root) = Repo::open()?.work_dir else {
        return Err(Error::new(
            "this repository has no working tree to write to",
        ));
    };
    let mut starters = vec![(REPOSITORY_FILE, STARTER_SETTINGS)];
    if copies_prompt {
        starters.push((agent::DEFAULT_PATH, agent::DEFAULT_TEXT));
    }
    for (path, content) in starters {
        if root.join(path).symlink_metadata().is_ok() {
            console.say(&format!("Kept the existing {path}."))?;
        } else {
            files::write_atomically(&root.join(path), content.as_bytes(), 0o666)?;
            console.say(&format!(
                "Wrote {path}; it applies once it is on the base branch."
            ))?;
        }
    }
    console.say("Put the team's own rules for a review in REVIEW.md.")
}

/// Sets each key, or removes it if its value is `None`. Edits by line, so that the user's comments
/// stay. A replaced line is kept as a comment. Returns the keys that were removed.
fn save(path: &Path, limit: usize, values: &[(&str, Option<String>)]) -> Result<Vec<&'static str>> {
    let before = if path.exists() {
        files::read_text(path, limit)?
    } else {
        String::new()
    };
    let mut wanted = Vec::new();
    for (key, value) in values {
        if let Some(value) = value {
            wanted.push(format!("{key}: {}", serde_json::json!(value)));
        }
    }
    let mut lines = Vec::new();
    let mut removed = Vec::new();
    let mut is_replaced = false;
    for line in before.lines() {
        // Any other line goes on with the value of the key above it.
        if let Some(written) = top_level_key(line) {
            let key = KEYS.iter().find(|key| key.is_spelled(written));
            let name = key.map_or("", |key| key.name);
            let new_value = values.iter().find(|(key, _)| *key == name);
            is_replaced = new_value.is_some() && !wanted.iter().any(|same| same == line);
            if let Some((_, None)) = new_value {
                removed.push(name);
            }
        }
        if is_replaced && !line.trim().is_empty() && !line.starts_with('#') {
            lines.push(format!("# {line}"));
        } else {
            lines.push(line.to_owned());
        }
    }
    extend_distinct(&mut lines, wanted.iter().cloned());
    let after = lines.join("\n") + "\n";
    let parsed = serde_yaml::from_str::<serde_json::Value>(&after);
    if !parsed.is_ok_and(|table| table.is_object()) {
        let message = format!("cannot add to {} as it is laid out", path.display());
        return Err(Error::new(message).hint(format!("Add this by hand: {}", wanted.join("; "))));
    }
    files::write_atomically(&files::real_path(path), after.as_bytes(), 0o600)?;
    Ok(removed)
}

fn top_level_key(line: &str) -> Option<&str> {
    let (written, _) = line.split_once(':')?;
    let written = written.trim_end().trim_matches(['"', '\'']);
    written.starts_with(char::is_alphabetic).then_some(written)
}
