//! The hosts that may ask for a token: those that the operator has registered, those that register themselves, and those
//! whose id is the address of a document about them.

use reqwest::Url;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{documents, settings::SignIn};
use crate::base::{
    Clock, ServerError,
    digest::{self, Seal},
    hosts::is_loopback,
};

/// Begins the id of a client that registered itself. The id holds the registration, so that a stranger can store nothing.
const REGISTERED: &str = "mcpc_";
const LONGEST_ID: usize = 1500;
const LONGEST_NAME: usize = 80;

pub struct Clients {
    known: Vec<[String; 2]>,
    private_hosts: Vec<String>,
    key: String,
}

#[derive(Serialize, Deserialize)]
pub struct Client {
    #[serde(rename = "n")]
    pub name: String,
    #[serde(rename = "r")]
    redirects: Vec<String>,
    #[serde(rename = "s", default, skip_serializing_if = "std::ops::Not::not")]
    has_secret: bool,
    /// Sets two registrations with the same content apart.
    #[serde(rename = "i")]
    salt: String,
    /// Who stands behind the name: the operator, or the host of its document. `None` if the client chose it itself.
    #[serde(skip)]
    pub voucher: Option<String>,
}

impl Clients {
    pub fn new(settings: &SignIn, secret: &str, server: &str) -> Result<Self, ServerError> {
        // The operator may also name an app's own scheme, such as `cursor:`.
        let is_sound = |text: &str| {
            let is_an_app = |url: Url| {
                url.has_host() && url.fragment().is_none() && !["http", "javascript"].contains(&url.scheme())
            };
            is_safe(text) || Url::parse(text).is_ok_and(is_an_app)
        };
        if let Some([id, redirect]) =
            settings.clients.iter().find(|[id, redirect]| id.is_empty() || !is_sound(redirect))
        {
            return Err(ServerError(format!("`{redirect}` cannot be the redirect address of the client `{id}`")));
        }
        let (known, private_hosts) = (settings.clients.clone(), settings.private_hosts.clone());
        Ok(Self { known, private_hosts, key: digest::of(&["client", secret, server]) })
    }

    /// The error is for the person who came with this id.
    pub async fn find(&self, id: &str) -> Result<Client, String> {
        let redirects: Vec<_> = self.known.iter().filter(|[known, _]| known == id).map(|[_, it]| it.clone()).collect();
        if !redirects.is_empty() {
            let voucher = Some("this server's operator".to_owned());
            return Ok(Client { name: id.to_owned(), redirects, has_secret: false, salt: String::new(), voucher });
        }
        if !id.starts_with("https://") {
            return self
                .registered(id)
                .ok_or("This app is not registered here. Remove the server from it, and add it again.".to_owned());
        }
        let unusable = |reason: String| format!("This app's description cannot be used: {reason}.");
        let (host, document) = documents::fetch(id, &self.private_hosts).await.map_err(unusable)?;
        let mut methods = document["token_endpoint_auth_methods_supported"].as_array().into_iter().flatten();
        let method = &document["token_endpoint_auth_method"];
        if !(method.is_null() || method == "none" || methods.any(|it| it == "none"))
            || document.get("client_secret").is_some()
        {
            return Err(unusable("it does not offer to be a public client".to_owned()));
        }
        Ok(Client { voucher: Some(host), ..Client::described(&document).map_err(unusable)? })
    }

    /// By RFC 7591. The error is a code and its description.
    pub fn register(&self, metadata: &Value, clock: &Clock) -> Result<Value, (&'static str, String)> {
        let method = metadata["token_endpoint_auth_method"].as_str().unwrap_or("none");
        if !["none", "client_secret_basic", "client_secret_post"].contains(&method) {
            return Err(("invalid_client_metadata", "this `token_endpoint_auth_method` is not offered".to_owned()));
        }
        let client = Client::described(metadata).map_err(|reason| ("invalid_redirect_uri", reason))?;
        let client = Client { has_secret: method != "none", salt: clock.secret()[12..32].to_owned(), ..client };
        let id = format!("{REGISTERED}{}", Seal::new(&[&self.key]).close(json!(client).to_string().as_bytes()));
        if id.len() > LONGEST_ID {
            return Err(("invalid_redirect_uri", "its redirect addresses are too many or too long".to_owned()));
        }
        let mut answer = json!({
            "client_id": id,
            "client_id_issued_at": clock.now().as_second(),
            "client_name": client.name,
            "redirect_uris": client.redirects,
            "grant_types": ["authorization_code", "refresh_token"],
            "response_types": ["code"],
            "token_endpoint_auth_method": method,
        });
        if client.has_secret {
            (answer["client_secret"], answer["client_secret_expires_at"]) = (self.secret_of(&id).into(), 0.into());
        }
        Ok(answer)
    }

    /// Whether this is a client that may come to the token endpoint with this secret, or with none.
    pub fn admits(&self, id: &str, secret: Option<&str>) -> bool {
        match self.registered(id) {
            // Hashes are compared, so that the time it takes says nothing.
            Some(client) => {
                !client.has_secret || secret.map(|it| digest::of(&[it])) == Some(digest::of(&[&self.secret_of(id)]))
            }
            None => id.starts_with("https://") || self.known.iter().any(|[known, _]| known == id),
        }
    }

    fn registered(&self, id: &str) -> Option<Client> {
        serde_json::from_slice(&Seal::new(&[&self.key]).open(id.strip_prefix(REGISTERED)?)?).ok()
    }

    fn secret_of(&self, id: &str) -> String {
        Seal::new(&[&self.key, "secret"]).close(&digest::of(&[id]).as_bytes()[..16])
    }
}

impl Client {
    /// Some hosts list an address that MCP does not allow beside one that it does.
    fn described(metadata: &Value) -> Result<Self, String> {
        let listed = metadata["redirect_uris"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let redirects: Vec<_> = listed.filter(|it| is_safe(it)).map(str::to_owned).collect();
        if redirects.is_empty() {
            return Err("it has no redirect address that is https, or http on the person's own machine".to_owned());
        }
        let name = metadata["client_name"].as_str().unwrap_or_default().chars().filter(|it| !it.is_control());
        let name = Some(name.take(LONGEST_NAME).collect::<String>()).filter(|name| !name.trim().is_empty());
        let name = name.unwrap_or("An app without a name".to_owned());
        Ok(Self { name, redirects, has_secret: false, salt: String::new(), voucher: None })
    }

    /// The address to go back to, if it is exactly one of the client's. A program on the person's machine takes whichever
    /// port is free, so there the port may differ.
    pub fn redirect(&self, asked: Option<&str>) -> Option<Url> {
        let asked = asked.or(self.redirects.first().filter(|_| self.redirects.len() == 1).map(String::as_str))?;
        let is_same =
            |own: &String| own == asked || without_port(own).is_some_and(|own| Some(own) == without_port(asked));
        self.redirects.iter().any(is_same).then(|| Url::parse(asked).ok()).flatten()
    }
}

/// The host and all that follows the port, for an address on loopback.
fn without_port(address: &str) -> Option<(&str, &str)> {
    let rest = address.strip_prefix("http://")?;
    let host = ["127.0.0.1", "[::1]", "localhost"].into_iter().find(|host| rest.starts_with(host))?;
    let rest = &rest[host.len()..];
    let rest = rest.strip_prefix(':').map_or(rest, |rest| rest.trim_start_matches(|it: char| it.is_ascii_digit()));
    (rest.is_empty() || rest.starts_with(['/', '?'])).then_some((host, rest))
}

fn is_safe(redirect: &str) -> bool {
    let is_private =
        |url: &Url| url.scheme() == "https" || url.scheme() == "http" && url.host_str().is_some_and(is_loopback);
    let is_plain = |url: &Url| url.fragment().is_none() && url.username().is_empty() && url.password().is_none();
    redirect.bytes().all(|it| it.is_ascii_graphic())
        && Url::parse(redirect).is_ok_and(|url| is_private(&url) && is_plain(&url))
}
