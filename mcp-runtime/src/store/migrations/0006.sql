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
