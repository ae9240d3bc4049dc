PRAGMA foreign_keys = ON;
PRAGMA journal_mode = WAL;

CREATE TABLE IF NOT EXISTS members (
    company TEXT NOT NULL,
    person TEXT NOT NULL,
    api_key TEXT NOT NULL UNIQUE,
    PRIMARY KEY (company, person)
);

CREATE TABLE IF NOT EXISTS invoices (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    company TEXT NOT NULL,
    reference TEXT NOT NULL,
    customer TEXT NOT NULL,
    email TEXT NOT NULL,
    due DATE,
    customer_note TEXT,
    is_sent BOOLEAN NOT NULL DEFAULT FALSE,
    is_paid BOOLEAN NOT NULL DEFAULT FALSE,
    revision INTEGER NOT NULL DEFAULT 1,
    UNIQUE (company, reference)
);

CREATE TABLE IF NOT EXISTS lines (
    position INTEGER PRIMARY KEY,
    invoice INTEGER NOT NULL REFERENCES invoices ON DELETE CASCADE,
    description TEXT NOT NULL,
    quantity INTEGER NOT NULL,
    unit_cents INTEGER NOT NULL
);

CREATE TABLE IF NOT EXISTS refunds (
    idempotency_key TEXT PRIMARY KEY,
    company TEXT NOT NULL,
    invoice INTEGER NOT NULL REFERENCES invoices ON DELETE CASCADE,
    day DATE NOT NULL,
    cents INTEGER NOT NULL
);

-- The emails for a mailer to send.
CREATE TABLE IF NOT EXISTS outbox (
    position INTEGER PRIMARY KEY,
    company TEXT NOT NULL,
    address TEXT NOT NULL,
    subject TEXT NOT NULL,
    body TEXT NOT NULL
);
