//! What a host asks for, from its request for a person's consent to the code that it is given.

use std::collections::{BTreeSet, HashMap};

use jiff::{SignedDuration, Timestamp};
use reqwest::Url;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::clients::{Client, Clients};
use crate::{
    api::Caller,
    engine::Engine,
    store::{
        Ledger, StoreError,
        team::tickets::{self, Purpose, Ticket},
    },
};

const CODE_LIFETIME: SignedDuration = SignedDuration::from_mins(2);

/// A query or a form of OAuth's. An empty parameter counts as absent.
pub struct Parameters(HashMap<String, String>);

/// A request that is in order, and waits for the person's answer.
pub struct Request {
    pub client: Client,
    pub redirect: Url,
    pub permissions: BTreeSet<String>,
    client_id: String,
    challenge: String,
    named_redirect: Option<String>,
    state: Option<String>,
}

/// What a person has allowed a client. A code holds it, and so does each token that descends from the code.
#[derive(Clone, Serialize, Deserialize)]
pub struct Consent {
    /// The server that it is for.
    pub resource: String,
    pub client_id: String,
    pub name: String,
    pub permissions: BTreeSet<String>,
    pub until: Timestamp,
    /// These two only a code has.
    pub challenge: Option<String>,
    pub redirect: Option<String>,
}

impl Parameters {
    pub fn parse(encoded: &[u8]) -> Result<Self, String> {
        let mut all = HashMap::new();
        for (name, value) in form_urlencoded::parse(encoded).into_owned().filter(|(_, value)| !value.is_empty()) {
            if value.contains('\0') || all.insert(name, value).is_some() {
                return Err("a parameter is given twice, or holds the character NUL".to_owned());
            }
        }
        Ok(Self(all))
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// The tenant that `resource` names, if it does. An error if it is not `own`, or a tenant's address beneath that.
    pub fn tenant(&self, own: &str) -> Result<Option<String>, String> {
        let Some(resource) = self.get("resource") else { return Ok(None) };
        let plain = |url: &str| Url::parse(url).ok().filter(|it| it.fragment().is_none() && it.query().is_none());
        let [asked, own] =
            [resource, own].map(|url| plain(url).map(|url| url.as_str().trim_end_matches('/').to_owned()));
        let rest = asked.as_ref().zip(own.as_ref()).and_then(|(asked, own)| asked.strip_prefix(own));
        let tenant = |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
        match rest.map(|rest| rest.split('/').collect::<Vec<_>>()).as_deref() {
            Some([""]) => Ok(None),
            Some(["", named]) if !tenant(named).contains(char::is_control) => Ok(Some(tenant(named))),
            _ => Err(format!("it asks for another server than {}", own.unwrap_or_default())),
        }
    }
}

impl Request {
    /// No fault is sent back to the client. Anybody can register any address, and the server would then redirect there
    /// with nobody's click.
    pub async fn read(engine: &Engine, clients: &Clients, given: &Parameters) -> Result<Self, String> {
        let unfit = |reason: &str| format!("This app's request is not in order: {reason}.");
        if given.get("response_type") != Some("code") {
            return Err(unfit("its `response_type` is not `code`"));
        }
        let is_hash =
            |text: &&str| text.len() == 43 && text.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_".contains(&it));
        let challenge =
            given.get("code_challenge").filter(is_hash).filter(|_| given.get("code_challenge_method") == Some("S256"));
        let challenge = challenge.ok_or_else(|| unfit("it does not use PKCE with S256"))?.to_owned();
        let client_id = given.get("client_id").ok_or_else(|| unfit("it has no `client_id`"))?.to_owned();
        let client = clients.find(&client_id).await?;
        let redirect = client.redirect(given.get("redirect_uri"));
        let redirect = redirect.ok_or_else(|| unfit("its redirect address is not one that the app has registered"))?;

        // Hosts add scopes of their own, such as `offline_access`.
        let declared = || engine.deps.registry.manifest.permissions.keys().cloned();
        let asked: Vec<_> = given.get("scope").unwrap_or_default().split(' ').collect();
        let permissions: BTreeSet<_> = declared().filter(|it| asked.contains(&it.as_str())).collect();
        let permissions = if permissions.is_empty() { declared().collect() } else { permissions };
        let [named_redirect, state] = ["redirect_uri", "state"].map(|name| given.get(name).map(str::to_owned));
        Ok(Self { client, redirect, permissions, client_id, challenge, named_redirect, state })
    }

    /// Returns the code. Nothing that comes of it works after `until`.
    pub async fn allow(
        &self,
        engine: &Engine,
        ledger: &Ledger,
        resource: &str,
        person: &Caller,
        until: Timestamp,
    ) -> Result<String, StoreError> {
        let consent = Consent {
            resource: resource.to_owned(),
            client_id: self.client_id.clone(),
            name: self.client.name.clone(),
            permissions: self.permissions.clone(),
            until,
            challenge: Some(self.challenge.clone()),
            redirect: self.named_redirect.clone(),
        };
        let (code, now) = (engine.deps.clock.secret(), engine.deps.clock.now());
        let expires = now.saturating_add(CODE_LIFETIME).unwrap_or(now);
        tickets::add(
            ledger,
            &Ticket::new(Purpose::Code, &code, [&person.tenant, &person.person], json!(consent), expires),
        )
        .await?;
        Ok(code)
    }

    /// Where the person's browser takes the answer. RFC 9207 has it name its `issuer`.
    pub fn answer(&self, issuer: &str, answer: (&str, &str)) -> Url {
        let (mut url, state) = (self.redirect.clone(), self.state.as_deref().map(|state| ("state", state)));
        url.query_pairs_mut().extend_pairs([answer, ("iss", issuer)]).extend_pairs(state);
        url
    }
}
