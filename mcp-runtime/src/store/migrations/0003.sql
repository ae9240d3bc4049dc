-- What an approver is told of a preview, and what they said. `created` is 0 in a row from an earlier schema.
ALTER TABLE mcp_pending ADD COLUMN created BIGINT NOT NULL DEFAULT 0;
ALTER TABLE mcp_pending ADD COLUMN client TEXT;
ALTER TABLE mcp_pending ADD COLUMN instance TEXT;
ALTER TABLE mcp_pending ADD COLUMN approver TEXT;
ALTER TABLE mcp_pending ADD COLUMN reason TEXT;
CREATE INDEX mcp_pending_inbox ON mcp_pending (server, tenant, expires, id) WHERE state = 'open' AND approval = 'required';
CREATE INDEX mcp_pending_connection ON mcp_pending (connection, created) WHERE needs IS NOT NULL;

-- When the webhook is next sent. It is null once a receiver has taken it.
ALTER TABLE mcp_pending ADD COLUMN webhook_due BIGINT;
ALTER TABLE mcp_pending ADD COLUMN webhook_tries BIGINT NOT NULL DEFAULT 0;
CREATE INDEX mcp_pending_webhook ON mcp_pending (server, webhook_due)
    WHERE webhook_due IS NOT NULL AND state = 'open' AND approval = 'required';

ALTER TABLE mcp_audit ADD COLUMN actor TEXT;
ALTER TABLE mcp_audit ADD COLUMN approver TEXT;
ALTER TABLE mcp_audit ADD COLUMN action_tool TEXT;
ALTER TABLE mcp_audit ADD COLUMN summary TEXT;
ALTER TABLE mcp_audit ADD COLUMN target TEXT;
-- How many refusals the row stands for. It is 0 in any other row.
ALTER TABLE mcp_audit ADD COLUMN refusals BIGINT NOT NULL DEFAULT 0;

-- A tenant's log is read by time, through the index of one filter.
DROP INDEX mcp_audit_tenant;
CREATE INDEX mcp_audit_by_time ON mcp_audit (server, tenant, at, sequence);
CREATE INDEX mcp_audit_by_connection ON mcp_audit (connection, at, sequence);
CREATE INDEX mcp_audit_by_person ON mcp_audit (server, tenant, (COALESCE(actor, person)), at, sequence);
CREATE INDEX mcp_audit_by_tool ON mcp_audit (server, tenant, tool, at, sequence);
CREATE INDEX mcp_audit_by_outcome ON mcp_audit
    (server, tenant, (CASE WHEN outcome IN ('ok', 'partly_done', 'outcome_unknown') THEN outcome ELSE 'refused' END), at, sequence)
    WHERE outcome <> 'ok';

CREATE INDEX mcp_connections_tenant ON mcp_connections (server, tenant, created, id);

-- The credentials with which people sign in to the console.
CREATE TABLE mcp_console_keys (
    id TEXT PRIMARY KEY,
    server TEXT NOT NULL,
    key_hash TEXT NOT NULL UNIQUE,
    tenant TEXT NOT NULL,
    person TEXT NOT NULL,
    admin BIGINT NOT NULL,
    created BIGINT NOT NULL,
    expires BIGINT NOT NULL,
    revoked BIGINT NOT NULL DEFAULT 0
);

CREATE TABLE mcp_console_sessions (
    cookie_hash TEXT PRIMARY KEY,
    console_key TEXT NOT NULL,
    expires BIGINT NOT NULL
);
CREATE INDEX mcp_console_sessions_expires ON mcp_console_sessions (expires);

-- Where the command `console` is listening, so that servers on stdio can link to it.
CREATE TABLE mcp_consoles (
    server TEXT PRIMARY KEY,
    url TEXT NOT NULL,
    expires BIGINT NOT NULL
);

-- 1 for a connection that finds its tools by search.
ALTER TABLE mcp_connections ADD COLUMN search BIGINT NOT NULL DEFAULT 0;
