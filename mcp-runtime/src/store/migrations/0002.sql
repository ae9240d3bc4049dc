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

-- Whose yes a preview waits for, and who gave its yes or no. Both are null in a row from schema 1.
ALTER TABLE mcp_pending ADD COLUMN needs TEXT;
ALTER TABLE mcp_pending ADD COLUMN decided_by TEXT;
ALTER TABLE mcp_audit ADD COLUMN approval TEXT;

-- A row means that the connection's client is never asked to approve an action.
CREATE TABLE mcp_unattended (
    connection TEXT PRIMARY KEY
);
