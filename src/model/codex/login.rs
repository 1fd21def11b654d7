//! The user's ChatGPT login. Each renewal spends its refresh token, so it is linked and never copied.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::error::{Context, Error, Kind, Result};
use crate::system::environment::{env_text, home_dir};
use crate::system::{files, http};

pub const LOGIN_FILE: &str = "auth.json";
/// `codex` holds it while it saves the login.
const LOCK_FILE: &str = "auth.lock";
const LARGEST_FILE: usize = 4 << 20;
const USE_A_FILE: &str = "Set `cli_auth_credentials_store = \"file\"` in Codex's config.toml, \
    and run `codex login`.";

/// The few keys of the user's `config.toml` that say where the login is kept and where it is used.
#[derive(Default, Deserialize)]
pub struct Login {
    /// The user's own `CODEX_HOME`.
    #[serde(skip)]
    pub folder: PathBuf,
    pub openai_base_url: Option<String>,
    pub chatgpt_base_url: Option<String>,
    pub model_provider: Option<String>,
    pub cli_auth_credentials_store: Option<String>,
}

impl Login {
    /// Fails unless the login is ChatGPT's, and can be shared safely.
    pub fn find() -> Result<Self> {
        let login = Self::read()?;
        // Going straight to ChatGPT could bypass a company's gateway.
        if let Some(provider) = login.model_provider.as_ref().filter(|it| *it != "openai") {
            let message =
                format!("`codex` is set to use the provider `{provider}`, and not ChatGPT");
            let hint = "Use that server with --model openai/NAME and --base-url.";
            return Err(Error::new(message).hint(hint));
        }
        let file = login.folder.join(LOGIN_FILE);
        let store = login.cli_auth_credentials_store.as_deref();
        match store.unwrap_or("file") {
            "file" | "auto" if file.exists() => check_is_chatgpt(&file).map(|()| login),
            "file" => Err(not_logged_in(&format!("there is no {}", file.display()))),
            // A keyring entry is named after the path of `CODEX_HOME`, so no other folder can share it.
            store => {
                let message = format!(
                    "the login of `codex` is not in a file (its store is `{store}`), \
                     and no other kind can be used apart from your own instructions"
                );
                Err(Error::new(message).hint(USE_A_FILE))
            }
        }
    }

    fn read() -> Result<Self> {
        let folder = env_text("CODEX_HOME").map(PathBuf::from);
        let folder = folder.or_else(|| Some(home_dir()?.join(".codex")));
        let folder = folder.ok_or_else(|| not_logged_in("there is no home folder"))?;
        let folder = files::real_path(&folder);
        let file = folder.join("config.toml");
        let mut text = String::new();
        if file.exists() {
            text = files::read_text(&file, LARGEST_FILE)?;
        }
        // The whole error would quote a line of the file, which may hold a key.
        let login = toml::from_str(&text).map_err(|cause| {
            let message = format!("cannot read {}: {}", file.display(), cause.message());
            Error::new(message).hint("`codex login status` shows the line.")
        })?;
        Ok(Self { folder, ..login })
    }

    pub fn link_into(&self, home: &Path) -> Result<()> {
        #[cfg(unix)]
        use std::os::unix::fs::symlink;
        #[cfg(windows)]
        use std::os::windows::fs::symlink_file as symlink;

        for name in [LOGIN_FILE, LOCK_FILE] {
            symlink(self.folder.join(name), home.join(name))
                .context("cannot make a symbolic link to the login of `codex`")?;
        }
        Ok(())
    }
}

fn check_is_chatgpt(file: &Path) -> Result<()> {
    let text = files::read_text(file, LARGEST_FILE)?;
    let file = file.display();
    let Ok(saved) = serde_json::from_str::<Value>(&text) else {
        return Err(not_logged_in(&format!("{file} is damaged")));
    };
    let is_chatgpt = match saved["auth_mode"].as_str() {
        Some(mode) => mode == "chatgpt",
        None => saved["OPENAI_API_KEY"].is_null(),
    };
    if is_chatgpt && saved["tokens"].is_object() {
        return Ok(());
    }
    let why = format!("{file} holds another kind of login, such as an API key");
    Err(not_logged_in(&why))
}

/// Where the code goes, for people.
pub fn destination() -> Result<String> {
    let Some(address) = Login::read()?.openai_base_url else {
        return Ok("the `codex` program, under your own ChatGPT login".to_owned());
    };
    let url = http::parse_url(&address).map_err(|error| error.during("Codex's openai_base_url"))?;
    let address = http::shown(&url);
    Ok(format!("{address}, through the `codex` program"))
}

pub fn not_logged_in(why: &str) -> Error {
    Error::new(format!("`codex` is not logged in to ChatGPT: {why}"))
        .hint("Run `codex login`, or choose another provider with --model.")
        .kind(Kind::NoAccess)
}
