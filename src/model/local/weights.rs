//! Which model to run, and where its file is.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::hub;
use crate::error::{Error, Result};
use crate::model::meter::Meter;
use crate::model::settings::ModelSettings;
use crate::system::environment::home_dir;

/// Apache-2.0 models with tool calls, by the GiB of memory that they need beside an editor and a browser.
const LARGER_MODELS: [(u64, &str); 2] = [
    (40, "unsloth/Qwen3.6-35B-A3B-GGUF:Q4_K_M"),
    (14, "unsloth/Qwen3.5-9B-GGUF:Q4_K_M"),
];
const SMALLEST_MODEL: &str = "unsloth/Qwen3.5-4B-GGUF:Q4_K_M";

pub fn usual_model() -> &'static str {
    let gib = memory_bytes().unwrap_or(0) >> 30;
    for (needed_gib, model) in LARGER_MODELS {
        if gib >= needed_gib {
            return model;
        }
    }
    SMALLEST_MODEL
}

fn memory_bytes() -> Option<u64> {
    if let Ok(table) = std::fs::read_to_string("/proc/meminfo") {
        let total = table
            .lines()
            .find_map(|line| line.strip_prefix("MemTotal:"))?;
        let kib: u64 = total.split_whitespace().next()?.parse().ok()?;
        return Some(kib << 10);
    }
    let output = Command::new("sysctl")
        .args(["-n", "hw.memsize"])
        .output()
        .ok()?;
    String::from_utf8_lossy(&output.stdout).trim().parse().ok()
}

/// The GGUF file that `name` stands for, downloaded if need be.
pub fn find(name: &str, settings: &ModelSettings, meter: &Meter) -> Result<PathBuf> {
    let is_path = name.to_lowercase().ends_with(".gguf") || Path::new(name).is_file();
    if !is_path {
        return hub::fetch(name, settings, meter);
    }
    let mut candidates = Vec::new();
    if let Some(rest) = name.strip_prefix("~/")
        && let Some(home) = home_dir()
    {
        candidates.push(home.join(rest));
    }
    candidates.push(PathBuf::from(name));
    // `local/tmp/m.gguf` is what `local$PATH_TO_FILE` gives.
    candidates.push(Path::new("/").join(name));
    let found = candidates.into_iter().find(|path| path.is_file());
    found.ok_or_else(|| {
        Error::new(format!("the model file {name} does not exist"))
            .hint("Write local/PATH.gguf, or local/OWNER/REPOSITORY to download one.")
    })
}
