//! The tools that a model may call: how each is offered, run and checked again later.
//! None writes to the repository.

mod bash;
mod call;
mod diff_text;
mod grep;
mod outline;
#[cfg(test)]
mod outline_tests;
mod paths;
mod read;
pub mod sandbox;
mod script;
mod surroundings;
mod workspace;

use serde_json::Value;

pub use call::{Deadline, Output, without_middle};
pub use diff_text::{file_header, file_hunks};
pub use script::{read_script, run_script};
pub use surroundings::{Surroundings, surroundings};
pub use workspace::Workspace;

use crate::domain::{Lookup, ToolSpec};
use crate::text::fold;
use crate::text::schema::schema_of;
use call::Call;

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
        let mut tools = Self::ALL.into_iter().chain([Self::Run]);
        tools.find(|tool| fold(tool.name()) == fold(name))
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
            Self::Glob => (paths::DESCRIPTION, schema_of::<paths::Arguments>()),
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

/// The answer, and a record of the call if the answer depends on the text of any file.
/// `None` past the deadline, since the answer may then be partial.
pub fn run(
    workspace: &Workspace,
    tool: Tool,
    arguments: &Value,
    cap: usize,
    deadline: Deadline,
) -> Option<(Output, Option<Lookup>)> {
    let mut call = Call::new(workspace, cap, deadline);
    let output = match tool {
        Tool::Read => read::run(&mut call, arguments),
        Tool::Grep => grep::run(&mut call, arguments),
        Tool::Glob => paths::glob(&call, arguments),
        Tool::Bash => bash::run(&mut call, arguments),
        Tool::Run => script::run(&mut call, arguments),
    };
    deadline.check().ok()?;

    let lookup = call.into_lookup(tool.name(), arguments);
    match tool {
        Tool::Run => Some((output, lookup.map(|_| script_lookup()))),
        _ => Some((output, lookup)),
    }
}

/// Records that an answer depends on a script. The script is never run again, so it is not kept.
pub fn script_lookup() -> Lookup {
    Lookup {
        tool: Tool::Run.name().to_owned(),
        arguments: Value::Null,
        cap: 0,
        digest: String::new(),
        shown: None,
    }
}

/// Whether the lines that an earlier call showed are unchanged, even if they have moved.
/// Past the deadline nothing holds, so the review goes on to ask, and times out there.
pub fn still_holds(workspace: &Workspace, lookup: &Lookup, deadline: Deadline) -> bool {
    // A command may read any file, and this is only asked when some file has changed.
    !runs_command(workspace, lookup)
        && repeat(workspace, lookup, deadline)
            .is_some_and(|again| call::shows_the_same(workspace, lookup, &again))
}

/// The lookup itself if it holds, or else the same call made in this workspace.
pub fn refreshed(workspace: &Workspace, lookup: &Lookup, deadline: Deadline) -> Option<Lookup> {
    // A command's record names only the command, so running it again would give the same one.
    if runs_command(workspace, lookup) || still_holds(workspace, lookup, deadline) {
        return Some(lookup.clone());
    }
    repeat(workspace, lookup, deadline)
}

fn repeat(workspace: &Workspace, lookup: &Lookup, deadline: Deadline) -> Option<Lookup> {
    let tool = Tool::named(&lookup.tool)?;
    run(workspace, tool, &lookup.arguments, lookup.cap, deadline)?.1
}

fn runs_command(workspace: &Workspace, lookup: &Lookup) -> bool {
    match Tool::named(&lookup.tool) {
        Some(Tool::Bash) => bash::allowed_command(workspace, &lookup.arguments).is_some(),
        tool => tool == Some(Tool::Run),
    }
}
