CREATE INDEX mcp_audit_tenant ON mcp_audit (server, tenant, sequence);

-- `revoked` now holds the time of the revocation, so that running servers can look for recent ones.
CREATE INDEX mcp_connections_revoked ON mcp_connections (server, revoked);

-- With these, each batch of a purge finds its rows without passing over those of the batches before.
CREATE INDEX mcp_pending_unerased ON mcp_pending (expires) WHERE arguments IS NOT NULL;
CREATE INDEX mcp_rates_ends ON mcp_rates (ends);

-- In a default ledger: the instance that owns what was stored before instances were told apart.
CREATE TABLE mcp_first_instances (
    server TEXT PRIMARY KEY,
    instance TEXT NOT NULL
);
