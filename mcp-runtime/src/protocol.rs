//! The pipeline as an rmcp server, for both eras of the protocol.

use std::sync::Arc;

use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
        ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
    },
    service::RequestContext,
};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::{
    error::Refusal,
    pipeline::{self, Request, Visitor},
    server::Core,
};

const MAX_NAME_LENGTH: usize = 100;

pub(crate) struct Protocol {
    server: Arc<Core>,
    /// `None` where each request brings its own.
    visitor: Option<Visitor>,
    /// Nothing more will come from the client.
    leaving: CancellationToken,
}

impl Protocol {
    pub fn new(server: Arc<Core>, visitor: Option<Visitor>, leaving: CancellationToken) -> Self {
        Self { server, visitor, leaving }
    }

    fn visitor(&self, context: &RequestContext<RoleServer>) -> Result<Visitor, ErrorData> {
        let visitor = self.visitor.as_ref().or_else(|| carried(context));
        visitor.cloned().ok_or_else(|| ErrorData::internal_error("The request was not identified.", None))
    }
}

/// What the transport put with the request.
fn carried<T: Send + Sync + 'static>(context: &RequestContext<RoleServer>) -> Option<&T> {
    #[cfg(feature = "http")]
    if let Some(request) = context.extensions.get::<axum::http::request::Parts>() {
        return request.extensions.get();
    }
    context.extensions.get()
}

fn traceparent(context: &RequestContext<RoleServer>) -> Option<String> {
    let sent = context.meta.get("traceparent").and_then(Value::as_str);
    #[cfg(feature = "http")]
    let sent = sent
        .or_else(|| context.extensions.get::<axum::http::request::Parts>()?.headers.get("traceparent")?.to_str().ok());
    sent.map(str::to_owned)
}

impl ServerHandler for Protocol {
    fn get_info(&self) -> ServerConfig {
        let manifest = &self.server.manifest;
        let mut info = ServerConfig::new(ServerCapabilities::builder().enable_tools().build());
        info.server_info = Implementation::new(&manifest.name, &manifest.version);
        info.server_info.title = manifest.title.clone();
        info.server_info.description = manifest.description.clone();
        info.instructions = manifest.instructions.clone();
        info
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = pipeline::list(&self.server, &self.visitor(&context)?).await.map_err(|refusal| {
            let (message, data) = (refusal.message.clone(), Some(json!({"error": refusal})));
            match &*refusal.code {
                "permission_denied" => ErrorData::invalid_request(message, data),
                _ => ErrorData::internal_error(message, data),
            }
        })?;
        let mut list = ListToolsResult::with_all_items(tools);
        if self.server.registry.authority.is_some() {
            list.cache_scope = Some(CacheScope::Private);
        }
        Ok(list)
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if !self.server.registry.has(&call.name) {
            return Err(ErrorData::invalid_params(format!("Unknown tool: {}", tidy(&call.name)), None));
        }
        let request = Request {
            tool: call.name.into_owned(),
            arguments: call.arguments.unwrap_or_default(),
            visitor: self.visitor(&context)?,
            traceparent: traceparent(&context),
            client: context.client_info().map(|client| tidy(&client.name)),
        };
        Ok(tool_result(pipeline::answer(self.server.clone(), request).await).into())
    }
}

fn tool_result(answer: Result<Value, Refusal>) -> CallToolResult {
    let (mut result, structured) = match answer {
        Ok(value) => (CallToolResult::success(vec![ContentBlock::text(value.to_string())]), value),
        Err(refusal) => {
            let value = json!({"error": refusal});
            let text = format!("Error: {}\n{}\n{value}", refusal.message, refusal.hint);
            (CallToolResult::error(vec![ContentBlock::text(text)]), value)
        }
    };
    result.structured_content = Some(structured);
    result
}

/// A name of the client's choosing, made fit for a log.
fn tidy(name: &str) -> String {
    name.chars().filter(|character| !character.is_control()).take(MAX_NAME_LENGTH).collect()
}
