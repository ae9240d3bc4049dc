-- What a preview would cost of its tool's budget, if it is routine; and otherwise why it is not.
ALTER TABLE mcp_pending ADD COLUMN routine TEXT;
ALTER TABLE mcp_pending ADD COLUMN not_routine TEXT;

-- What each routine call has cost, of each limit of its tool's budget.
CREATE TABLE mcp_spending (
    operation TEXT NOT NULL,
    measure TEXT NOT NULL,
    server TEXT NOT NULL,
    tenant TEXT NOT NULL,
    tool TEXT NOT NULL,
    amount BIGINT NOT NULL,
    at BIGINT NOT NULL,
    PRIMARY KEY (operation, measure)
);
CREATE INDEX mcp_spending_budget ON mcp_spending (server, tenant, tool, measure, at);
CREATE INDEX mcp_spending_at ON mcp_spending (at);
