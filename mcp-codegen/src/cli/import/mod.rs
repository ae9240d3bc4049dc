//! `import`.

mod first;
mod migrate;
mod tools;
mod trial;
mod update;

use std::path::Path;

use clap::Args;
use mcp_contract::AccountClient;
use serde_json::Value;

use super::{Folders, Report};
use crate::{
    Failure,
    compile::credentials,
    compile::document,
    import::{self, Imported, Options, Origin, Purpose, Selection},
    project::disk,
};

#[derive(Args)]
pub struct Import {
    /// A file or URL with a tools/list result or an OpenAPI document, as JSON or YAML; or an MCP server's URL
    #[arg(required_unless_present = "command", conflicts_with = "command")]
    source: Option<String>,
    /// The command of a server on stdio
    #[arg(last = true)]
    command: Vec<String>,
    /// The server's name; the spec goes to SPECS/NAME/
    #[arg(long, value_parser = server_name)]
    name: String,
    /// A header for the URL, such as 'Authorization: Bearer …'
    #[arg(long, value_name = "NAME: VALUE", requires = "source")]
    header: Vec<String>,
    /// Sign in to the MCP server in a browser, and have each person connect their own account there
    #[arg(long, requires = "source", conflicts_with = "header")]
    sign_in: bool,
    /// With --sign-in: a client that is registered there, with the redirect address http://127.0.0.1/callback
    #[arg(long, value_name = "ID", requires = "sign_in")]
    client_id: Option<String>,
    /// How long a server may take in all
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// Write tools for handlers, rather than tools that call the source
    #[arg(long, conflicts_with = "update")]
    no_bindings: bool,
    /// Import again into SPECS/NAME/imported/, and print what changes for the tools
    #[arg(long)]
    update: bool,
    /// With --update: write nothing, and exit 1 if the source has changed
    #[arg(long, requires = "update")]
    check: bool,
    #[command(flatten)]
    selection: Selection,
}

pub(super) fn server_name(name: &str) -> Result<String, &'static str> {
    let is_plain = name.chars().all(|character| character.is_ascii_alphanumeric() || "_-".contains(character));
    let fits = is_plain && name.starts_with(char::is_alphabetic) && name.len() <= 64;
    fits.then(|| name.to_owned()).ok_or("use up to 64 ASCII letters, digits, `_` and `-`, and begin with a letter")
}

impl Import {
    pub(super) fn run(self, folders: &Folders) -> Result<Report, Failure> {
        let folder = folders.specs.join(&self.name);
        if self.update { self.again(folders, &folder) } else { self.afresh(folders, &folder) }
    }

    fn imported(&self, selection: Selection, purpose: Purpose) -> Result<Imported, Failure> {
        let source = self.source.as_ref().or(self.command.first()).map_or("", String::as_str);
        let is_url = ["http://", "https://"].iter().any(|scheme| source.to_lowercase().starts_with(scheme));
        let (token, account) = self.sign_in.then(|| self.signed_in(source)).transpose()?.unzip();
        let (document, origin) = match (is_url, Path::new(source)) {
            (true, _) => (self.connect(source, token)?, Origin::Url { url: source, headers: &self.header, account }),
            _ if !self.command.is_empty() => (self.connect(source, None)?, Origin::Command(&self.command)),
            (_, path) => {
                (disk::decode(disk::read(path)?).and_then(|text| document::document(&text)), disk::beside(path))
            }
        };
        let imported =
            document.and_then(|document| import::spec(&self.name, document, &Options { selection, purpose, origin }));
        // A query may hold a key.
        let place = Some(source.split('?').next().unwrap_or(source)).filter(|place| !credentials::holds_key(place));
        imported.map_err(|reason| Failure(format!("cannot import {}: {reason}", place.unwrap_or("that URL"))))
    }

    #[cfg(not(feature = "serve"))]
    fn signed_in(&self, _: &str) -> Result<(String, AccountClient), Failure> {
        Err(super::needs_serve("`import --sign-in`"))
    }

    #[cfg(feature = "serve")]
    fn signed_in(&self, source: &str) -> Result<(String, AccountClient), Failure> {
        let show =
            |url: &str| anstream::eprintln!("To sign in, open this address in a browser on this machine:\n{url}");
        let signed_in = mcp_runtime::private::sign_in(source, self.client_id.as_deref(), show);
        signed_in.map_err(|reason| Failure(format!("cannot sign in: {}", crate::compile::text::visible(&reason))))
    }

    #[cfg(not(feature = "serve"))]
    fn connect(&self, _: &str, _: Option<String>) -> Result<Result<Value, String>, Failure> {
        Err(super::needs_serve("`import` from a URL or a command"))
    }

    #[cfg(feature = "serve")]
    fn connect(&self, source: &str, token: Option<String>) -> Result<Result<Value, String>, Failure> {
        use crate::dev::{
            live,
            live::{Channel, Deadline, Endpoint, Process},
        };

        let deadline = Deadline::after(std::time::Duration::from_secs(self.timeout.into()));
        let progress = super::progress::Progress::default();
        let list = |channel: &mut dyn Channel| {
            progress.show("Waiting for the server");
            live::tools(channel, |tools| {
                progress.show(&format!("Listed {}", crate::compile::text::count(tools, "tool")))
            })
        };
        if let [program, arguments @ ..] = &self.command[..] {
            return Ok(Process::start(program, arguments, deadline).and_then(|mut process| list(&mut process)));
        }
        let mut headers = live::headers(&self.header).map_err(Failure)?;
        headers.extend(token.map(|token| ("Authorization".to_owned(), format!("Bearer {token}"))));
        let mut endpoint = Endpoint::new(source, headers, deadline);
        Ok(list(&mut endpoint).or_else(|reason| {
            let document =
                endpoint.seems_a_document.then(|| document::document(&endpoint.document().ok()?).ok()).flatten();
            document.filter(|document| document.is_object() || document.is_array()).ok_or(reason)
        }))
    }
}
