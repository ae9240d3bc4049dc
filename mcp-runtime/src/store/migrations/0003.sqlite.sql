-- An index of the handles in mcp_audit. Triggers keep it, so that a write needs no further round trip.
CREATE TABLE mcp_audit_records (
    tenant TEXT NOT NULL,
    handle TEXT NOT NULL,
    at BIGINT NOT NULL,
    sequence BIGINT NOT NULL,
    PRIMARY KEY (tenant, handle, at, sequence)
) WITHOUT ROWID;

INSERT INTO mcp_audit_records
    SELECT DISTINCT tenant, substr(value, 1, 200), at, sequence FROM mcp_audit, json_each(handles) WHERE tenant IS NOT NULL;

CREATE TRIGGER mcp_audit_inserted AFTER INSERT ON mcp_audit WHEN new.tenant IS NOT NULL BEGIN
    INSERT INTO mcp_audit_records
        SELECT DISTINCT new.tenant, substr(value, 1, 200), new.at, new.sequence FROM json_each(new.handles);
END;

CREATE TRIGGER mcp_audit_updated AFTER UPDATE OF handles ON mcp_audit
WHEN new.tenant IS NOT NULL AND new.handles <> old.handles BEGIN
    DELETE FROM mcp_audit_records WHERE tenant = old.tenant AND at = old.at AND sequence = old.sequence
        AND handle IN (SELECT substr(value, 1, 200) FROM json_each(old.handles));
    INSERT INTO mcp_audit_records
        SELECT DISTINCT new.tenant, substr(value, 1, 200), new.at, new.sequence FROM json_each(new.handles);
END;

CREATE TRIGGER mcp_audit_deleted AFTER DELETE ON mcp_audit BEGIN
    DELETE FROM mcp_audit_records WHERE tenant = old.tenant AND at = old.at AND sequence = old.sequence
        AND handle IN (SELECT substr(value, 1, 200) FROM json_each(old.handles));
END;
