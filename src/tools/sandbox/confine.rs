//! The system's sandboxes. Under each, a command has no network and writes only to its own folder.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::error::{Context, Error, Kind, Result};
use crate::system::process::{self, Finished};

const SEATBELT: &str = "/usr/bin/sandbox-exec";
/// `P0` is the command's own folder.
const SEATBELT_PROFILE: &str = concat!(
    "(version 1)(deny default)",
    "(allow process-exec process-fork sysctl-read file-read-metadata)",
    "(allow signal (target same-sandbox))",
    r#"(allow file-read* (literal "/") (subpath "/dev"))"#,
    r#"(allow file-write-data (literal "/dev/null"))"#,
    r#"(allow file* (subpath (param "P0")))"#,
);

/// The `sandbox` setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Sandbox {
    Auto,
    Bubblewrap,
    Landlock,
    Seatbelt,
    None,
}

/// The sandbox that is in use.
pub enum Confinement {
    Bubblewrap(PathBuf),
    #[cfg(target_os = "linux")]
    Landlock,
    Seatbelt,
    None,
}

impl Confinement {
    pub fn choose(wanted: Sandbox, runs_scripts: bool) -> Result<Self> {
        let may_use = |kind| wanted == kind || wanted == Sandbox::Auto;
        if wanted == Sandbox::None && !runs_scripts {
            return Ok(Self::None);
        }
        if may_use(Sandbox::Bubblewrap)
            && let Ok(program) = which::which("bwrap")
            && bubblewrap_works(&program)
        {
            return Ok(Self::Bubblewrap(program));
        }
        #[cfg(target_os = "linux")]
        if may_use(Sandbox::Landlock) && linux::is_available() {
            return Ok(Self::Landlock);
        }
        if may_use(Sandbox::Seatbelt) && Path::new(SEATBELT).exists() {
            return Ok(Self::Seatbelt);
        }
        if runs_scripts {
            let problem = "`allow_scripts` needs a real sandbox, and none is in use";
            let hint = "Install bubblewrap and set `sandbox: auto`, or turn `allow_scripts` off.";
            return Err(Error::new(problem).hint(hint).kind(Kind::Final));
        }
        let problem = "`allow_commands` is set, but there is no working sandbox to run them in";
        let hint = "Install bubblewrap; or set `sandbox: none` to accept that \
            the reviewed code runs with all your rights.";
        Err(Error::new(problem).hint(hint).kind(Kind::Final))
    }

    pub fn command(&self, script: &str, root: &Path, readable: &[PathBuf]) -> Command {
        let mut command = match self {
            Self::Bubblewrap(program) => bubblewrap(program, root, readable),
            Self::Seatbelt => seatbelt(root, readable),
            _ => return process::shell(script),
        };
        command.args(["/bin/sh", "-c", script]);
        command
    }

    #[cfg_attr(
        not(target_os = "linux"),
        expect(unused_variables, reason = "only Landlock is set up this late")
    )]
    pub fn run(
        &self,
        command: Command,
        root: &Path,
        readable: &[PathBuf],
        timeout: Duration,
    ) -> Result<Finished> {
        let run = move || process::run_captured(command, timeout).context("cannot run the command");
        #[cfg(target_os = "linux")]
        if matches!(self, Self::Landlock) {
            return linux::confined(root, readable, run);
        }
        run()
    }
}

/// Being installed is not enough: containers and some distributions forbid its namespaces.
fn bubblewrap_works(program: &Path) -> bool {
    let trial = Command::new(program)
        .args(["--unshare-all", "--ro-bind", "/", "/"])
        .args(["--proc", "/proc", "--dev", "/dev"])
        .args(["/bin/sh", "-c", ":"])
        .output();
    trial.is_ok_and(|output| output.status.success())
}

fn bubblewrap(program: &Path, root: &Path, readable: &[PathBuf]) -> Command {
    let mut command = Command::new(program);
    command.args(["--unshare-all", "--die-with-parent", "--new-session"]);
    command.args(["--cap-drop", "ALL"]);
    command.args(["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]);
    for path in readable {
        command.arg("--ro-bind-try").arg(path).arg(path);
    }
    command.arg("--bind").arg(root).arg(root);
    command.arg("--chdir").arg(root.join("work"));
    command
}

/// Paths go in as parameters, so that none can be read as part of the profile.
fn seatbelt(root: &Path, readable: &[PathBuf]) -> Command {
    let mut command = Command::new(SEATBELT);
    let mut profile = SEATBELT_PROFILE.to_owned();
    let paths = std::iter::once(root).chain(readable.iter().map(PathBuf::as_path));
    for (index, path) in paths.enumerate() {
        let path = crate::system::files::real_path(path);
        command
            .arg("-D")
            .arg(format!("P{index}={}", path.display()));
        profile += &format!("(allow file-read* (subpath (param \"P{index}\")))");
    }
    command.args(["-p", &profile]);
    command
}

/// Landlock for files, and seccomp for the sockets that Landlock does not cover.
/// Both bind one thread and its children.
#[cfg(target_os = "linux")]
mod linux {
    use std::path::{Path, PathBuf};

    use caps::CapSet;
    use landlock::{
        ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr,
        Scope, path_beneath_rules,
    };
    use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

    use crate::error::{Context, Error, Result};

    /// The first that can stop a file outside from being truncated (Linux 6.2).
    const NEEDED: ABI = ABI::V3;

    /// Not the rest of /proc, which shows other processes' arguments and variables.
    const MACHINE_FACTS: &str = "/proc/cpuinfo /proc/meminfo /proc/stat /proc/sys /sys \
        /dev/zero /dev/urandom /dev/random";

    pub fn is_available() -> bool {
        confined(Path::new("/"), &[], || Ok(())).is_ok()
    }

    pub fn confined<T: Send>(
        writable: &Path,
        readable: &[PathBuf],
        work: impl FnOnce() -> Result<T> + Send,
    ) -> Result<T> {
        let restricted = || {
            limit_files(writable, readable).context("cannot set up Landlock")?;
            forbid_sockets().context("cannot set up seccomp")?;
            // Root's powers reach past both.
            for set in [CapSet::Effective, CapSet::Permitted] {
                caps::clear(None, set).context("cannot give up root's powers")?;
            }
            work()
        };
        std::thread::scope(|scope| scope.spawn(restricted).join())
            .unwrap_or_else(|_| Err(Error::new("the sandbox failed")))
    }

    fn limit_files(writable: &Path, readable: &[PathBuf]) -> Result<(), landlock::RulesetError> {
        let all = AccessFs::from_all(NEEDED);
        let read = AccessFs::from_read(NEEDED);
        Ruleset::default()
            .set_compatibility(CompatLevel::HardRequirement)
            .handle_access(all)?
            .set_compatibility(CompatLevel::BestEffort)
            .scope(Scope::Signal)?
            .create()?
            .add_rules(path_beneath_rules(readable, read))?
            .add_rules(path_beneath_rules(MACHINE_FACTS.split(' '), read))?
            .add_rules(path_beneath_rules([writable, Path::new("/dev/null")], all))?
            .restrict_self()
            .map(drop)
    }

    /// io_uring can open sockets too, and a new session would outlive the time limit.
    fn forbid_sockets() -> Result<(), seccompiler::Error> {
        let calls = [libc::SYS_socket, libc::SYS_io_uring_setup, libc::SYS_setsid];
        // The same calls have other numbers in x86's 32-bit-pointer interface.
        let rules = calls
            .into_iter()
            .flat_map(|call| [call, call | 0x4000_0000])
            .map(|call| (call, Vec::new()))
            .collect();
        let filter = SeccompFilter::new(
            rules,
            SeccompAction::Allow,
            SeccompAction::Errno(libc::EACCES as u32),
            std::env::consts::ARCH.try_into()?,
        )?;
        seccompiler::apply_filter(&BpfProgram::try_from(filter)?)
    }
}
