//! One call, with all that passes between it and the client: progress, cancellation and questions.

use std::{pin::pin, sync::Arc, time::Duration};

use mcp_contract::{Code, Effect, Feature};
use rmcp::{
    ErrorData,
    model::{CustomRequest, InputResponses, LoggingLevel, ProgressToken, ServerRequest},
    service::PeerRequestOptions,
};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::{Answer, Context, Protocol, carried, header, hosts, is_stateless, results};
use crate::{
    JsonObject,
    api::{Capability, Client, Error, Notice, Refusal},
    base::lock,
    engine::{Lease, Outcome, Request, Requester, Resumption, Runner, Tool, telemetry::Origin, wait_for_decision},
    serve::capacity::Slot,
};

const MAX_NAME_LENGTH: usize = 100;
const UNSENT_NOTICES: usize = 256;

/// Just within the life of a request's state.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(590);

/// Marks an HTTP request whose client takes only one JSON reply, and so cannot be asked anything before it.
#[derive(Clone)]
pub struct NoStream;

/// The notices that a client wants of one call.
struct Notices {
    unsent: mpsc::Receiver<Notice>,
    token: Option<ProgressToken>,
    level: Option<LoggingLevel>,
    /// Progress only rises, also where a handler runs again.
    done: Option<u64>,
}

impl Protocol {
    /// If the call has questions, a client of the older era is asked here, and the call runs again. A client of the
    /// newer era gets the questions as its result.
    pub(super) async fn exchange(
        &self,
        tool: Arc<Tool>,
        mut arguments: JsonObject,
        (responses, state): (Option<InputResponses>, Option<String>),
        context: &Context,
    ) -> Answer<(Outcome, Arc<Client>)> {
        let (client, mut notices) = self.client(&tool, context);
        let mut requester = self.requester(context)?;
        let mut resumption = Resumption { responses: responses.into_iter().flatten().collect(), state };
        loop {
            let request = Request {
                arguments: if tool.may_ask() { arguments.clone() } else { std::mem::take(&mut arguments) },
                tool: tool.clone(),
                requester: requester.clone(),
                client: client.clone(),
                origin: origin(context),
                resumption,
            };
            let refusal = match self.attend(request, &mut notices, context).await? {
                Outcome::Questions { requests, state } if !is_stateless(context) => {
                    match Box::pin(self.ask_live(requests, &requester, context)).await {
                        Ok(responses) => {
                            // Rights may have changed while the person thought.
                            (resumption, requester.access) = (Resumption { responses, state: Some(state) }, None);
                            continue;
                        }
                        Err(refusal) => refusal,
                    }
                }
                Outcome::Answer(Err(refusal)) => {
                    let on_page = lock(&client.on_page).take();
                    if let Some(action) = on_page
                        && Box::pin(self.is_decided(&action, &client, &requester, context)).await
                    {
                        (resumption, requester.access) = (Resumption::default(), None);
                        continue;
                    }
                    results::protocol_error(refusal, is_stateless(context))?
                }
                outcome => return Ok((outcome, client)),
            };
            return Ok((Outcome::Answer(Err(refusal)), client));
        }
    }

    /// Reads only as much of the client as the tool can use.
    fn client(&self, tool: &Tool, context: &Context) -> (Arc<Client>, Option<Notices>) {
        let (contract, mut client) = (&tool.contract, Client::default());
        let is_recorded = contract.effect != Effect::Read || tool.is_two_step();
        if is_recorded {
            client.is_scripted = hosts::is_scripted(context);
            client.name = context.client_info().map(|client| tidy(&client.name));
        }
        let is_reachable = || is_stateless(context) || carried::<NoStream>(context).is_none();
        if (is_recorded || tool.may_ask() || contract.task)
            && is_reachable()
            && let Some(declared) = context.client_capabilities()
        {
            let all = [
                (Capability::Elicitation, declared.elicitation.as_ref().is_some_and(|modes| modes.supports_form())),
                (Capability::Links, declared.elicitation.as_ref().is_some_and(|modes| modes.supports_url())),
                (Capability::Cards, self.takes_card(Some(&declared))),
                (Capability::Sampling, declared.sampling.is_some()),
                (Capability::Roots, declared.roots.is_some()),
                (Capability::Tasks, declared.supports_tasks() && is_stateless(context)),
            ];
            client.capabilities = all.into_iter().filter(|(_, has)| *has).map(|(capability, _)| capability).collect();
        }
        let level = match contract.uses.contains(&Feature::Logging) || matches!(tool.runner, Runner::ConfirmAction) {
            false => None,
            true if is_stateless(context) => context.meta.log_level(),
            true => *lock(&self.log_level),
        };
        let token = context.meta.get_progress_token();
        let notices = (token.is_some() || level.is_some()).then(|| {
            let (sender, unsent) = mpsc::channel(UNSENT_NOTICES);
            client.notices = Some(sender);
            Notices { unsent, token, level, done: None }
        });
        (Arc::new(client), notices)
    }

    /// A cancelled write is waited for, so that it keeps its place among the calls in flight.
    async fn attend(&self, request: Request, notices: &mut Option<Notices>, context: &Context) -> Answer<Outcome> {
        let (client, is_read) = (request.client.clone(), request.tool.contract.effect == Effect::Read);
        let cancelled = async {
            context.ct.cancelled().await;
            client.cancel();
            if !is_read {
                std::future::pending::<()>().await;
            }
        };
        let mut answer = pin!(async {
            tokio::select! {
                biased;
                outcome = self.server.engine.answer(request) => Ok(outcome),
                () = cancelled => Err(ErrorData::invalid_request("The call was cancelled.", None)),
            }
        });
        let Some(notices) = notices else { return answer.await };
        let (finished, mut has_finished) = tokio::sync::watch::channel(false);
        // Side by side, so that a slow client does not hold up a handler and its transaction.
        let answering = async { (answer.as_mut().await, finished.send(true)).0 };
        let forwarding = async {
            loop {
                let notice = tokio::select! {
                    biased;
                    Some(notice) = notices.unsent.recv() => notice,
                    _ = has_finished.wait_for(|has| *has) => return,
                };
                Box::pin(notices.forward(notice, context)).await;
            }
        };
        tokio::join!(answering, forwarding).0
    }

    async fn ask_live(
        &self,
        requests: JsonObject,
        requester: &Requester,
        context: &Context,
    ) -> Result<JsonObject, Refusal> {
        let unanswered =
            || Refusal::new(Code::Cancelled, "The client's answer did not come. Nothing was done.", "Tell the user.");
        let lease = self.wait_aside(requester, context).await?;
        let (mut responses, deadline) = (JsonObject::new(), tokio::time::Instant::now() + ANSWER_TIMEOUT);
        for (key, mut request) in requests {
            let parameters = request["params"].take();
            let method = request["method"].as_str().unwrap_or_default();
            let request = ServerRequest::CustomRequest(CustomRequest::new(method, Some(parameters)));
            let sent = context.peer.send_cancellable_request(request, PeerRequestOptions::no_options()).await;
            let mut sent = sent.map_err(|_| unanswered())?;
            let response = tokio::select! {
                response = &mut sent.rx => response.ok().and_then(Result::ok).ok_or_else(unanswered),
                () = tokio::time::sleep_until(deadline) => Err(unanswered()),
                () = context.ct.cancelled() => Err(unanswered()),
                () = self.leaving.cancelled() => Err(unanswered()),
                error = lease.ended() => Err(self.server.engine.deps.errors.refusal("", error)),
            };
            if response.is_err() {
                sent.cancel(None).await.ok();
            }
            responses.insert(key, json!(response?));
        }
        Ok(responses)
    }

    /// Waits a short while for the user to answer the approval page.
    async fn is_decided(&self, action: &str, client: &Client, requester: &Requester, context: &Context) -> bool {
        let Ok(lease) = self.wait_aside(requester, context).await else { return false };
        tokio::select! {
            decided = lease.bound(wait_for_decision(&self.server.engine.deps, client, action)) => decided.unwrap_or_default(),
            () = context.ct.cancelled() => false,
            () = self.leaving.cancelled() => false,
            () = self.server.stopping.cancelled() => false,
        }
    }

    /// Moves a request that will only wait out of the places for calls. It must stop waiting when the lease ends.
    pub(super) async fn wait_aside(&self, requester: &Requester, context: &Context) -> Result<Arc<Lease>, Refusal> {
        let lease = self.server.engine.access(requester).await?.lease.clone();
        if carried::<Slot>(context).is_some_and(|slot| slot.move_to(&self.server.waiting, &lease.owner)) {
            return Ok(lease);
        }
        let full = Error::unavailable("This connection has as many waiting requests as the server takes now.");
        Err(self.server.engine.deps.errors.refusal("", full))
    }
}

impl Notices {
    async fn forward(&mut self, notice: Notice, context: &Context) {
        let (method, parameters) = match notice {
            Notice::Progress { done, total, message } if self.token.is_some() && self.done < Some(done) => {
                self.done = Some(done);
                ("progress", json!({"progressToken": self.token, "progress": done, "total": total, "message": message}))
            }
            Notice::Log { level, message } => {
                let level = match level {
                    tracing::Level::ERROR => LoggingLevel::Error,
                    tracing::Level::WARN => LoggingLevel::Warning,
                    tracing::Level::INFO => LoggingLevel::Info,
                    _ => LoggingLevel::Debug,
                };
                if self.level.is_none_or(|least| least as u8 > level as u8) {
                    return;
                }
                ("message", json!({"level": level, "data": message}))
            }
            Notice::Progress { .. } => return,
        };
        if let Ok(notification) =
            results::typed(json!({"method": format!("notifications/{method}"), "params": parameters}))
        {
            context.peer.send_notification(notification).await.ok();
        }
    }
}

fn origin(context: &Context) -> Origin {
    let traceparent =
        context.meta.get("traceparent").and_then(Value::as_str).or_else(|| header(context, "traceparent"));
    Origin {
        traceparent: traceparent.map(str::to_owned),
        #[cfg(feature = "otel")]
        request_id: tidy(&context.id.to_string()),
        #[cfg(feature = "otel")]
        protocol_version: context.protocol_version(),
        #[cfg(feature = "otel")]
        is_http: carried::<Requester>(context).is_some(),
    }
}

/// A name of the client's choosing, made fit for a log.
pub(super) fn tidy(name: &str) -> String {
    name.chars().filter(|character| !character.is_control()).take(MAX_NAME_LENGTH).collect()
}
