//! The calls that really run, in the sandbox: a model's script (`Run`), and an allowed command.

use schemars::JsonSchema;
use serde_json::Value;

use super::call::{Call, Deadline, Output, without_middle};
use super::sandbox::{Code, ScriptRun};
use super::workspace::Workspace;
use crate::domain::{Script, ScriptFile, Side};
use crate::secrets;
use crate::text::{fold, loose, quote_path};

pub const DESCRIPTION: &str = "Runs a shell command at the root of a fresh, sandboxed copy of \
    the changed code, after adding your `files` to it. Gives the exit code and the output. Use \
    it to settle a doubt with a few lines that call the real code. There is no network or git \
    history, nothing can be installed, and nothing is kept between calls.";

#[derive(JsonSchema)]
#[expect(dead_code, reason = "arguments are read loosely, under several names")]
pub struct Arguments {
    /// A few small new files
    files: Option<Vec<File>>,
    command: String,
    /// old for the code before the change
    side: Option<WhichSide>,
}

#[derive(JsonSchema)]
#[expect(dead_code, reason = "arguments are read loosely, under several names")]
struct File {
    /// Relative, and not that of an existing file
    path: String,
    content: String,
}

#[derive(JsonSchema)]
#[schemars(rename_all = "lowercase")]
#[expect(dead_code, reason = "arguments are read loosely, under several names")]
enum WhichSide {
    New,
    Old,
}

pub fn run(call: &mut Call, arguments: &Value) -> Output {
    let script = read_script(arguments)?;
    let written_side = loose::text(arguments, &["side"]).unwrap_or_default();
    let side = match fold(&written_side).as_str() {
        "old" | "base" => Side::Old,
        _ => Side::New,
    };
    call.reads.push(script.command.clone());
    let ran = run_script(call.workspace, &script, side, call.deadline)?;
    let mut output = format!("[the command {}]\n", ran.finished.ending());
    if let Some(path) = &ran.altered {
        let path = quote_path(path);
        output += &format!("[it altered {path}, so it shows nothing about the code as it is]\n");
    }
    Ok(without_middle(output + &ran.finished.output, call.cap))
}

/// The script in a call's arguments, with secrets masked.
pub fn read_script(arguments: &Value) -> Result<Script, String> {
    let masked = |text: String| secrets::mask(&text).into_owned();
    let command = loose::text(arguments, &["command", "cmd"]).ok_or("a script needs `command`")?;
    let mut files = Vec::new();
    for file in loose::list(arguments, &["files"]) {
        let path = loose::text(&file, &["path", "file_path", "file", "name"]);
        let content = loose::field(&file, &["content", "contents", "text"]);
        let (Some(path), Some(content)) = (path, content) else {
            return Err("each of `files` needs `path` and `content`".into());
        };
        files.push(ScriptFile {
            path: masked(path),
            content: masked(loose::as_text(content)),
        });
    }
    Ok(Script {
        files,
        command: masked(command),
    })
}

pub fn run_script(
    workspace: &Workspace,
    script: &Script,
    side: Side,
    deadline: Deadline,
) -> Result<ScriptRun, String> {
    let runner = workspace.runner.as_ref().ok_or("no sandbox is set up")?;
    let ran = runner.run_script(script, &code(workspace, side), || deadline.time_left());
    ran.map_err(|error| error.message)
}

pub fn run_allowed(call: &mut Call, command: &str) -> Output {
    call.reads.push(command.to_owned());
    let workspace = call.workspace;
    let runner = workspace.runner.as_ref().ok_or("no sandbox is set up")?;
    let time_left = || call.deadline.time_left();
    match runner.run(command, &code(workspace, Side::New), time_left) {
        Ok(output) => Ok(without_middle(output, call.cap)),
        Err(error) => Err(error.message),
    }
}

fn code<'w>(workspace: &'w Workspace, side: Side) -> Code<'w> {
    Code {
        snapshot: workspace.side(side),
        keeps: Box::new(|path| workspace.why_withheld(path).is_none()),
    }
}
