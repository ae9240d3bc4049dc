//! What a response means to the caller. An API's own words reach a model only as untrusted text.

use std::time::Duration;

use mcp_contract::Code;
use reqwest::StatusCode;
use serde_json::{Value, json};

use super::client::{Exchange, Intent, Response, retry_after, says_nothing_happened};
use crate::{
    api::{Cause, Error, Refusal, Result},
    base::numbers,
    upstream::{failures, memory},
};

/// The response if it is a success. `refused` may give a 4xx a meaning of its own.
pub fn success(exchange: Exchange, intent: Intent, refused: impl FnOnce(u16) -> Option<Error>) -> Result<Response> {
    let Exchange { response, may_have_run, .. } = exchange;
    let (status, said) = (
        response.as_ref().ok().map(|it| it.status),
        response.as_ref().ok().filter(|it| !it.status.is_success()).and_then(words),
    );
    let what = match response {
        Ok(response) if response.status == StatusCode::ACCEPTED && intent == Intent::Read => {
            let message = "The API has accepted this, and has no answer yet.";
            let error = Refusal::new(Code::Unreachable, message, "Make the same call again in a few seconds.").retry();
            return Err(Error { said: words(&response), ..error.into() });
        }
        Ok(response) if response.status.is_success() => return Ok(response),
        Ok(response) if response.is_rate_limit() && !(may_have_run && intent == Intent::Write) => {
            return Err(Error { said, ..refused(429).unwrap_or_else(|| rate_limited(&response)) });
        }
        Ok(response) if response.status.is_redirection() => {
            format!("it answered {}, a redirect that is not followed", response.status.as_u16())
        }
        Ok(response) => format!("it answered {}", response.status.as_u16()),
        Err(reason) => reason.to_owned(),
    };
    let error = match status {
        _ if may_have_run && intent == Intent::Write => failures::outcome_unknown("The API", &what),
        Some(status) if status.is_client_error() && says_nothing_happened(status) => {
            refused(status.as_u16()).unwrap_or_else(|| refusal(status.as_u16()))
        }
        Some(StatusCode::NOT_MODIFIED) => refusal(304),
        Some(status) if status.is_redirection() => unusable(&what),
        _ => {
            let message = format!("The API is out of reach: {what}. Nothing was done.");
            Refusal::new(Code::Unreachable, message, "Make the same call again later.").retry().into()
        }
    };
    Err(Error { said, ..error })
}

fn rate_limited(response: &Response) -> Error {
    let wait = retry_after(&response.headers).unwrap_or(Duration::from_secs(10));
    Error::rate_limited(wait.min(Duration::from_secs(86_400)))
}

fn refusal(status: u16) -> Error {
    let hint = match status {
        304 => "Things may already be as you want them. Read the present state.",
        401 | 407 => "Tell the user that the server's own credential for the API is missing or was refused.",
        403 => "Tell the user. No other call gets around this.",
        404 | 410 => "Look the id up; it cannot be guessed.",
        409 | 412 => "Read the present state before trying again.",
        _ => "Correct the arguments, or tell the user. `details` has the API's reason, if it gave one.",
    };
    let message = format!("The API refused this, with the status {status}. Nothing was done.");
    Refusal::new(Code::UpstreamRefused, message, hint).details(json!({"status": status})).into()
}

/// For a read.
pub fn unusable(reason: &str) -> Error {
    tracing::warn!(reason, "an upstream's response cannot be used");
    Refusal::new(Code::UpstreamFailed, format!("The API's answer cannot be used: {reason}."), "Tell the user.").into()
}

/// An error of the spec's. Its fields are the call's arguments of the same names.
pub fn declared(code: &str, contract: &mcp_contract::Contract, arguments: &Value) -> Error {
    let details = contract.errors.get(code).and_then(|error| error.details.as_ref()?["properties"].as_object());
    let fields =
        details.into_iter().flatten().filter_map(|(name, _)| Some((name.as_str(), arguments.get(name)?.clone())));
    let mut fields = fields.collect();
    numbers::spell_out(&mut fields);
    Cause::Declared(Box::new(json!({"code": code, "fields": fields}))).into()
}

pub fn words(response: &Response) -> Option<Box<str>> {
    let body = response.body.as_ref().ok().filter(|body| !body.is_empty())?;
    // Written again, JSON has no indentation to use up the length, and no escapes to disguise a secret.
    let text = String::from_utf8_lossy(&body[..body.len().min(memory::SMALL)]);
    Some(numbers::parse(&text).map_or_else(|_| text.into(), |json| numbers::write(&json).into()))
}
