//! How people sign in, from code or from flags.

use clap::Args;

use crate::base::ServerError;

/// Makes the server an OAuth authorization server for hosts, whose people sign in at an OpenID Connect provider. Pass it
/// to [`Http::sign_in`](crate::http::Http::sign_in).
#[derive(Clone)]
#[must_use]
pub struct SignIn {
    pub(super) issuer: String,
    pub(super) client_id: String,
    pub(super) client_secret: Option<String>,
    pub(super) person_claim: Option<String>,
    pub(super) groups_claim: String,
    /// Each is a group, a tenant and a role.
    pub(super) groups: Vec<[String; 3]>,
    pub(super) days: u16,
    /// Each is a client's id and one of its redirect addresses.
    pub(super) clients: Vec<[String; 2]>,
    pub(super) private_hosts: Vec<String>,
    pub(super) takes_documents: bool,
}

const USUAL_DAYS: u16 = 7;

impl SignIn {
    /// `issuer` is the provider, at which `/console/oauth/callback` must be a redirect address of this client.
    pub fn new(issuer: impl Into<String>, client_id: impl Into<String>) -> Self {
        Self {
            issuer: issuer.into(),
            client_id: client_id.into(),
            client_secret: None,
            person_claim: None,
            groups_claim: "groups".to_owned(),
            groups: Vec::new(),
            days: USUAL_DAYS,
            clients: Vec::new(),
            private_hosts: Vec::new(),
            takes_documents: true,
        }
    }

    /// The secret of that client.
    pub fn client_secret(self, secret: impl Into<String>) -> Self {
        Self { client_secret: Some(secret.into()), ..self }
    }

    /// The claim that names the person. By default it is `email`, which the provider must have verified.
    pub fn person_claim(self, claim: impl Into<String>) -> Self {
        Self { person_claim: Some(claim.into()), ..self }
    }

    /// The claim that lists a person's groups. Default `groups`.
    pub fn groups_claim(self, claim: impl Into<String>) -> Self {
        Self { groups_claim: claim.into(), ..self }
    }

    /// Gives the people in a group of the provider's a role in a tenant.
    pub fn group(mut self, group: impl Into<String>, tenant: impl Into<String>, role: impl Into<String>) -> Self {
        self.groups.push([group.into(), tenant.into(), role.into()]);
        self
    }

    /// For how many days a sign-in is believed, before the provider is asked again. Default 7.
    pub fn days(self, days: u16) -> Self {
        Self { days, ..self }
    }

    /// Registers a host in advance, with one of its redirect addresses.
    pub fn known_client(mut self, id: impl Into<String>, redirect: impl Into<String>) -> Self {
        self.clients.push([id.into(), redirect.into()]);
        self
    }

    /// Does not offer client ID metadata documents. A server that reaches the internet only by a proxy cannot fetch them.
    pub fn without_client_documents(self) -> Self {
        Self { takes_documents: false, ..self }
    }

    /// A name on a private network, from which a client's metadata document may be fetched all the same.
    pub fn private_client_host(mut self, host: impl Into<String>) -> Self {
        self.private_hosts.push(host.into());
        self
    }
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Signing in")]
pub struct SignInFlags {
    /// Let hosts and the console sign people in at this OpenID Connect provider
    #[arg(long, env = "MCP_OIDC_ISSUER", value_name = "URL", requires = "oidc_client_id")]
    oidc_issuer: Option<String>,
    /// This server's client there, whose redirect address is /console/oauth/callback
    #[arg(long, env = "MCP_OIDC_CLIENT_ID", value_name = "ID", requires = "oidc_issuer")]
    oidc_client_id: Option<String>,
    /// Its secret; prefer the variable, since the process list shows a flag
    #[arg(long, env = "MCP_OIDC_CLIENT_SECRET", value_name = "SECRET", hide_env_values = true)]
    oidc_client_secret: Option<String>,
    /// The claim that names the person [default: email, if it is verified]
    #[arg(long, env = "MCP_OIDC_PERSON_CLAIM", value_name = "CLAIM")]
    oidc_person_claim: Option<String>,
    /// The roles of the provider's groups, such as support=reader,sales=acme/editor
    #[arg(long, env = "MCP_OIDC_GROUPS", value_name = "GROUP=[TENANT/]ROLE", value_delimiter = ',')]
    oidc_groups: Vec<String>,
    /// The claim that lists a person's groups
    #[arg(long, env = "MCP_OIDC_GROUPS_CLAIM", value_name = "CLAIM", default_value = "groups")]
    oidc_groups_claim: String,
    /// For how long a sign-in is believed, before the provider is asked again
    #[arg(long, env = "MCP_OIDC_DAYS", value_name = "DAYS", default_value_t = USUAL_DAYS, value_parser = clap::value_parser!(u16).range(1..))]
    oidc_days: u16,
    /// Hosts that are registered in advance, each with a redirect address
    #[arg(long, env = "MCP_KNOWN_CLIENTS", value_name = "ID=URL", value_delimiter = ',')]
    known_clients: Vec<String>,
    /// Names on a private network, from which a client's metadata document may be fetched
    #[arg(long, env = "MCP_PRIVATE_CLIENT_HOSTS", value_name = "HOSTS", value_delimiter = ',')]
    private_client_hosts: Vec<String>,
    /// Have hosts register themselves, since this server has no direct way to the internet to fetch their documents
    #[arg(long, env = "MCP_NO_CLIENT_DOCUMENTS")]
    no_client_documents: bool,
}

impl SignInFlags {
    pub fn read(self) -> Result<Option<SignIn>, ServerError> {
        let Some((issuer, id)) = self.oidc_issuer.zip(self.oidc_client_id) else { return Ok(None) };
        let mut settings =
            SignIn::new(issuer.trim(), id.trim()).groups_claim(self.oidc_groups_claim).days(self.oidc_days);
        let secret = self.oidc_client_secret.as_deref().map(str::trim).filter(|secret| !secret.is_empty());
        settings = secret.into_iter().fold(settings, SignIn::client_secret);
        settings = self.oidc_person_claim.into_iter().fold(settings, SignIn::person_claim);
        settings = self.private_client_hosts.iter().map(|host| host.trim()).fold(settings, SignIn::private_client_host);
        for pair in &self.oidc_groups {
            let (group, role) = pair.rsplit_once('=').ok_or_else(|| ServerError(format!("write `{pair}=ROLE`")))?;
            let (tenant, role) = role.rsplit_once('/').unwrap_or((crate::engine::DEFAULT_TENANT, role));
            settings = settings.group(group.trim(), tenant.trim(), role.trim());
        }
        for pair in &self.known_clients {
            let (id, redirect) =
                pair.split_once('=').ok_or_else(|| ServerError(format!("write `{pair}=REDIRECT_URL`")))?;
            settings = settings.known_client(id.trim(), redirect.trim());
        }
        Ok(Some(SignIn { takes_documents: !self.no_client_documents, ..settings }))
    }
}
