-- A hash of the secrets under which a write ran or a preview was made. It is null in a row from an earlier schema.
ALTER TABLE mcp_operations ADD COLUMN account TEXT;
ALTER TABLE mcp_pending ADD COLUMN account TEXT;

-- In a default ledger: the hashes by which a process finds the name of its instance.
CREATE TABLE mcp_instances (
    server TEXT NOT NULL,
    mark TEXT NOT NULL,
    name TEXT NOT NULL,
    PRIMARY KEY (server, mark)
);

-- Earlier schemas named an instance by another hash. The first process that arrives at that hash inherits the name.
INSERT INTO mcp_instances SELECT server, 'unclaimed ' || instance, '' FROM mcp_first_instances;
INSERT INTO mcp_instances
    SELECT server, 'unclaimed ' || name, name FROM (
        SELECT server, instance AS name FROM mcp_pending
        UNION SELECT server, substr(connection, length(server) + 8) FROM mcp_audit WHERE connection LIKE 'local:%:%'
    ) AS used WHERE name <> ''
    ON CONFLICT DO NOTHING;
DROP TABLE mcp_first_instances;

-- `accepted` is no refusal.
DROP INDEX mcp_audit_by_outcome;
CREATE INDEX mcp_audit_by_outcome ON mcp_audit (
    server, tenant,
    (CASE WHEN outcome IN ('ok', 'accepted', 'partly_done', 'outcome_unknown') THEN outcome ELSE 'refused' END),
    at, sequence
) WHERE outcome <> 'ok';

-- Both are 0 for never.
ALTER TABLE mcp_connections ADD COLUMN expires BIGINT NOT NULL DEFAULT 0;
ALTER TABLE mcp_connections ADD COLUMN last_used BIGINT NOT NULL DEFAULT 0;

-- The one tenant of a server whose upstream cannot tell tenants apart.
CREATE TABLE mcp_sole_tenants (
    server TEXT PRIMARY KEY,
    tenant TEXT NOT NULL
);

-- Who paused a connection, when and why, as JSON. `outside` is 1 for a caller with an OAuth token or a key of the app's.
ALTER TABLE mcp_connections ADD COLUMN pause TEXT;
ALTER TABLE mcp_connections ADD COLUMN outside BIGINT NOT NULL DEFAULT 0;
-- The same for a switch. It is null in a row from an earlier schema.
ALTER TABLE mcp_switches ADD COLUMN pause TEXT;

-- The records that an action is about, the outcome of its last run, and why it ended without one.
ALTER TABLE mcp_pending ADD COLUMN records TEXT;
ALTER TABLE mcp_pending ADD COLUMN outcome TEXT;
ALTER TABLE mcp_pending ADD COLUMN ending TEXT;
UPDATE mcp_pending SET outcome = (SELECT outcome FROM mcp_audit WHERE mcp_audit.id = mcp_pending.operation)
    WHERE operation IS NOT NULL;
CREATE INDEX mcp_pending_history ON mcp_pending (server, tenant, created, id) WHERE needs IS NOT NULL;
CREATE INDEX mcp_pending_kept ON mcp_pending (expires) WHERE arguments IS NULL AND content IS NOT NULL;
CREATE INDEX mcp_pending_spent ON mcp_pending (expires) WHERE content IS NULL AND decided_by IS NULL;

-- A decision is found under the tool that it was about, and under its own name.
DROP INDEX mcp_audit_by_tool;
CREATE INDEX mcp_audit_by_tool ON mcp_audit (server, tenant, (COALESCE(action_tool, tool)), at, sequence);
CREATE INDEX mcp_audit_by_decision ON mcp_audit (server, tenant, tool, at, sequence) WHERE substr(tool, 1, 8) = 'pending.';
