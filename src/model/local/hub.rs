//! Downloads GGUF files from a Hugging Face hub: with consent, resumable and checked.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::StatusCode;
use reqwest::blocking::{Client, Response};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::error::{Context, Error, Result};
use crate::model::meter::Meter;
use crate::model::prices::count;
use crate::model::settings::ModelSettings;
use crate::progress::Event;
use crate::system::environment::{cache_dir, env_text};
use crate::system::{files, http};
use crate::text;

const ASK_ABOVE_BYTES: u64 = 200 << 20;
const CHUNK_BYTES: usize = 1 << 20;
const USUAL_QUANTISATION: &str = "Q4_K_M";
const DOWNLOAD_HINT: &str = "Check the name and the network; a gated model needs HF_TOKEN. \
    Or give a file: --model local/PATH.gguf.";
/// Names the first file, and is written last.
const DONE_MARKER: &str = "complete";

struct Hub<'a> {
    client: Client,
    address: String,
    repository: &'a str,
}

/// A file of weights. A large model is split into several.
struct Part {
    path: String,
    size: u64,
    sha256: Option<String>,
}

/// `name` is `OWNER/REPOSITORY[:QUANTISATION]`. Returns the model's first file.
pub fn fetch(name: &str, settings: &ModelSettings, meter: &Meter) -> Result<PathBuf> {
    let (repository, quantisation) = parse_name(name)?;
    let cache = cache_dir().ok_or_else(|| {
        Error::new("there is no home folder to keep the model in").hint("Set XDG_CACHE_HOME.")
    })?;
    let variant = quantisation.unwrap_or("default").to_lowercase();
    let folder = cache.join("models").join(repository).join(variant);
    if let Ok(first_file) = files::read_text(&folder.join(DONE_MARKER), 4096)
        && folder.join(&first_file).is_file()
    {
        return Ok(folder.join(first_file));
    }

    let hub = Hub::new(repository, settings)?;
    let parts = hub.parts(quantisation)?;
    let bytes = parts.iter().map(|it| it.size).fold(0, u64::saturating_add);
    let what = format!("{name} ({})", text::size(bytes as usize));
    let question = format!("Download {what} to {}?", folder.display());
    if bytes > ASK_ABOVE_BYTES && !settings.allow_download && !meter.progress.confirm(&question) {
        let hint =
            "Run `diff-review` in a terminal and agree to it, or set DIFF_REVIEW_ALLOW_DOWNLOAD=1.";
        return Err(Error::new(format!("the model {what} is not downloaded")).hint(hint));
    }

    let _lock = lock_folder(&folder).context(format_args!("cannot write {}", folder.display()))?;
    meter.note(&format!("downloading {what}"));
    for part in &parts {
        hub.download(part, &folder, meter)?;
    }
    let first_file = parts.first().map_or("", Part::file_name);
    files::write_atomically(&folder.join(DONE_MARKER), first_file.as_bytes(), 0o644)?;
    // A download is not part of the review's time.
    meter.start_clock_at(std::time::Instant::now());
    Ok(folder.join(first_file))
}

/// The repository and the quantisation.
fn parse_name(name: &str) -> Result<(&str, Option<&str>)> {
    let (repository, quantisation) = match name.split_once(':') {
        Some((repository, quantisation)) => (repository, Some(quantisation)),
        None => (name, None),
    };
    if let Some((owner, project)) = repository.split_once('/')
        && is_plain(owner)
        && is_plain(project)
        && quantisation.is_none_or(is_plain)
    {
        return Ok((repository, quantisation));
    }
    let problem = format!("`{name}` is neither a GGUF file nor a Hugging Face name");
    Err(Error::new(problem).hint("Write local/PATH.gguf or local/OWNER/REPOSITORY:Q4_K_M."))
}

/// Safe as a folder's name and in an address.
fn is_plain(word: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    !word.is_empty() && !word.starts_with('.') && word.chars().all(is_allowed)
}

/// The lock is held until the file is dropped.
fn lock_folder(folder: &Path) -> std::io::Result<File> {
    std::fs::create_dir_all(folder)?;
    let file = File::create(folder.join("lock"))?;
    file.lock()?;
    Ok(file)
}

impl Part {
    /// `None` unless this entry of the hub's file list holds weights.
    fn read(entry: &Value) -> Option<Self> {
        let path = entry["path"].as_str()?;
        // An `mmproj` file is a model's vision part, which is no use alone.
        (path.ends_with(".gguf") && !path.contains("mmproj")).then(|| Self {
            path: path.to_owned(),
            size: count(&entry["size"]),
            sha256: entry["lfs"]["oid"].as_str().map(str::to_owned),
        })
    }

    fn file_name(&self) -> &str {
        self.path.rsplit(['/', '\\']).next().unwrap_or_default()
    }

    /// Without the `-00001-of-00003` of a split file.
    fn stem(&self) -> &str {
        let stem = self.path.trim_end_matches(".gguf");
        let numbered = stem.rsplit_once("-of-").map(|(numbered, _)| numbered);
        let unnumbered = numbered.and_then(|numbered| numbered.rsplit_once('-'));
        unnumbered.map_or(stem, |(unnumbered, _)| unnumbered)
    }
}

impl<'a> Hub<'a> {
    fn new(repository: &'a str, settings: &ModelSettings) -> Result<Self> {
        let address = env_text("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
        let url = http::parse_url(&address)?;
        // Files come from another host by redirect; reqwest drops the token on the way.
        let builder = http::builder(&url, settings.ca_file.as_deref())?;
        Ok(Self {
            client: http::build(builder.timeout(Duration::from_secs(60)))?,
            address: url.as_str().trim_end_matches('/').to_owned(),
            repository,
        })
    }

    fn get(&self, path: &str, from: u64) -> Result<Response> {
        let mut request = self.client.get(format!("{}/{path}", self.address));
        if let Some(token) = env_text("HF_TOKEN") {
            request = request.bearer_auth(token);
        }
        if from > 0 {
            request = request.header("range", format!("bytes={from}-"));
        }
        let response = request.send().and_then(Response::error_for_status);
        response.map_err(|cause| {
            let cause = http::root_cause(&cause);
            Error::new(format!("cannot download {}: {cause}", self.repository)).hint(DOWNLOAD_HINT)
        })
    }

    /// The files of one quantisation, in order.
    fn parts(&self, quantisation: Option<&str>) -> Result<Vec<Part>> {
        let unreadable = "cannot read the hub's file list";
        let path = format!("api/models/{}/tree/main?recursive=true", self.repository);
        let body = http::read_body(self.get(&path, 0)?, 16 << 20).context(unreadable)?;
        let listing: Value = serde_json::from_str(&body.unwrap_or_default()).context(unreadable)?;
        let entries = listing.as_array().into_iter().flatten();
        let mut parts: Vec<_> = entries.filter_map(Part::read).collect();
        // The plainest name wins.
        parts.sort_by_key(|part| (part.stem().len(), part.path.clone()));

        let ending = quantisation.unwrap_or(USUAL_QUANTISATION).to_lowercase();
        let is_wanted = |part: &&Part| part.stem().to_lowercase().ends_with(&ending);
        let any = parts.first().filter(|_| quantisation.is_none());
        let Some(chosen) = parts.iter().find(is_wanted).or(any) else {
            return Err(self.no_such_file(quantisation, &parts));
        };
        let stem = chosen.stem().to_owned();
        parts.retain(|part| part.stem() == stem);
        Ok(parts)
    }

    fn no_such_file(&self, quantisation: Option<&str>, others: &[Part]) -> Error {
        let repository = &self.repository;
        let wanted = quantisation.unwrap_or("model");
        let error = Error::new(format!("{repository} has no {wanted} file in GGUF format"));
        if others.is_empty() {
            return error.hint("Its name usually ends in -GGUF.");
        }
        let names: Vec<_> = others.iter().take(8).map(Part::file_name).collect();
        error.hint(format!("It has {}.", names.join(", ")))
    }

    fn download(&self, part: &Part, folder: &Path, meter: &Meter) -> Result<()> {
        let name = part.file_name();
        let whole = folder.join(name);
        if whole.is_file() {
            return Ok(());
        }
        let stopped = |cause: std::io::Error| {
            let cause = http::root_cause(&cause);
            Error::new(format!("the download of {name} stopped: {cause}"))
                .hint("Run again to resume it.")
        };
        let partial = folder.join(format!("{name}.part"));
        let saved_bytes = partial.metadata().map_or(0, |file| file.len());
        if saved_bytes < part.size {
            let path = format!("{}/resolve/main/{}", self.repository, part.path);
            let response = self.get(&path, saved_bytes)?;
            save(response, part, &partial, saved_bytes, meter).map_err(stopped)?;
        }
        let found = sha256(&partial).map_err(stopped)?;
        if part.sha256.as_ref().is_some_and(|it| *it != found) {
            std::fs::remove_file(&partial).map_err(stopped)?;
            return Err(Error::new(format!("{name} does not match its checksum"))
                .hint("Run again to download it afresh."));
        }
        std::fs::rename(partial, whole).map_err(stopped)
    }
}

/// Adds the rest of `part` to the file `partial`.
fn save(
    mut response: Response,
    part: &Part,
    partial: &Path,
    mut saved_bytes: u64,
    meter: &Meter,
) -> std::io::Result<()> {
    let mut file = if response.status() == StatusCode::PARTIAL_CONTENT {
        File::options().create(true).append(true).open(partial)?
    } else {
        // The server sends the file from its start.
        saved_bytes = 0;
        File::create(partial)?
    };
    let mut chunk = vec![0; CHUNK_BYTES];
    while saved_bytes < part.size {
        let length = response.read(&mut chunk)?;
        if length == 0 {
            return Err(std::io::ErrorKind::UnexpectedEof.into());
        }
        file.write_all(&chunk[..length])?;
        saved_bytes += length as u64;
        let percent = saved_bytes as f64 / part.size as f64 * 100.0;
        let activity = format!("downloading {}: {percent:.0}%", part.file_name());
        meter.progress.report(Event::Activity(&activity));
    }
    Ok(())
}

fn sha256(path: &Path) -> std::io::Result<String> {
    let mut file = File::open(path)?;
    let mut hash = Sha256::new();
    let mut chunk = vec![0; CHUNK_BYTES];
    while let length @ 1.. = file.read(&mut chunk)? {
        hash.update(&chunk[..length]);
    }
    let digest = hash.finalize();
    Ok(digest.iter().map(|byte| format!("{byte:02x}")).collect())
}
