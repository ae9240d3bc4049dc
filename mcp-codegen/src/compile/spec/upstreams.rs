//! The keys by which another program serves a tool. Each doc comment is also the editor's hover text.

use mcp_contract::Serialization;
use serde_json::Value;

use super::{
    Map, Name, Slashes,
    read::{Read, mismatch},
    record::{read_words, record},
};
use crate::compile::{diagnostic::Diagnostics, source::At, yaml::Node};

read_words!(Serialization);

#[derive(Clone)]
pub enum Personal {
    Key,
    OAuth(Box<AccountClient>),
}

impl Read for Personal {
    fn read(node: &Node, diagnostics: &mut Diagnostics) -> Option<Self> {
        match node.text() {
            Some("key") => Some(Self::Key),
            Some(_) => mismatch(node, "`key` or `{oauth: …}`", diagnostics),
            None => Connected::read(node, diagnostics).map(|it| Self::OAuth(it.oauth.into())),
        }
    }
}

record! {
    pub struct Upstream or "url" {
        /// What the path of each request follows, such as `"{SHOP_URL}/v1"`. A placeholder names a variable of `env`.
        /// For an MCP server, its endpoint.
        pub url: Option<Name>,
        /// For an MCP server on stdio: its program and arguments. They can hold what `headers` can.
        pub command: Vec<Name>,
        /// The command's variables beyond the usual few, such as `{API_KEY: "{FILES_KEY}"}`.
        pub env: Map<Name>,
        /// An rmcp server that a Rust app gives, with `upstream_server`.
        pub in_process: bool,
        /// Whether all callers may use one MCP session. By default each person has their own.
        pub shared_session: bool,
        /// Whether every tenant may see all that it holds. Otherwise, with one credential for all and no `{caller.tenant}`,
        /// the server serves one tenant only.
        pub shared_data: bool,
        /// Who may approve in the console, where the server cannot ask the upstream what an approver may see. `"*"` is anyone
        /// with the tool's permission.
        pub approvers: Vec<Name>,
        /// How the server signs in to it.
        pub auth: Option<At<Auth>>,
        /// Headers for every request. A value can hold a variable, `{caller.tenant}` and `{caller.person}`.
        pub headers: Map<Name>,
        /// The header by which it knows a repeated write, such as `Idempotency-Key`. Only then is a write retried.
        pub idempotency_header: Option<Name>,
        /// The most that is read of one response. Default: 4 MiB.
        pub max_response_bytes: Option<At<u32>>,
        /// The most requests at once; for an MCP server, the most sessions. Default: 32.
        pub connections: Option<At<u32>>,
    }

    pub struct Auth {
        /// The secret variable that holds a bearer token.
        pub bearer: Option<Name>,
        /// The secret variable that holds `user:password`.
        pub basic: Option<Name>,
        /// The secret variable that holds an API key. It needs `header`, `query` or `cookie`.
        pub key: Option<Name>,
        /// The server gets a token of its own from an OAuth authorization server.
        pub client_credentials: Option<OAuthClient>,
        /// The server trades each caller's OAuth token for one that the API takes.
        pub token_exchange: Option<OAuthClient>,
        /// Each person acts with their own account: `key`, or `{oauth: …}`.
        pub personal: Option<Personal>,
        /// A Rust app gives a credential for each caller, with `upstream_credential`.
        pub app: bool,
        /// The header that takes the credential, in place of `Authorization`.
        pub header: Option<Name>,
        /// The query parameter that takes the credential.
        pub query: Option<Name>,
        /// The cookie that takes the credential.
        pub cookie: Option<Name>,
        /// What stands before the credential there, such as `"token "`.
        pub prefix: Option<Name>,
    }

    pub struct OAuthClient {
        /// The authorization server's token endpoint.
        pub token_url: Name,
        /// This server's id there.
        pub client_id: Name,
        /// The secret variable that holds this server's secret there.
        pub secret: Name,
        /// The scopes to ask for, with spaces between them.
        pub scope: Option<Name>,
        /// The API that the token is for.
        pub audience: Option<Name>,
    }

    pub struct Connected {
        /// People connect their account by the authorization code flow.
        pub oauth: AccountClient,
    }

    pub struct AccountClient {
        /// Where a person is sent to give this server access.
        pub authorize_url: Name,
        /// The authorization server's token endpoint.
        pub token_url: Name,
        /// This server's id there. Its redirect address is `/console/accounts/UPSTREAM/callback`.
        pub client_id: Option<Name>,
        /// The secret variable that holds this server's secret there.
        pub secret: Option<Name>,
        /// Where this server registers itself, if it has no `client_id`.
        pub register_url: Option<Name>,
        /// The scopes to ask for, with spaces between them.
        pub scope: Option<Name>,
        /// The address that the token is for. An MCP server needs its own URL here.
        pub resource: Option<Name>,
        /// The authorization server's issuer. An answer that names another is refused.
        pub issuer: Option<Name>,
        /// Send `secret` in the body, for a token endpoint that takes no basic authentication.
        pub secret_in_body: bool,
    }

    pub struct Http or "call" {
        /// The method and the path, such as `POST /orders/{order}/refunds`.
        pub call: Name,
        /// Its name under `upstreams`. Default: the only one.
        pub upstream: Option<Name>,
        /// Query parameters: fixed values, or placeholders such as `"{text}"`.
        pub query: Map<At<Value>>,
        /// Headers, written as for `query`.
        pub headers: Map<At<Value>>,
        /// Cookies, written as for `query`.
        pub cookies: Map<At<Value>>,
        /// Fields of the body, written as for `query`; or one placeholder, for the whole body.
        pub body: Option<At<Value>>,
        /// `json`, `form`, `multipart` or a media type. Default: `json`.
        pub body_type: Option<Name>,
        /// For a body that may be left out: the arguments that are required with any other of its arguments.
        pub body_requires: Vec<Name>,
        /// For a multipart body: the file name of each part that is a file.
        pub files: Map<Name>,
        /// How lists and objects are written, by argument.
        pub styles: Map<Style>,
        /// Overrides the upstream's `idempotency_header`.
        pub idempotency_header: Option<Name>,
        /// A media type other than JSON. The response is then `{media_type, text}`, or `{media_type, size, data}`.
        pub response_type: Option<Name>,
        /// The path of the result within the response, such as `data.order`.
        pub result: Option<Name>,
        /// For an API that answers 200 to a call that failed: the path of a field that only a failure has.
        pub failure: Option<Name>,
        /// The tool's error for each status from 400 to 499, or for `4XX`.
        pub errors: Map<Name>,
        /// For a tool with `lists`: how the API pages.
        pub paging: Option<At<Paging>>,
        /// For a write that the API only accepts: how to wait until its job is done.
        pub wait: Option<At<Wait>>,
        /// For an API that replaces whole records: the body also has the target's other fields, as they were loaded.
        pub resend: Option<At<Resend>>,
        /// Send the request without the upstream's `auth`.
        pub anonymous: bool,
    }

    pub struct Wait or "call" {
        /// The request that shows the job, such as `GET /tasks/{taskUid}`. A placeholder may be a path into the write's
        /// response. Default: a GET of its `Location`.
        pub call: Option<Name>,
        /// The path of the job's state. Default: the job is done once the answer is no longer a 202.
        pub state: Option<Name>,
        /// The states of a job that has succeeded.
        pub done: Vec<At<Value>>,
        /// The states of a job that has failed.
        pub failed: Vec<At<Value>>,
    }

    pub struct Resend or "into" {
        /// The path of the record within the body, such as `data`, or `.` for the whole body.
        pub into: Name,
        /// Fields of the record that are not sent, such as those that the API refuses.
        pub except: Vec<Name>,
    }

    pub struct Forward or "tool" {
        /// The name of the upstream's tool.
        pub tool: Name,
        /// Its name under `upstreams`. Default: the only one.
        pub upstream: Option<Name>,
        /// The upstream's arguments: fixed values, or placeholders such as `"{text}"`. Others go under their own names.
        pub arguments: Map<At<Value>>,
        /// What the upstream's tool was when it was reviewed, as `import` writes it. If that changes, the tool is withheld.
        pub pin: Option<Name>,
        /// For a read: whether the upstream may put a form to the person.
        pub may_ask: bool,
        /// For a write: whether an error from the upstream means that nothing was done.
        pub atomic: bool,
    }

    pub struct Style or "style" {
        /// OpenAPI's `style`, or `json`.
        pub style: Option<Serialization>,
        /// OpenAPI's `explode`.
        pub explode: Option<bool>,
        /// Whether a value in the path may hold slashes, as a file's path does. With `encoded`, each is sent as `%2F`.
        pub slashes: Option<Slashes>,
    }

    pub struct Paging {
        /// The parameter that takes the API's cursor. It needs `next`.
        pub cursor: Option<Name>,
        /// The parameter that takes a page's number.
        pub page: Option<Name>,
        /// The parameter that takes the number of records to skip.
        pub offset: Option<Name>,
        /// The API links to its next page: in the `Link` header, or at `next`.
        pub link: bool,
        /// The parameter that takes a page's size.
        pub size: Option<Name>,
        /// The number of the first page. Default: 1.
        pub first: Option<u32>,
        /// Where a response has the next cursor or link: a path such as `meta.next`, or `header NAME`.
        pub next: Option<Name>,
        /// Where a response says whether there is a next page.
        pub more: Option<Name>,
        /// Where a response says how many records there are in all.
        pub total: Option<Name>,
    }

    pub struct EntityHttp or "load" {
        /// The request for one record, such as `GET /orders/{id}`. Its placeholders are the parts of the `id`.
        pub load: Option<Name>,
        /// Its name under `upstreams`. Default: the only one.
        pub upstream: Option<Name>,
        /// Query parameters for `load`.
        pub query: Map<At<Value>>,
        /// The path of the record within that response.
        pub result: Option<Name>,
        /// `ETag`, or the path of a field that changes with the record. A write carries it as `If-Match`.
        pub revision: Option<Name>,
        /// For records that are only listed: show no handle and no version.
        pub bare: bool,
    }
}
