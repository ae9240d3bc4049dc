//! The server as an OAuth authorization server for its own tools, with people signing in at an OpenID Connect provider.
//! The pages that a person sees on the way are the console's.

pub mod clients;
mod documents;
pub mod endpoints;
pub mod people;
pub mod provider;
pub mod request;
mod settings;

use std::sync::Arc;

use axum::http::Uri;
pub use documents::is_public;
use serde_json::{Value, json};
pub use settings::{SignIn, SignInFlags};

use self::{clients::Clients, people::People, provider::Provider};
use crate::{
    base::{ServerError, web},
    engine::Engine,
};

pub const METADATA: &str = "/.well-known/oauth-authorization-server";

pub struct Issuer {
    /// The origin of the public URL. Hosts of every age find the metadata of an issuer that has no path.
    pub url: String,
    /// The public URL, which is all that its tokens are good for.
    pub resource: String,
    /// Each permission is one.
    pub scopes: Vec<String>,
    pub provider: Provider,
    pub people: People,
    pub clients: Clients,
    pub metadata: Value,
}

impl Issuer {
    pub fn new(engine: &Arc<Engine>, settings: &SignIn, public: Option<&Uri>) -> Result<Self, ServerError> {
        let (deps, refuse) = (&engine.deps, |reason: &str| Err(ServerError(format!("signing in needs {reason}"))));
        let Some((public, console)) = public.zip(deps.console_url.get()) else {
            return refuse("--public-url, the address that hosts are given");
        };
        // Otherwise everybody whom the provider knows would have every permission.
        if !deps.registry.authority.as_ref().is_some_and(|authority| authority.knows_members()) {
            return refuse("a spec with `permissions` and `roles`, to say who may do what");
        }
        let resource = public.to_string().trim_end_matches('/').to_owned();
        web::require_tls(console).map_err(ServerError)?;
        let url = web::require_tls(&resource).map_err(ServerError)?.origin().ascii_serialization();
        let at = |page: &str| format!("{console}/oauth/{page}");
        let methods = ["none", "client_secret_basic", "client_secret_post"];
        let scopes = Vec::from_iter(deps.registry.manifest.permissions.keys().cloned());
        let metadata = json!({
            "issuer": url,
            "authorization_endpoint": at("authorize"),
            "token_endpoint": at("token"),
            "registration_endpoint": at("register"),
            "revocation_endpoint": at("revoke"),
            "scopes_supported": scopes,
            "response_types_supported": ["code"],
            "response_modes_supported": ["query"],
            "grant_types_supported": ["authorization_code", "refresh_token"],
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": methods,
            "revocation_endpoint_auth_methods_supported": methods,
            "authorization_response_iss_parameter_supported": true,
            "client_id_metadata_document_supported": settings.takes_documents,
        });
        Ok(Self {
            provider: Provider::new(settings, at("callback"))?,
            people: People::new(engine.clone(), settings)?,
            clients: Clients::new(settings, &deps.secret, &deps.registry.manifest.name)?,
            url,
            resource,
            scopes,
            metadata,
        })
    }
}
