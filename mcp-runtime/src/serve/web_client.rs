//! The client with which a server fetches an issuer's keys, exports its telemetry and sends its webhook.

use std::time::Duration;

use ureq::{
    Agent,
    tls::{RootCerts, TlsConfig},
};

/// It trusts the system's certificates, and follows no redirect, which could lead away from TLS.
pub fn agent(timeout: Duration) -> Agent {
    #[allow(deprecated, reason = "sqlx brings ring, and the other provider takes minutes to build")]
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into());
    Agent::config_builder().tls_config(tls.build()).timeout_global(Some(timeout)).max_redirects(0).build().into()
}
