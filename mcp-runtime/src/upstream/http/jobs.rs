//! Waits for the job that a write has started, where its binding says how.

use std::time::Duration;

use mcp_contract::{Binding, Code, Style, Wait};
use reqwest::{Method, StatusCode, Url, header};
use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::{
    client::{Api, Intent, Response, Sender, retry_after},
    document, outcome,
    request::{Body, Request},
    styles,
};
use crate::{
    api::{Error, Refusal, Result},
    upstream::{
        Upstreams,
        projection::pruning::Want,
        values::{Values, at, fill_text},
    },
};

const FIRST_PAUSE: Duration = Duration::from_millis(25);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// The end of a call's time is kept for reading the record again.
const MARGIN: Duration = Duration::from_millis(500);

pub enum Progress {
    /// With the response that says so.
    Done(Response),
    /// With the write's own response.
    Pending(Response),
}

pub struct Job<'a> {
    pub upstreams: &'a Upstreams,
    pub api: &'a Api,
    pub binding: &'a Binding,
    pub values: &'a Values<'a>,
    pub sender: Sender<'a>,
}

impl Job<'_> {
    /// A job that cannot be looked at, or that outlasts the call's time, stays pending.
    pub async fn follow(&self, wait: &Wait, url: Url, write: Request, first: Response) -> Result<Progress> {
        let headers = write.headers.into_iter().filter(|(name, _)| name != "if-match").collect();
        let request = Request { method: Method::GET, url, headers, body: Body::None, ..write };
        let (sender, mut pause) = (self.sender.until(self.sender.deadline - MARGIN), FIRST_PAUSE);
        loop {
            let exchange =
                self.upstreams.fetch(self.binding, request.clone(), sender, Intent::Read, vec![Want::All]).await;
            // The binding's `failure` may have changed its status, but a response that was no success has no document.
            let has_document = |it: &Response| it.status.is_success() || it.document().is_ok_and(|it| !it.is_null());
            let Some(response) = exchange.ok().and_then(|it| it.response.ok()).filter(has_document) else {
                return Ok(Progress::Pending(first));
            };
            let Ok(document) = response.document() else { return Ok(Progress::Pending(first)) };
            match wait.state.as_ref().map(|place| at(document, place).unwrap_or(&Value::Null)) {
                None if !response.status.is_success() || document::tells_of_failure(document) => {
                    return Err(failed(&response));
                }
                Some(state) if wait.failed.contains(state) => return Err(failed(&response)),
                Some(state) if wait.done.contains(state) => return Ok(Progress::Done(response)),
                None if response.status != StatusCode::ACCEPTED => return Ok(Progress::Done(response)),
                _ => pause = retry_after(&response.headers).unwrap_or(LONGEST_PAUSE.min(pause * 2)).max(FIRST_PAUSE),
            }
            if pause >= sender.deadline.saturating_duration_since(Instant::now()) {
                return Ok(Progress::Pending(first));
            }
            sleep(pause).await;
        }
    }

    /// An API may also name its job in a 200, which only a binding that knows where to look can tell.
    pub fn address(&self, wait: &Wait, first: &Response) -> Option<Url> {
        let Some(path) = &wait.path else {
            (first.status == StatusCode::ACCEPTED).then_some(())?;
            let location = first.url.join(first.headers.get(header::LOCATION)?.to_str().ok()?).ok()?;
            return Some(self.api.without_credential(location));
        };
        let document = first.document().ok()?;
        // The job's `id` is the response's, though an argument has that name too. No response can name the tenant.
        let segment = |name: &str| {
            let value = at(document, name)
                .filter(|_| !name.starts_with("caller."))
                .cloned()
                .or_else(|| self.values.get(name))?;
            styles::path(name, &value, Style::default()).ok().map(Value::from)
        };
        let mut url = self.api.base.url.clone();
        url.set_path(&format!("{}{}", url.path().trim_end_matches('/'), fill_text(path, segment)?));
        Some(url)
    }
}

/// A job may fail halfway, so the same call is not sent again.
fn failed(response: &Response) -> Error {
    let error =
        Refusal::new(Code::UpstreamRefused, "The API accepted this, and then its job failed.", "Tell the user.");
    Error { said: outcome::words(response), ..Error::from(error).partly_done() }
}
