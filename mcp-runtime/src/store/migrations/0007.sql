-- Who has which roles. `group_roles` are pairs of a group and its role, from the last sign-in, and lapse at `groups_expire`.
-- `subject` is the provider's own id of the person. A removed member keeps a row, so that no group lets them back in.
CREATE TABLE mcp_members (
    server TEXT NOT NULL,
    tenant TEXT NOT NULL,
    person TEXT NOT NULL,
    roles TEXT NOT NULL DEFAULT '[]',
    admin BIGINT NOT NULL DEFAULT 0,
    group_roles TEXT NOT NULL DEFAULT '[]',
    groups_expire BIGINT NOT NULL DEFAULT 0,
    subject TEXT,
    removed BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (server, tenant, person)
);
CREATE INDEX mcp_members_name ON mcp_members (server, (lower(person)));
CREATE INDEX mcp_members_subject ON mcp_members (server, subject);

-- The secrets of signing in, by their hashes: sessions, codes, access tokens and refresh tokens. `family` is the hash
-- of the code that a token descends from.
CREATE TABLE mcp_tickets (
    hash TEXT PRIMARY KEY,
    server TEXT NOT NULL,
    tenant TEXT NOT NULL,
    person TEXT NOT NULL,
    connection TEXT,
    family TEXT NOT NULL,
    content TEXT NOT NULL,
    used BIGINT NOT NULL DEFAULT 0,
    expires BIGINT NOT NULL
);
CREATE INDEX mcp_tickets_person ON mcp_tickets (server, tenant, person);
CREATE INDEX mcp_tickets_expires ON mcp_tickets (expires);

-- Each person's credential at an upstream, encrypted. `address` is a hash of the upstream's URL, and `refreshing` is
-- the time until which one process has the right to refresh it.
CREATE TABLE mcp_accounts (
    id TEXT NOT NULL UNIQUE,
    server TEXT NOT NULL,
    tenant TEXT NOT NULL,
    person TEXT NOT NULL,
    upstream TEXT NOT NULL,
    address TEXT NOT NULL,
    sealed TEXT NOT NULL,
    refreshing BIGINT NOT NULL DEFAULT 0,
    created BIGINT NOT NULL,
    PRIMARY KEY (server, tenant, person, upstream, address)
);

-- mcp_audit_by_connection serves the same queries.
DROP INDEX mcp_audit_connection;

-- A budget's sum then reads only the index.
DROP INDEX mcp_spending_budget;
CREATE INDEX mcp_spending_budget ON mcp_spending (server, tenant, tool, measure, at, amount);
