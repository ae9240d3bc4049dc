-- An index of the handles in mcp_audit. A trigger keeps it, so that a write needs no further round trip.
CREATE TABLE mcp_audit_records (
    tenant TEXT NOT NULL,
    handle TEXT NOT NULL,
    at BIGINT NOT NULL,
    sequence BIGINT NOT NULL,
    PRIMARY KEY (tenant, handle, at, sequence)
);

-- Text cannot hold a NUL, and an index cannot hold a very long key.
CREATE FUNCTION mcp_audit_handles(handles TEXT) RETURNS SETOF TEXT LANGUAGE sql IMMUTABLE AS $$
    SELECT DISTINCT substr(value, 1, 200) FROM json_array_elements_text(replace(handles, E'\\u0000', E'\\u0020')::json)
$$;

INSERT INTO mcp_audit_records
    SELECT tenant, mcp_audit_handles(handles), at, sequence FROM mcp_audit WHERE tenant IS NOT NULL;

CREATE FUNCTION mcp_audit_changed() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP <> 'INSERT' THEN
        DELETE FROM mcp_audit_records WHERE tenant = OLD.tenant AND at = OLD.at AND sequence = OLD.sequence
            AND handle = ANY (ARRAY(SELECT mcp_audit_handles(OLD.handles)));
    END IF;
    IF TG_OP <> 'DELETE' AND NEW.tenant IS NOT NULL THEN
        INSERT INTO mcp_audit_records SELECT NEW.tenant, mcp_audit_handles(NEW.handles), NEW.at, NEW.sequence;
    END IF;
    RETURN NULL;
END
$$;

CREATE TRIGGER mcp_audit_changed AFTER INSERT OR UPDATE OF handles OR DELETE ON mcp_audit
    FOR EACH ROW EXECUTE FUNCTION mcp_audit_changed();
