CREATE TABLE IF NOT EXISTS workspaces (
    tenant TEXT PRIMARY KEY
);

CREATE TABLE IF NOT EXISTS members (
    tenant TEXT NOT NULL REFERENCES workspaces,
    person TEXT NOT NULL,
    role TEXT NOT NULL,
    PRIMARY KEY (tenant, person)
);

CREATE TABLE IF NOT EXISTS customers (
    id TEXT PRIMARY KEY,
    tenant TEXT NOT NULL REFERENCES workspaces,
    name TEXT NOT NULL,
    email TEXT NOT NULL,
    message TEXT
);

CREATE TABLE IF NOT EXISTS technicians (
    id TEXT PRIMARY KEY,
    tenant TEXT NOT NULL REFERENCES workspaces,
    name TEXT NOT NULL,
    pager TEXT NOT NULL,
    muted_until TEXT
);

CREATE TABLE IF NOT EXISTS bookings (
    id TEXT PRIMARY KEY,
    tenant TEXT NOT NULL REFERENCES workspaces,
    customer TEXT NOT NULL REFERENCES customers,
    technician TEXT REFERENCES technicians,
    -- With its zone, to show; and in milliseconds, to sort and compare.
    starts TEXT NOT NULL,
    starts_at BIGINT NOT NULL,
    status TEXT NOT NULL,
    price BIGINT NOT NULL,
    currency TEXT NOT NULL,
    note TEXT,
    revision BIGINT NOT NULL
);
CREATE INDEX IF NOT EXISTS bookings_by_start ON bookings (tenant, starts_at, id);

CREATE TABLE IF NOT EXISTS outbox (
    id TEXT PRIMARY KEY,
    position BIGINT NOT NULL,
    tenant TEXT NOT NULL,
    kind TEXT NOT NULL,
    recipient TEXT NOT NULL,
    subject TEXT,
    body TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS outbox_in_order ON outbox (position);

-- The stand-in for the paging provider refuses the pagers listed here.
CREATE TABLE IF NOT EXISTS pager_outages (
    pager TEXT PRIMARY KEY
);
