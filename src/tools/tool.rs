//! The tools by name: how each is offered to a model, and how a call is run.

use serde_json::Value;

use super::call::{Call, Output};
use super::deadline::Deadline;
use super::workspace::Workspace;
use super::{bash, glob, grep, passage, read, script};
use crate::domain::{Lookup, ToolSpec};
use crate::text::digest;
use crate::text::fold;
use crate::text::schema::schema_of;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Read,
    Grep,
    Glob,
    Bash,
    Run,
}

impl Tool {
    /// Those that a definition chooses from. `Run` comes with `allow_scripts`.
    pub const ALL: [Self; 4] = [Self::Read, Self::Grep, Self::Glob, Self::Bash];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .chain([Self::Run])
            .find(|tool| fold(tool.name()) == fold(name))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "Read",
            Self::Grep => "Grep",
            Self::Glob => "Glob",
            Self::Bash => "Bash",
            Self::Run => "Run",
        }
    }

    pub fn spec(self, allowed_commands: &[String]) -> ToolSpec {
        let (description, schema) = match self {
            Self::Read => (read::DESCRIPTION, schema_of::<read::Arguments>()),
            Self::Grep => (grep::DESCRIPTION, schema_of::<grep::Arguments>()),
            Self::Glob => (glob::DESCRIPTION, schema_of::<glob::Arguments>()),
            Self::Bash => (bash::DESCRIPTION, schema_of::<bash::Arguments>()),
            Self::Run => (script::DESCRIPTION, schema_of::<script::Arguments>()),
        };
        let mut description = description.to_owned();
        if self == Self::Bash && !allowed_commands.is_empty() {
            description += &format!(
                " These exact commands do run, in a sandboxed copy of the changed code: `{}`.",
                allowed_commands.join("`, `")
            );
        }
        ToolSpec {
            name: self.name(),
            description,
            schema,
        }
    }
}

/// Also returns a record of the call, if its answer rests on the text of any file.
/// `None` past the deadline, since the answer may then be partial.
pub fn run(
    workspace: &Workspace,
    tool: Tool,
    arguments: &Value,
    cap: usize,
    deadline: Deadline,
) -> Option<(Output, Option<Lookup>)> {
    let mut call = Call::new(workspace, cap, deadline);
    let output = answer(&mut call, tool, arguments);
    if deadline.has_passed() {
        return None;
    }
    if call.basis.is_empty() {
        return Some((output, None));
    }
    if tool == Tool::Run {
        return Some((output, Some(script_lookup())));
    }
    let lookup = Lookup {
        tool: tool.name().to_owned(),
        arguments: arguments.clone(),
        cap,
        digest: digest::of(&call.basis),
        shown: call.into_shown(),
    };
    Some((output, Some(lookup)))
}

/// Records that an answer rests on some script. It is never made again, so it keeps no script.
pub fn script_lookup() -> Lookup {
    Lookup {
        tool: Tool::Run.name().to_owned(),
        arguments: Value::Null,
        cap: 0,
        digest: String::new(),
        shown: None,
    }
}

fn answer(call: &mut Call, tool: Tool, arguments: &Value) -> Output {
    match tool {
        Tool::Read => read::run(call, arguments),
        Tool::Grep => grep::run(call, arguments),
        Tool::Glob => glob::run(call, arguments),
        Tool::Bash => bash::run(call, arguments),
        Tool::Run => script::run(call, arguments),
    }
}

/// Whether the lines that an earlier call showed are the same in this workspace, wherever they are.
/// Past the deadline nothing holds, so the review goes on to ask, and times out there.
pub fn still_holds(workspace: &Workspace, lookup: &Lookup, deadline: Deadline) -> bool {
    let Some(tool) = Tool::named(&lookup.tool) else {
        return false;
    };
    // A command may read any file, and this is only asked when some file has changed.
    if runs_command(workspace, tool, lookup) {
        return false;
    }
    let mut again = Call::new(workspace, lookup.cap, deadline);
    _ = answer(&mut again, tool, &lookup.arguments);
    if deadline.has_passed() {
        return false;
    }
    if digest::of(&again.basis) == lookup.digest {
        return true;
    }
    let Some(shown) = &lookup.shown else {
        return false;
    };
    let stands = |passage| passage::stands(workspace, passage);
    again.searches == shown.searches && shown.passages.iter().all(stands)
}

/// The lookup itself if it holds, or else the same call made in this workspace.
pub fn refreshed(workspace: &Workspace, lookup: &Lookup, deadline: Deadline) -> Option<Lookup> {
    let tool = Tool::named(&lookup.tool)?;
    // A command's record names only the command, so running it again would give the same one.
    if runs_command(workspace, tool, lookup) || still_holds(workspace, lookup, deadline) {
        return Some(lookup.clone());
    }
    let (_, again) = run(workspace, tool, &lookup.arguments, lookup.cap, deadline)?;
    again
}

fn runs_command(workspace: &Workspace, tool: Tool, lookup: &Lookup) -> bool {
    match tool {
        Tool::Run => true,
        Tool::Bash => bash::allowed_command(workspace, &lookup.arguments).is_some(),
        Tool::Read | Tool::Grep | Tool::Glob => false,
    }
}
