//! The engine as an rmcp server, for both eras of the protocol.

#![allow(deprecated, reason = "clients of the older era subscribe and set a log level")]

pub(super) mod card;
mod exchange;
mod hosts;
mod lists;
mod results;
mod watch;

use std::sync::{
    Arc, Mutex, OnceLock,
    atomic::{AtomicU64, Ordering},
};

#[cfg(feature = "http")]
pub(super) use exchange::NoStream;
use mcp_contract::{Code, Kind, Offer};
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::*,
    service::{RequestContext, SubscriptionContext},
};
use serde_json::json;
use tokio_util::sync::CancellationToken;
use watch::{SessionWatch, Topic};

use super::server::Running;
use crate::{
    api::Refusal,
    base::lock,
    engine::{self, Requester, UNKNOWN_TOOL},
};

type Context = RequestContext<RoleServer>;
type Answer<T> = Result<T, ErrorData>;

/// The protocol's limit.
const MAX_COMPLETIONS: usize = 100;

/// One client on stdio, one session of the older era, or one request of the newer.
pub(crate) struct Protocol {
    server: Arc<Running>,
    /// `None` where each request brings its own.
    requester: Option<Requester>,
    /// Nothing more will come from the client.
    leaving: CancellationToken,
    /// As a client of the older era has set it.
    log_level: Mutex<Option<LoggingLevel>>,
    watch: OnceLock<SessionWatch>,
    /// The server's count of changes, just before a subscription was acknowledged.
    changes_seen: AtomicU64,
}

impl Protocol {
    pub fn new(server: Arc<Running>, requester: Option<Requester>, leaving: CancellationToken) -> Self {
        let (log_level, watch, changes_seen) = Default::default();
        Self { server, requester, leaving, log_level, watch, changes_seen }
    }

    fn requester(&self, context: &Context) -> Answer<Requester> {
        let requester = self.requester.as_ref().or_else(|| carried(context));
        let requester = requester.ok_or_else(|| ErrorData::internal_error("The request was not identified.", None))?;
        self.watch.get().inspect(|watch| watch.renew(requester));
        Ok(requester.clone())
    }

    fn offers(&self, offer: Offer) -> bool {
        self.server.engine.deps.registry.manifest.offers.contains(&offer)
    }

    fn require<Method: ConstString>(&self, offer: Offer) -> Answer<()> {
        self.offers(offer).then_some(()).ok_or_else(ErrorData::method_not_found::<Method>)
    }

    fn require_resources<Method: ConstString>(&self, context: &Context) -> Answer<()> {
        if self.shows_card(context) { Ok(()) } else { self.require::<Method>(Offer::Resources) }
    }

    /// The call that a built-in tool of search comes to. Any other name is counted as an unknown tool.
    async fn through_search(
        &self,
        name: &str,
        arguments: crate::JsonObject,
        context: &Context,
    ) -> Option<(Arc<engine::Tool>, crate::JsonObject)> {
        let (engine, requester) = (&self.server.engine, self.requester(context).ok()?);
        if let Some(tool) = engine.search_tool(&requester, name).await {
            return Some(engine.deps.registry.unwrapped(tool, arguments));
        }
        let access = engine.access(&requester).await.ok();
        engine.gate.refusals.count(access.as_ref().map(|access| &access.caller), UNKNOWN_TOOL, &Code::NotFound);
        None
    }

    fn named(&self, kind: Kind, name: &str) -> Answer<Arc<engine::Tool>> {
        let unknown = || ErrorData::invalid_params(format!("Unknown {kind}: {}", exchange::tidy(name)), None);
        self.server.engine.deps.registry.find(kind, name).cloned().ok_or_else(unknown)
    }
}

/// A value that the transport attached to the request.
fn carried<T: Send + Sync + 'static>(context: &Context) -> Option<&T> {
    #[cfg(feature = "http")]
    if let Some(request) = context.extensions.get::<axum::http::request::Parts>() {
        return request.extensions.get();
    }
    context.extensions.get()
}

#[cfg(feature = "http")]
fn header<'a>(context: &'a Context, name: &str) -> Option<&'a str> {
    context.extensions.get::<axum::http::request::Parts>()?.headers.get(name)?.to_str().ok()
}

#[cfg(not(feature = "http"))]
fn header<'a>(_: &'a Context, _: &str) -> Option<&'a str> {
    None
}

fn is_stateless(context: &Context) -> bool {
    context.protocol_version().is_some_and(|version| version >= ProtocolVersion::V_2026_07_28)
}

impl ServerHandler for Protocol {
    fn get_info(&self) -> ServerConfig {
        let manifest = &self.server.engine.deps.registry.manifest;
        let mut info = ServerConfig::new(self.capabilities());
        info.server_info = Implementation::new(&manifest.name, &manifest.version);
        info.server_info.title = manifest.title.clone();
        info.server_info.description = manifest.description.clone();
        info.server_info.icons = lists::icons(&manifest.icons);
        info.instructions = manifest.instructions.clone();
        info
    }

    async fn initialize(&self, request: InitializeRequestParams, context: Context) -> Answer<InitializeResult> {
        context.peer.set_peer_info(request.clone());
        let mut info = self.negotiate_initialize(&request)?;
        self.offer_card(Some(&request.capabilities), &mut info.capabilities);
        Ok(info)
    }

    async fn discover(&self, context: Context) -> Answer<DiscoverResult> {
        let mut info = self.get_info();
        self.offer_card(context.client_capabilities().as_ref(), &mut info.capabilities);
        Ok(DiscoverResult::from_server_info(self.supported_protocol_versions().into_owned(), info))
    }

    async fn list_tools(&self, page: Option<PaginatedRequestParams>, context: Context) -> Answer<ListToolsResult> {
        self.require::<ListToolsRequestMethod>(Offer::Tools)?;
        let (tools, next_cursor) = self.page(Kind::Tool, |_| true, page, &context).await?;
        let mut list = ListToolsResult::with_all_items(self.advertised(&tools, &context)?);
        list.tools.extend((next_cursor.is_none() && self.shows_card(&context)).then(card::listed_tool));
        (list.next_cursor, list.ttl_ms) = (next_cursor, Some(self.server.engine.deps.registry.manifest.cache_ms));
        Ok(list)
    }

    async fn list_prompts(&self, page: Option<PaginatedRequestParams>, context: Context) -> Answer<ListPromptsResult> {
        self.require::<ListPromptsRequestMethod>(Offer::Prompts)?;
        self.entries("prompts", self.page(Kind::Prompt, |_| true, page, &context).await?)
    }

    async fn list_resources(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Answer<ListResourcesResult> {
        self.require_resources::<ListResourcesRequestMethod>(&context)?;
        self.entries("resources", self.page(Kind::Resource, |it| !it.uri().contains('{'), page, &context).await?)
    }

    async fn list_resource_templates(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Answer<ListResourceTemplatesResult> {
        self.require_resources::<ListResourceTemplatesRequestMethod>(&context)?;
        self.entries("resourceTemplates", self.page(Kind::Resource, |it| it.uri().contains('{'), page, &context).await?)
    }

    /// For rmcp, which holds `Mcp-Param-…` headers to the arguments.
    fn get_tool(&self, name: &str) -> Option<Tool> {
        Some(lists::tool(&self.server.engine.deps.registry.find(Kind::Tool, name)?.contract.tool))
    }

    async fn call_tool(&self, call: CallToolRequestParams, context: Context) -> Answer<CallToolResponse> {
        self.require::<CallToolRequestMethod>(Offer::Tools)?;
        let (arguments, resumption) = (call.arguments.unwrap_or_default(), (call.input_responses, call.request_state));
        let (tool, arguments) = match self.named(Kind::Tool, &call.name) {
            Ok(tool) => (tool, arguments),
            Err(_) if call.name == engine::card::TOOL && self.shows_card(&context) => (engine::card::tool(), arguments),
            Err(unknown) => Box::pin(self.through_search(&call.name, arguments, &context)).await.ok_or(unknown)?,
        };
        // Boxed, since rmcp moves a request's future several times.
        let (outcome, client) = Box::pin(self.exchange(tool, arguments, resumption, &context)).await?;
        let mut response = results::of_call(outcome, client.swap_blocks(Vec::new()), || self.drops_blocks(&context))?;
        if let (CallToolResponse::Complete(result), Some(shown)) = (&mut response, lock(&client.card).take()) {
            result.meta = card::beside_result(shown);
        }
        Ok(response)
    }

    async fn get_prompt(&self, get: GetPromptRequestParams, context: Context) -> Answer<GetPromptResponse> {
        self.require::<GetPromptRequestMethod>(Offer::Prompts)?;
        let (prompt, resumption) = (self.named(Kind::Prompt, &get.name)?, (get.input_responses, get.request_state));
        let (outcome, _) =
            Box::pin(self.exchange(prompt, get.arguments.unwrap_or_default(), resumption, &context)).await?;
        results::of_part(outcome, results::error, |messages| {
            results::typed::<GetPromptResult>(messages).map(Into::into)
        })
    }

    async fn read_resource(&self, read: ReadResourceRequestParams, context: Context) -> Answer<ReadResourceResponse> {
        if read.uri == card::URI && self.shows_card(&context) {
            self.server.engine.count(&self.requester(&context)?).await.map_err(results::error)?;
            return card::page().map(Into::into);
        }
        self.require_resources::<ReadResourceRequestMethod>(&context)?;
        let refuse = |refusal| results::resource_error(refusal, &read.uri);
        let unknown = || refuse(Refusal::new(Code::NotFound, "There is no such resource.", "See resources/list."));
        let found = self.server.engine.deps.registry.resource(&read.uri);
        let ((resource, variables), resumption) =
            (found.ok_or_else(unknown)?, (read.input_responses, read.request_state));
        let (outcome, _) = Box::pin(self.exchange(resource.clone(), variables, resumption, &context)).await?;
        results::of_part(outcome, refuse, |contents| results::contents(resource, &read.uri, contents).map(Into::into))
    }

    async fn complete(&self, request: CompleteRequestParams, context: Context) -> Answer<CompleteResult> {
        self.require::<CompleteRequestMethod>(Offer::Completions)?;
        let mut resources = self.server.engine.deps.registry.all(Kind::Resource);
        let part = match &request.r#ref {
            Reference::Prompt(prompt) => Some(self.named(Kind::Prompt, &prompt.name)?),
            Reference::Resource(template) => resources.find(|resource| resource.uri() == template.uri).cloned(),
            _ => None,
        };
        let part = part.ok_or_else(|| ErrorData::invalid_params("There is no such resource template.", None))?;
        let given = request.context.and_then(|context| context.arguments).unwrap_or_default();
        let asked = json!({"argument": request.argument.name, "typed": request.argument.value, "given": given});
        let values = self.server.engine.complete(&self.requester(&context)?, part, asked).await;
        let values = values.map_err(results::error)?;
        let (total, shown) = (values.len(), &values[..values.len().min(MAX_COMPLETIONS)]);
        results::typed(json!({"completion": {"values": shown, "total": total, "hasMore": total > shown.len()}}))
    }

    async fn set_level(&self, request: SetLevelRequestParams, _: Context) -> Answer<()> {
        self.require::<SetLevelRequestMethod>(Offer::Logging)?;
        *lock(&self.log_level) = Some(request.level);
        Ok(())
    }

    async fn subscribe(&self, request: SubscribeRequestParams, context: Context) -> Answer<()> {
        self.require::<SubscribeRequestMethod>(Offer::Subscriptions)?;
        self.server.engine.count(&self.requester(&context)?).await.map_err(results::error)?;
        if request.uri.len() > watch::MAX_URI_BYTES {
            let reason = format!("A URI to subscribe to is at most {} bytes.", watch::MAX_URI_BYTES);
            return Err(ErrorData::invalid_params(reason, None));
        }
        let added = self.session_watch(&context)?.add(Topic::Resource(request.uri.clone())).await;
        added.map_err(|refusal| results::resource_error(refusal, &request.uri))
    }

    async fn unsubscribe(&self, request: UnsubscribeRequestParams, context: Context) -> Answer<()> {
        self.require::<UnsubscribeRequestMethod>(Offer::Subscriptions)?;
        self.session_watch(&context)?.remove(&Topic::Resource(request.uri));
        Ok(())
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        self.changes_seen.store(self.server.engine.deps.changes.so_far(), Ordering::Relaxed);
        let is_watchable = |uri: &String| matches!(self.server.engine.deps.registry.resource(uri), Some((it, _)) if it.contract.subscribe);
        let mut accepted = requested.clone();
        if let Some(uris) = &mut accepted.resource_subscriptions {
            *uris = std::mem::take(uris).into_iter().filter(is_watchable).take(watch::MAX_RESOURCES).collect();
        }
        (self.lists_can_change() || self.offers(Offer::Subscriptions)).then_some(accepted)
    }

    async fn listen(&self, subscription: SubscriptionContext) -> Answer<()> {
        self.stream_changes(subscription).await
    }

    async fn get_task(&self, request: GetTaskParams, context: Context) -> Answer<GetTaskResult> {
        let task = self.server.engine.task(&self.requester(&context)?, &request.task_id).await;
        results::task_in_detail(task.map_err(results::error)?, || self.drops_blocks(&context)).map(GetTaskResult::new)
    }

    /// A task has its answers before it begins, so answers that come later are ignored.
    async fn update_task(&self, request: UpdateTaskParams, context: Context) -> Answer<()> {
        let task = self.server.engine.task(&self.requester(&context)?, &request.task_id).await;
        task.map(drop).map_err(results::error)
    }

    async fn cancel_task(&self, request: CancelTaskParams, context: Context) -> Answer<()> {
        self.server.engine.cancel_task(&self.requester(&context)?, &request.task_id).await.map_err(results::error)
    }
}
