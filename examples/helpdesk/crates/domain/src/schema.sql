CREATE TABLE IF NOT EXISTS workspaces (
    workspace TEXT PRIMARY KEY,
    last_ticket INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE IF NOT EXISTS members (
    workspace TEXT NOT NULL REFERENCES workspaces,
    person TEXT NOT NULL,
    is_agent BOOLEAN NOT NULL,
    PRIMARY KEY (workspace, person)
);

CREATE TABLE IF NOT EXISTS api_keys (
    id BLOB PRIMARY KEY,
    hash BLOB NOT NULL UNIQUE,
    workspace TEXT NOT NULL REFERENCES workspaces,
    person TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS customers (
    id BLOB PRIMARY KEY,
    workspace TEXT NOT NULL REFERENCES workspaces,
    name TEXT NOT NULL,
    email TEXT NOT NULL
);

-- Each workspace numbers its tickets from 1.
CREATE TABLE IF NOT EXISTS tickets (
    workspace TEXT NOT NULL REFERENCES workspaces,
    number INTEGER NOT NULL,
    customer BLOB NOT NULL REFERENCES customers,
    subject TEXT NOT NULL,
    message TEXT NOT NULL,
    priority TEXT NOT NULL,
    due TEXT,
    agent TEXT,
    resolution TEXT,
    opened_at TEXT NOT NULL,
    revision INTEGER NOT NULL DEFAULT 1,
    PRIMARY KEY (workspace, number)
);

CREATE TABLE IF NOT EXISTS notes (
    id BLOB PRIMARY KEY,
    workspace TEXT NOT NULL,
    ticket INTEGER NOT NULL,
    author TEXT NOT NULL,
    text TEXT NOT NULL,
    FOREIGN KEY (workspace, ticket) REFERENCES tickets
);

CREATE TABLE IF NOT EXISTS attachments (
    workspace TEXT NOT NULL,
    ticket INTEGER NOT NULL,
    name TEXT NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (workspace, ticket, name),
    FOREIGN KEY (workspace, ticket) REFERENCES tickets
);

-- The emails for a mailer to send.
CREATE TABLE IF NOT EXISTS outbox (
    position INTEGER PRIMARY KEY,
    workspace TEXT NOT NULL,
    ticket INTEGER NOT NULL,
    name TEXT NOT NULL,
    address TEXT NOT NULL,
    subject TEXT NOT NULL,
    body TEXT NOT NULL,
    FOREIGN KEY (workspace, ticket) REFERENCES tickets
);
