//! The flags of `serve --http`, and their variables.

use clap::{Args, Command, builder::FalseyValueParser};

use super::Http;
use crate::{
    base::ServerError,
    serve::{logging, settings, transport::token_from_env},
};

#[derive(Debug, Args)]
#[command(next_help_heading = "HTTP")]
pub struct HttpFlags {
    /// The address that clients use, such as `https://api.example.com/mcp`
    #[arg(long, env = "MCP_PUBLIC_URL", value_name = "URL")]
    public_url: Option<String>,
    /// Further names that the Host header may have
    #[arg(long, env = "MCP_ALLOW_HOST", value_name = "HOSTS", value_delimiter = ',')]
    allow_host: Vec<String>,
    /// The origins of web pages that may call the server
    #[arg(long, env = "MCP_ALLOW_ORIGIN", value_name = "ORIGINS", value_delimiter = ',')]
    allow_origin: Vec<String>,
    /// Serve a spec without permissions to whoever can reach it, and not only to the holder of MCP_TOKEN
    #[arg(long, env = "MCP_ALLOW_ANONYMOUS", value_parser = FalseyValueParser::new())]
    allow_anonymous: bool,
    /// Serve /metrics, to whoever can reach it
    #[arg(long, env = "MCP_METRICS", value_parser = FalseyValueParser::new())]
    metrics: bool,
    /// What this process's session ids begin with, for a proxy to route by
    #[arg(long, env = "MCP_REPLICA", value_name = "NAME")]
    replica: Option<String>,
    #[cfg(feature = "oauth")]
    #[command(flatten)]
    oauth: OAuthFlags,
    #[cfg(feature = "sign-in")]
    #[command(flatten)]
    sign_in: crate::admin::sign_in::SignInFlags,
}

#[cfg(feature = "oauth")]
#[derive(Debug, Args)]
pub struct OAuthFlags {
    /// Take the access tokens of this authorization server
    #[arg(long, env = "MCP_OAUTH_ISSUER", value_name = "URL")]
    oauth_issuer: Option<String>,
    /// Where its keys are [default: as its metadata says]
    #[arg(long, env = "MCP_OAUTH_JWKS_URL", value_name = "URL", requires = "oauth_issuer")]
    oauth_jwks_url: Option<String>,
    /// Where clients sign in [default: the issuer]
    #[arg(long, env = "MCP_OAUTH_AUTHORIZATION_SERVER", value_name = "URL", requires = "oauth_issuer")]
    oauth_authorization_server: Option<String>,
    /// Further audiences that mean this server, beside the public URL
    #[arg(
        long,
        env = "MCP_OAUTH_AUDIENCE",
        value_name = "AUDIENCES",
        value_delimiter = ',',
        requires = "oauth_issuer"
    )]
    oauth_audience: Vec<String>,
    /// The claim that names the person [default: sub]
    #[arg(long, env = "MCP_OAUTH_PERSON_CLAIM", value_name = "CLAIM", requires = "oauth_issuer")]
    oauth_person_claim: Option<String>,
    /// What the provider wants before each scope's name, such as api://ID/
    #[arg(long, env = "MCP_OAUTH_SCOPE_PREFIX", value_name = "PREFIX", requires = "oauth_issuer")]
    oauth_scope_prefix: Option<String>,
    /// The claim that holds a token's tenants [default: tenant]
    #[arg(long, env = "MCP_OAUTH_TENANT_CLAIM", value_name = "CLAIM", requires = "oauth_issuer")]
    oauth_tenant_claim: Option<String>,
    /// What scopes stand for, such as edit=orders.read+orders.write [default: each permission is a scope]
    #[arg(long, env = "MCP_OAUTH_SCOPES", value_name = "SCOPES", value_delimiter = ',', requires = "oauth_issuer")]
    oauth_scopes: Vec<String>,
}

impl Http {
    /// As `serve --http` would set it from its variables, such as `MCP_PUBLIC_URL`, `MCP_TOKEN` and `MCP_OAUTH_ISSUER`.
    pub fn from_env() -> Result<Self, ServerError> {
        settings::from_env::<HttpFlags>()?.read(false)
    }

    /// Settings that were made in code are not changed by variables, since those can let more callers in.
    pub(super) fn warn_of_unread_variables(&self) {
        let flags = HttpFlags::augment_args(Command::new(""));
        let variables = flags.get_arguments().filter_map(|flag| flag.get_env()).filter(|_| !self.has_read_variables);
        for variable in variables.filter(|variable| std::env::var_os(variable).is_some()) {
            logging::ignored(&variable.to_string_lossy(), "the program does not call `Http::from_env`");
        }
    }
}

impl HttpFlags {
    pub(crate) fn read(self, is_anonymous: bool) -> Result<Http, ServerError> {
        let http = Http { has_read_variables: true, ..Http::new() };
        let mut http = self.public_url.into_iter().fold(http, Http::public_url);
        http = self.allow_host.iter().map(|host| host.trim()).fold(http, Http::allow_host);
        http = self.allow_origin.iter().map(|origin| origin.trim()).fold(http, Http::allow_origin);
        http = self.replica.into_iter().fold(http, Http::replica);
        http = if self.allow_anonymous || is_anonymous {
            http.allow_anonymous()
        } else {
            token_from_env().into_iter().fold(http, Http::token)
        };
        if self.metrics {
            http = http.metrics();
        }
        #[cfg(feature = "oauth")]
        let http = self.oauth.read()?.into_iter().fold(http, Http::oauth);
        #[cfg(feature = "sign-in")]
        let http = self.sign_in.read()?.into_iter().fold(http, Http::sign_in);
        Ok(http)
    }
}

#[cfg(feature = "oauth")]
impl OAuthFlags {
    fn read(self) -> Result<Option<super::OAuth>, ServerError> {
        use super::OAuth;

        let Some(issuer) = self.oauth_issuer else { return Ok(None) };
        let mut oauth = self.oauth_jwks_url.into_iter().fold(OAuth::new(issuer), OAuth::jwks_url);
        oauth = self.oauth_tenant_claim.into_iter().fold(oauth, OAuth::tenant_claim);
        oauth = self.oauth_authorization_server.into_iter().fold(oauth, OAuth::authorization_server);
        oauth = self.oauth_audience.iter().map(|audience| audience.trim()).fold(oauth, OAuth::audience);
        oauth = self.oauth_person_claim.into_iter().fold(oauth, OAuth::person_claim);
        oauth = self.oauth_scope_prefix.into_iter().fold(oauth, OAuth::scope_prefix);
        for scope in self.oauth_scopes {
            let (name, permissions) =
                scope.split_once('=').ok_or_else(|| ServerError(format!("write `{scope}=PERMISSION`")))?;
            oauth = oauth.scope(name.trim(), permissions.split('+').map(str::trim));
        }
        Ok(Some(oauth))
    }
}
