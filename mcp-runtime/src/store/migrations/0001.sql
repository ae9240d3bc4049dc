CREATE TABLE mcp_ledger (
    version BIGINT NOT NULL,
    secret TEXT NOT NULL
);

CREATE TABLE mcp_connections (
    id TEXT PRIMARY KEY,
    server TEXT NOT NULL,
    token_hash TEXT NOT NULL UNIQUE,
    tenant TEXT NOT NULL,
    person TEXT NOT NULL,
    label TEXT,
    permissions TEXT NOT NULL,
    -- Null for no limit.
    toolsets TEXT,
    effects TEXT,
    created BIGINT NOT NULL,
    revoked BIGINT NOT NULL DEFAULT 0
);

-- A row means off. The empty tenant is the whole server.
CREATE TABLE mcp_switches (
    server TEXT NOT NULL,
    tenant TEXT NOT NULL,
    PRIMARY KEY (server, tenant)
);

-- One run of a write's handler.
CREATE TABLE mcp_operations (
    id TEXT PRIMARY KEY,
    -- What the handler and the audit log call it.
    name TEXT NOT NULL,
    -- A hash of connection, tool and arguments.
    fingerprint TEXT NOT NULL,
    -- While it is held, nothing else with the same claim runs.
    claim TEXT UNIQUE,
    state TEXT NOT NULL,
    heartbeats BIGINT NOT NULL DEFAULT 0,
    outcome TEXT,
    records TEXT,
    updated BIGINT NOT NULL,
    expires BIGINT NOT NULL
);
CREATE INDEX mcp_operations_fingerprint ON mcp_operations (fingerprint);
CREATE INDEX mcp_operations_expires ON mcp_operations (expires);

-- One preview.
CREATE TABLE mcp_pending (
    id TEXT PRIMARY KEY,
    server TEXT NOT NULL,
    token_hash TEXT NOT NULL UNIQUE,
    connection TEXT NOT NULL,
    tenant TEXT NOT NULL,
    person TEXT NOT NULL,
    tool TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    plan_hash TEXT NOT NULL,
    state TEXT NOT NULL,
    approval TEXT NOT NULL,
    -- The key under which the person is being asked for their approval.
    question TEXT,
    operation TEXT,
    -- These four are erased at expiry. The row stays a day longer, to say what became of it.
    arguments TEXT,
    answers TEXT,
    summary TEXT,
    content TEXT,
    expires BIGINT NOT NULL
);
CREATE INDEX mcp_pending_fingerprint ON mcp_pending (fingerprint);
CREATE INDEX mcp_pending_expires ON mcp_pending (expires);

CREATE TABLE mcp_tasks (
    id TEXT PRIMARY KEY,
    connection TEXT NOT NULL,
    tool TEXT NOT NULL,
    state TEXT NOT NULL,
    stop BIGINT NOT NULL DEFAULT 0,
    status TEXT,
    outcome TEXT,
    heard BIGINT NOT NULL,
    created BIGINT NOT NULL,
    updated BIGINT NOT NULL,
    expires BIGINT NOT NULL
);
CREATE INDEX mcp_tasks_expires ON mcp_tasks (expires);

CREATE TABLE mcp_rates (
    connection TEXT NOT NULL,
    bucket TEXT NOT NULL,
    calls BIGINT NOT NULL,
    ends BIGINT NOT NULL,
    PRIMARY KEY (connection, bucket)
);

CREATE TABLE mcp_audit (
    sequence INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    server TEXT NOT NULL,
    at BIGINT NOT NULL,
    channel TEXT NOT NULL,
    connection TEXT,
    tenant TEXT,
    person TEXT,
    client TEXT,
    tool TEXT NOT NULL,
    outcome TEXT NOT NULL,
    handles TEXT NOT NULL,
    operation TEXT,
    reason TEXT
);
CREATE INDEX mcp_audit_connection ON mcp_audit (connection, sequence);
