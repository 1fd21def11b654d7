//! Adds and removes our MCP server and our guard in a repository's Claude Code settings.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::shim::{is_on_path, own_program};
use crate::error::{Context, Error, Result};
use crate::system::{files, process};

const SERVERS_FILE: &str = ".mcp.json";
const SETTINGS_FILE: &str = ".claude/settings.json";
const NAME: &str = "diff-review";
const GUARD: &str = " hook claude";
const MEND_IT: &str = "Mend it; nothing was changed.";
const LARGEST_FILE: usize = 1 << 20;

type Table = Map<String, Value>;

/// Says what was done.
pub fn add(root: &Path) -> Result<String> {
    let mut servers = JsonFile::load(root.join(SERVERS_FILE))?;
    let mut settings = JsonFile::load(root.join(SETTINGS_FILE))?;
    // These files are usually committed, so the bare name is best wherever it works.
    let (program, in_shell) = if is_on_path() {
        (NAME.to_owned(), NAME.to_owned())
    } else {
        (own_program()?, process::quoted(&own_program()?))
    };
    add_server(&mut servers.table, &program)?;
    add_guard(&mut settings.table, &in_shell)?;

    let changed = [servers.save()?, settings.save()?];
    if !changed.contains(&true) {
        return Ok("Claude Code is set up already.".to_owned());
    }
    Ok(format!(
        "Added the MCP server to {SERVERS_FILE} and the push guard to {SETTINGS_FILE}."
    ))
}

/// Says what was done. `None` when neither was there.
pub fn remove(root: &Path) -> Result<Option<String>> {
    let had_server = remove_from(root.join(SERVERS_FILE), remove_server)?;
    let had_guard = remove_from(root.join(SETTINGS_FILE), remove_guard)?;
    let done = "Removed the MCP server and the push guard from Claude Code's settings.";
    Ok((had_server || had_guard).then(|| done.to_owned()))
}

/// Says whether anything changed. A file that does not name us is left alone, even a broken one.
fn remove_from(path: PathBuf, remove: fn(&mut Table) -> Option<()>) -> Result<bool> {
    if !files::read_text(&path, LARGEST_FILE).is_ok_and(|text| text.contains(NAME)) {
        return Ok(false);
    }
    let mut file = JsonFile::load(path)?;
    remove(&mut file.table);
    file.save()
}

fn add_server(file: &mut Table, program: &str) -> Result<()> {
    let Value::Object(servers) = file.entry("mcpServers").or_insert(json!({})) else {
        return Err(misshapen(SERVERS_FILE, "mcpServers"));
    };
    let server = json!({"type": "stdio", "command": program, "args": ["mcp"]});
    servers.entry(NAME).or_insert(server);
    Ok(())
}

/// `None` if it was not there.
fn remove_server(file: &mut Table) -> Option<()> {
    let servers = file.get_mut("mcpServers")?.as_object_mut()?;
    servers.shift_remove(NAME)?;
    drop_if_empty(file, "mcpServers");
    Some(())
}

fn add_guard(file: &mut Table, program: &str) -> Result<()> {
    let Value::Object(events) = file.entry("hooks").or_insert(json!({})) else {
        return Err(misshapen(SETTINGS_FILE, "hooks"));
    };
    let Value::Array(groups) = events.entry("PreToolUse").or_insert(json!([])) else {
        return Err(misshapen(SETTINGS_FILE, "hooks"));
    };
    if !groups.iter().any(holds_guard) {
        let guard = json!({"type": "command", "command": format!("{program}{GUARD}")});
        groups.push(json!({"matcher": "Bash|PowerShell", "hooks": [guard]}));
    }
    Ok(())
}

/// `None` if it was not there.
fn remove_guard(file: &mut Table) -> Option<()> {
    let events = file.get_mut("hooks")?.as_object_mut()?;
    let groups = events.get_mut("PreToolUse")?.as_array_mut()?;
    groups.iter().find(|group| holds_guard(group))?;
    while let Some(at) = groups.iter().position(holds_guard) {
        let hooks = groups[at].get_mut("hooks")?.as_array_mut()?;
        hooks.retain(|hook| !is_guard(hook));
        if hooks.is_empty() {
            groups.remove(at);
        }
    }
    drop_if_empty(events, "PreToolUse");
    drop_if_empty(file, "hooks");
    Some(())
}

fn holds_guard(group: &Value) -> bool {
    let hooks = group["hooks"].as_array();
    hooks.is_some_and(|hooks| hooks.iter().any(is_guard))
}

fn is_guard(hook: &Value) -> bool {
    let command = hook["command"].as_str().unwrap_or_default();
    command.contains(NAME) && command.ends_with(GUARD)
}

fn drop_if_empty(table: &mut Table, key: &str) {
    table.retain(|name, value| name != key || (*value != json!({}) && *value != json!([])));
}

fn misshapen(file: &str, key: &str) -> Error {
    Error::new(format!("`{key}` in {file} has an unexpected shape")).hint(MEND_IT)
}

/// A JSON file that is being edited.
struct JsonFile {
    path: PathBuf,
    original: Table,
    table: Table,
}

impl JsonFile {
    /// A missing or blank file is an empty object.
    fn load(path: PathBuf) -> Result<Self> {
        let mut table = Table::new();
        if path.exists() {
            let text = files::read_text(&path, LARGEST_FILE)?;
            if !text.trim().is_empty() {
                table = serde_json::from_str(&text)
                    .context(format_args!("{} is not a JSON object", path.display()))
                    .map_err(|error| error.hint(MEND_IT))?;
            }
        }
        Ok(Self {
            path,
            original: table.clone(),
            table,
        })
    }

    /// Says whether anything changed. A link stays a link, and the file keeps its mode.
    fn save(self) -> Result<bool> {
        if self.table == self.original {
            return Ok(false);
        }
        let shown = self.path.display();
        if self.table.is_empty() && !self.path.is_symlink() {
            std::fs::remove_file(&self.path).context(format_args!("cannot remove {shown}"))?;
            return Ok(true);
        }
        let real = files::real_path(&self.path);
        let before = real.metadata();
        let text = format!("{:#}\n", Value::Object(self.table));
        files::write_atomically(&real, text.as_bytes(), 0o666)?;
        if let Ok(before) = before {
            std::fs::set_permissions(&real, before.permissions())
                .context(format_args!("cannot write {shown}"))?;
        }
        Ok(true)
    }
}
