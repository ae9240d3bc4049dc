-- How a person is shown a preview. It is erased with the content.
ALTER TABLE mcp_pending ADD COLUMN layout TEXT;

-- What schema 1 did not record. Its previews lasted ten minutes, and only a person decided on them.
UPDATE mcp_pending SET created = expires - 600000 WHERE created = 0;
UPDATE mcp_pending SET needs = 'person' WHERE needs IS NULL AND approval = 'required';
UPDATE mcp_pending SET decided_by = 'person' WHERE decided_by IS NULL AND (approval = 'given' OR state = 'rejected');
UPDATE mcp_pending SET instance = '' WHERE instance IS NULL;
