//! Sends a request, and knows afterwards whether it can have had an effect.

use std::time::Duration;

use mcp_contract::{Place, Upstream, template};
use reqwest::{
    Client, Method, RequestBuilder, StatusCode, Url,
    header::{self, HeaderMap},
    multipart,
};
use serde_json::Value;
use tokio::time::{Instant, timeout_at};

use super::{
    auth::{Refused, Signer},
    request::{Base, Body, Request},
    styles::{encode, joined},
};
use crate::{
    JsonObject,
    api::{Caller, Dialogue, Frame, Result, Supplies},
    base::{
        Held, Owner, Places, digest,
        web::{self, Unread},
    },
    upstream::memory::Memory,
};

const MAX_TRIES: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const MAX_REDIRECTS: usize = 3;

/// The end of a call's time is kept for saying what became of it.
const MARGIN: Duration = Duration::from_millis(50);

pub struct Api {
    pub name: String,
    pub base: Base,
    pub max_response_bytes: usize,
    memory: Memory,
    signer: Option<Signer>,
    reading: Client,
    /// It keeps no connection. One that the API closes just as it is used again would leave a write's outcome unknown.
    writing: Client,
    /// For an MCP server, whose transport leaves redirects to its client.
    #[cfg(feature = "forward")]
    following: Client,
    connections: Places,
}

pub struct Response {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub url: Url,
    /// In UTF-8, unless the request wanted bytes. Or why it could not be read.
    pub body: Result<Vec<u8>, String>,
    is_cut_off: bool,
    /// Whether some of its bytes were no characters of its charset.
    pub is_garbled: bool,
    /// What is wanted of a success's body, or why that cannot be had.
    pub document: Result<Value, String>,
    /// Its part of the memory that large responses share.
    pub room: Vec<Held>,
}

pub struct Exchange {
    /// The last response, or why none came.
    pub response: Result<Response, &'static str>,
    /// Whether some try reached the API, and was not clearly refused.
    pub may_have_run: bool,
    pub was_repeated: bool,
}

/// Whether a request changes anything, by its tool's effect and not by its method.
#[derive(Clone, Copy, PartialEq)]
pub enum Intent {
    Read,
    Write,
}

/// The call that a request is sent for.
#[derive(Clone, Copy)]
pub struct Sender<'a> {
    pub caller: &'a Caller,
    pub access_token: Option<&'a str>,
    pub owner: &'a Owner,
    pub dialogue: &'a Dialogue,
    operation: &'a str,
    pub deadline: Instant,
}

impl<'a> From<&Frame<'a>> for Sender<'a> {
    fn from(frame: &Frame<'a>) -> Self {
        Self {
            caller: frame.caller,
            access_token: frame.access_token,
            owner: frame.owner,
            dialogue: frame.dialogue,
            operation: &frame.scope.operation,
            deadline: frame.deadline,
        }
    }
}

impl Sender<'_> {
    pub fn until(self, deadline: Instant) -> Self {
        Self { deadline, ..self }
    }
}

enum Failure {
    NotSent(&'static str),
    Unanswered(&'static str),
}

impl Api {
    pub fn new(
        name: &str,
        upstream: &Upstream,
        variables: &JsonObject,
        secrets: &[String],
        memory: Memory,
        supplies: &Supplies,
    ) -> Result<Self, String> {
        let url = web::parse_url(&upstream.url, variables)?;
        if url.query().is_some() || url.fragment().is_some() || !url.username().is_empty() || url.password().is_some() {
            return Err(format!("its URL, {}, must have no query, user or password; use `auth`", upstream.url));
        }
        Ok(Self {
            name: name.to_owned(),
            max_response_bytes: upstream.max_response_bytes,
            memory,
            signer: upstream.auth.as_ref().map(|auth| Signer::new(name, auth, variables, supplies)).transpose()?,
            reading: web::client_for(&url).build().map_err(web::reason)?,
            writing: web::client_for(&url).pool_max_idle_per_host(0).build().map_err(web::reason)?,
            #[cfg(feature = "forward")]
            following: web::client_for(&url).redirect(web::within_origin()).build().map_err(web::reason)?,
            connections: Places::new(upstream.connections),
            base: Base {
                headers: upstream.headers.iter().map(|(name, value)| (name.clone(), value.as_str().into())).collect(),
                is_url_secret: template::placeholders(&upstream.url).any(|name| secrets.iter().any(|it| it == name)),
                credential_name: upstream.auth.as_ref().map(|auth| auth.name.clone()),
                url,
            },
        })
    }

    /// A link of the API's, without the credential that it may repeat.
    pub fn without_credential(&self, mut url: Url) -> Url {
        let Some(name) = self.signer.as_ref().filter(|it| it.auth.place == Place::Query).map(|it| &it.auth.name) else {
            return url;
        };
        let kept: Vec<_> =
            url.query_pairs().filter(|(key, _)| key != name).map(|(key, it)| (encode(&key), encode(&it))).collect();
        url.set_query(Some(joined(&kept, "&")).filter(|query| !query.is_empty()).as_deref());
        url
    }

    /// Tries again after a passing failure, as far as that is safe and the call's time allows.
    pub async fn exchange(&self, mut request: Request, sender: Sender<'_>, intent: Intent) -> Result<Exchange> {
        let (deadline, key) =
            (sender.deadline - MARGIN, request.idempotency_header.take().filter(|_| intent == Intent::Write));
        request.headers.extend(key.as_ref().map(|name| (name.clone(), idempotency_key(sender.operation))));
        let (may_repeat, mut may_have_run, mut tries) = (intent == Intent::Read || key.is_some(), false, 0);
        let mut was_replaced = false;
        loop {
            tries += 1;
            let credential = match request.is_anonymous {
                true => Ok(None),
                false => self.credential(sender.caller, sender.access_token, deadline).await,
            };
            let credential = match credential {
                Err(_) if may_have_run => {
                    return Ok(Exchange {
                        response: Err("it could not be asked again"),
                        may_have_run,
                        was_repeated: tries > 1,
                    });
                }
                credential => credential?,
            };
            credential.iter().for_each(|credential| sender.dialogue.keep_secret(credential));
            let response = self.follow(request.clone(), credential.as_deref(), intent, sender.until(deadline)).await;
            let status = response.as_ref().ok().map(|response| response.status);
            may_have_run |=
                matches!(response, Err(Failure::Unanswered(_))) || status.is_some_and(|it| !says_nothing_happened(it));
            let backoff = FIRST_PAUSE * 2_u32.pow(tries - 1);
            // A token may be revoked before it expires.
            let is_replaced = status == Some(StatusCode::UNAUTHORIZED) && credential.is_some() && !may_have_run && {
                let (Sender { caller, access_token, .. }, credential) = (sender, credential.as_deref());
                let is_last = std::mem::replace(&mut was_replaced, true);
                self.replace_credential(Refused { caller, access_token, credential, is_last }, deadline).await?
            };
            let pause = match (&response, status.map(|status| status.as_u16())) {
                _ if is_replaced => Some(Duration::ZERO),
                (Ok(response), Some(status)) if may_repeat && (is_passing(status) || response.is_rate_limit()) => {
                    Some(retry_after(&response.headers).unwrap_or(backoff))
                }
                (Ok(Response { is_cut_off: true, .. }) | Err(_), _) if may_repeat => Some(backoff),
                _ => None,
            };
            match pause.filter(|pause| tries < MAX_TRIES && *pause < deadline.saturating_duration_since(Instant::now()))
            {
                Some(pause) => tokio::time::sleep(pause).await,
                None => {
                    let response = response.map_err(|(Failure::NotSent(reason) | Failure::Unanswered(reason))| reason);
                    return Ok(Exchange { response, may_have_run, was_repeated: tries > 1 });
                }
            }
        }
    }

    pub async fn credential(&self, caller: &Caller, token: Option<&str>, deadline: Instant) -> Result<Option<String>> {
        let Some(signer) = &self.signer else { return Ok(None) };
        signer.credential(caller, token, deadline).await
    }

    /// False if another try would send the same credential.
    pub async fn replace_credential(&self, refused: Refused<'_>, deadline: Instant) -> Result<bool> {
        let Some(signer) = &self.signer else { return Ok(false) };
        signer.replace(refused, deadline).await
    }

    /// Follows redirects within the API's own origin. Any other is returned as it came.
    async fn follow(
        &self,
        mut request: Request,
        credential: Option<&str>,
        intent: Intent,
        sender: Sender<'_>,
    ) -> Result<Response, Failure> {
        let _place = timeout_at(sender.deadline, self.connections.take(sender.owner, 1))
            .await
            .map_err(|_| Failure::NotSent("it has too many calls at once"))?;
        let mut response = self.send(&request, credential, intent, sender).await?;
        for _ in 0..MAX_REDIRECTS {
            let written = response.headers.get(header::LOCATION).cloned();
            let location = written.as_ref().and_then(|it| request.url.join(it.to_str().ok()?).ok());
            let is_answer = request.wants_location && intent == Intent::Read && location.is_some();
            if is_answer && matches!(response.status.as_u16(), 301..=303 | 307) {
                return Ok(Response {
                    status: StatusCode::OK,
                    body: Ok(Vec::new()),
                    headers: only_location(written),
                    ..response
                });
            }
            let Some(location) = location.filter(|location| location.origin() == self.base.url.origin()) else { break };
            // Only 307 and 308 promise that a write has not happened yet. A 303 leads to its result, or to a sign-in page.
            let may_be_done = intent == Intent::Write && response.status == StatusCode::SEE_OTHER;
            match (response.status.as_u16(), intent) {
                (307 | 308, _) => {}
                (301 | 302, Intent::Read) if request.method.is_safe() => {}
                (303, _) => (request.method, request.body) = (Method::GET, Body::None),
                _ => break,
            }
            request.url = self.without_credential(location);
            let next = self.send(&request, credential, intent, sender).await;
            if may_be_done {
                let Some(mut result) = next.ok().filter(|next| next.status.is_success()) else { break };
                result.headers.extend(only_location(written));
                return Ok(result);
            }
            response = next?;
        }
        Ok(response)
    }

    async fn send(
        &self,
        request: &Request,
        credential: Option<&str>,
        intent: Intent,
        Sender { deadline, owner, .. }: Sender<'_>,
    ) -> Result<Response, Failure> {
        if request.url.origin() != self.base.url.origin() {
            return Err(Failure::NotSent("it links to another host, which is not followed"));
        }
        let sent = self
            .build(request.clone(), credential, intent)
            .ok_or(Failure::NotSent("the request cannot be written"))?
            .send();
        let response =
            timeout_at(deadline, sent).await.map_err(|_| Failure::Unanswered("it did not answer in time"))?;
        let mut response = response.map_err(|error| {
            let failure = match &error {
                _ if error.is_builder() => Failure::NotSent("the request cannot be written"),
                _ if error.is_connect() => Failure::NotSent("no connection could be made"),
                _ => Failure::Unanswered("it closed the connection without an answer"),
            };
            tracing::warn!(upstream = self.name, cause = web::reason(error), "a request failed");
            failure
        })?;
        let read = timeout_at(deadline, self.memory.read(&mut response, self.max_response_bytes, owner)).await;
        let (is_cut_off, mut is_garbled) = (matches!(read, Ok(Err(Unread::CutOff))), false);
        let (status, headers) = (response.status(), std::mem::take(response.headers_mut()));
        let (body, room) = match read {
            Ok(Ok((bytes, room))) if request.wants_bytes && status.is_success() => (Ok(bytes), room),
            Ok(Ok((bytes, room))) => {
                let is_utf8 = str::from_utf8(&bytes).is_ok();
                let text = decoded(bytes, &headers).await;
                is_garbled = !is_utf8 && text.contains(char::REPLACEMENT_CHARACTER);
                (Ok(text.into_bytes()), room)
            }
            Ok(Err(unread)) => (Err(format!("the API's response {unread}")), None),
            Err(_) => (Err("the API's response did not end in time".to_owned()), None),
        };
        let (url, document, room) = (request.url.clone(), Ok(Value::Null), Vec::from_iter(room));
        Ok(Response { status, headers, url, body, is_cut_off, is_garbled, document, room })
    }

    /// For an MCP server: the client, the URL and the headers of each of its requests.
    #[cfg(feature = "forward")]
    pub fn endpoint(
        &self,
        values: &crate::upstream::values::Values<'_>,
        credential: Option<&str>,
    ) -> (Client, Url, Vec<(String, String)>) {
        let filled = |(name, template): (&String, _)| {
            Some((name.clone(), crate::upstream::values::as_text(&values.fill(template)?)))
        };
        let (mut url, mut headers) = (self.base.url.clone(), self.base.headers.iter().filter_map(filled).collect());
        self.sign(&mut url, &mut headers, Vec::new(), credential);
        (self.following.clone(), url, headers)
    }

    fn sign(
        &self,
        url: &mut Url,
        headers: &mut Vec<(String, String)>,
        mut cookies: Vec<(String, String)>,
        credential: Option<&str>,
    ) {
        if let Some((signer, credential)) = self.signer.as_ref().zip(credential) {
            // People paste a key both with and without what goes before it.
            let (name, prefix) = (signer.auth.name.clone(), &signer.auth.prefix);
            let value = format!("{prefix}{}", credential.strip_prefix(prefix).unwrap_or(credential));
            match signer.auth.place {
                Place::Header => headers.push((name, value)),
                Place::Query => _ = url.query_pairs_mut().append_pair(&name, &value),
                Place::Cookie => cookies.push((name, value)),
            }
        }
        headers.extend((!cookies.is_empty()).then(|| ("cookie".to_owned(), joined(&cookies, "; "))));
    }

    fn build(&self, request: Request, credential: Option<&str>, intent: Intent) -> Option<RequestBuilder> {
        let Request { method, mut url, mut headers, cookies, body, .. } = request;
        self.sign(&mut url, &mut headers, cookies, credential);
        let (client, takes_body) =
            (if intent == Intent::Read { &self.reading } else { &self.writing }, !method.is_safe());
        let builder =
            headers.into_iter().fold(client.request(method, url), |builder, (name, value)| builder.header(name, value));
        Some(match body {
            // Some servers refuse a POST that does not state its length.
            Body::None if takes_body => builder.header(header::CONTENT_LENGTH, 0),
            Body::None => builder,
            Body::Whole(content, media_type) => builder.header(header::CONTENT_TYPE, media_type).body(content),
            Body::Multipart(parts) => {
                builder.multipart(parts.into_iter().try_fold(multipart::Form::new(), |form, it| {
                    let part =
                        it.file_name.into_iter().fold(multipart::Part::bytes(it.content), multipart::Part::file_name);
                    Some(form.part(it.name, it.media_type.iter().try_fold(part, |part, it| part.mime_str(it)).ok()?))
                })?)
            }
        })
    }
}

impl Response {
    /// GitHub, for one, tells of a rate limit with a 403.
    pub fn is_rate_limit(&self) -> bool {
        let is_used_up = self.headers.get("x-ratelimit-remaining").is_some_and(|left| left == "0");
        self.status == 429 || self.status == 403 && (is_used_up || self.headers.contains_key(header::RETRY_AFTER))
    }
}

fn only_location(location: Option<header::HeaderValue>) -> HeaderMap {
    location.map(|it| (header::LOCATION, it)).into_iter().collect()
}

/// reqwest decodes only a body that it reads to the end, whatever its size, so it is handed this one again.
async fn decoded(bytes: Vec<u8>, headers: &HeaderMap) -> String {
    let mut response = http::Response::new(bytes);
    response.headers_mut().extend(headers.get(header::CONTENT_TYPE).map(|it| (header::CONTENT_TYPE, it.clone())));
    reqwest::Response::from(response).text().await.unwrap_or_default()
}

fn is_passing(status: u16) -> bool {
    matches!(status, 408 | 499 | 500 | 502..=504)
}

/// Docker, for one, answers 304 to a write that would change nothing. A proxy sends 408 or 499 while the API works on.
pub fn says_nothing_happened(status: StatusCode) -> bool {
    status.is_client_error() && !is_passing(status.as_u16()) || status == StatusCode::NOT_MODIFIED
}

/// The same for every try of one operation. It is a version 4 UUID, since some APIs take no other form.
fn idempotency_key(operation: &str) -> String {
    let hex = digest::of(&[operation]);
    format!("{}-{}-4{}-8{}-{}", &hex[..8], &hex[8..12], &hex[12..15], &hex[15..18], &hex[18..30])
}

pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(header::RETRY_AFTER)?.to_str().ok()?.trim();
    text.parse().ok().map(Duration::from_secs).or_else(|| {
        let time = jiff::fmt::rfc2822::parse(text).ok()?.timestamp();
        Some(time.duration_since(jiff::Timestamp::now()).try_into().unwrap_or_default())
    })
}
