//! The pipeline as an rmcp server, for both eras of the protocol.

use std::sync::Arc;

use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
        ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
    },
    service::{RequestContext, ServerInitializeError},
    transport::async_rw::AsyncRwTransport,
};
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite};

use crate::{
    ServerError,
    error::Refusal,
    pipeline::{self, Credential, Request},
    server::Core,
};

const MAX_MESSAGE_BYTES: usize = 4 << 20;
const MAX_NAME_LENGTH: usize = 100;

pub(crate) async fn serve(
    server: Arc<Core>,
    credential: Credential,
    input: impl AsyncRead + Send + Unpin + 'static,
    output: impl AsyncWrite + Send + Unpin + 'static,
) -> Result<(), ServerError> {
    let transport = AsyncRwTransport::new_server(input, output).with_max_line_length(MAX_MESSAGE_BYTES);
    match (Protocol { server, credential: Arc::new(credential) }).serve(transport).await {
        Ok(running) => running.waiting().await.map(drop).map_err(|error| ServerError(error.to_string())),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        // Its message would quote the request.
        Err(ServerInitializeError::ExpectedInitializeRequest(_)) => {
            Err(ServerError("the client neither initialised nor named a protocol version".to_owned()))
        }
        Err(error) => Err(ServerError(error.to_string())),
    }
}

struct Protocol {
    server: Arc<Core>,
    credential: Arc<Credential>,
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
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = pipeline::list(&self.server, &self.credential).await.map_err(|refusal| {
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
            credential: self.credential.clone(),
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
