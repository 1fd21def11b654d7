//! Landlock for files, and seccomp for the sockets that Landlock does not cover. Both bind one thread and its children.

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
const MACHINE_FACTS: [&str; 8] = [
    "/proc/cpuinfo",
    "/proc/meminfo",
    "/proc/stat",
    "/proc/sys",
    "/sys",
    "/dev/zero",
    "/dev/urandom",
    "/dev/random",
];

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
        .add_rules(path_beneath_rules(MACHINE_FACTS, read))?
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
