//! Starting another program as a host would, on any platform.

use std::{ffi::OsStr, process::Command};

/// What the official SDKs pass on, and what a program needs to speak the user's language and reach the network.
const INHERITED: &str = "HOME LOGNAME PATH SHELL TERM USER TMPDIR \
    APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATHEXT PROCESSOR_ARCHITECTURE PROGRAMFILES SYSTEMDRIVE SYSTEMROOT \
    TEMP TMP USERNAME USERPROFILE \
    LANG LANGUAGE TZ HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY \
    SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE";

/// Whether a child gets this variable of its parent's.
pub fn is_inherited(variable: &OsStr) -> bool {
    let name = variable.to_string_lossy().to_uppercase();
    name.starts_with("LC_") || INHERITED.split(' ').any(|known| known == name)
}

/// On Windows `npx` is `npx.cmd`, which `Command` does not find by itself. `path` stands in place of this process's `PATH`.
pub fn command(program: &str, path: Option<&str>) -> Command {
    let path = path.map(Into::into).or_else(|| std::env::var_os("PATH"));
    Command::new(which::which_in(program, path, std::env::current_dir().unwrap_or_default()).unwrap_or(program.into()))
}
