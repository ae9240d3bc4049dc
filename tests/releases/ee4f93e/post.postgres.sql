CREATE FUNCTION mcp_audit_changed() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION mcp_audit_handles(handles text) RETURNS SETOF text
    LANGUAGE sql IMMUTABLE
    AS $$
    SELECT DISTINCT substr(value, 1, 200) FROM json_array_elements_text(replace(handles, E'\\u0000', E'\\u0020')::json)
$$;
CREATE TABLE mcp_audit (
    sequence bigint NOT NULL,
    id text NOT NULL,
    server text NOT NULL,
    at bigint NOT NULL,
    channel text NOT NULL,
    connection text,
    tenant text,
    person text,
    client text,
    tool text NOT NULL,
    outcome text NOT NULL,
    handles text NOT NULL,
    operation text,
    reason text,
    approval text,
    actor text,
    approver text,
    action_tool text,
    summary text,
    target text,
    refusals bigint DEFAULT 0 NOT NULL
);
CREATE TABLE mcp_audit_records (
    tenant text NOT NULL,
    handle text NOT NULL,
    at bigint NOT NULL,
    sequence bigint NOT NULL
);
CREATE SEQUENCE mcp_audit_sequence_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE mcp_audit_sequence_seq OWNED BY mcp_audit.sequence;
CREATE TABLE mcp_connections (
    id text NOT NULL,
    server text NOT NULL,
    token_hash text NOT NULL,
    tenant text NOT NULL,
    person text NOT NULL,
    label text,
    permissions text NOT NULL,
    toolsets text,
    effects text,
    created bigint NOT NULL,
    revoked bigint DEFAULT 0 NOT NULL,
    search bigint DEFAULT 0 NOT NULL
);
CREATE TABLE mcp_console_keys (
    id text NOT NULL,
    server text NOT NULL,
    key_hash text NOT NULL,
    tenant text NOT NULL,
    person text NOT NULL,
    admin bigint NOT NULL,
    created bigint NOT NULL,
    expires bigint NOT NULL,
    revoked bigint DEFAULT 0 NOT NULL
);
CREATE TABLE mcp_console_sessions (
    cookie_hash text NOT NULL,
    console_key text NOT NULL,
    expires bigint NOT NULL
);
CREATE TABLE mcp_consoles (
    server text NOT NULL,
    url text NOT NULL,
    expires bigint NOT NULL
);
CREATE TABLE mcp_first_instances (
    server text NOT NULL,
    instance text NOT NULL
);
CREATE TABLE mcp_ledger (
    version bigint NOT NULL,
    secret text NOT NULL
);
CREATE TABLE mcp_operations (
    id text NOT NULL,
    name text NOT NULL,
    fingerprint text NOT NULL,
    claim text,
    state text NOT NULL,
    heartbeats bigint DEFAULT 0 NOT NULL,
    outcome text,
    records text,
    updated bigint NOT NULL,
    expires bigint NOT NULL
);
CREATE TABLE mcp_pending (
    id text NOT NULL,
    server text NOT NULL,
    token_hash text NOT NULL,
    connection text NOT NULL,
    tenant text NOT NULL,
    person text NOT NULL,
    tool text NOT NULL,
    fingerprint text NOT NULL,
    plan_hash text NOT NULL,
    state text NOT NULL,
    approval text NOT NULL,
    question text,
    operation text,
    arguments text,
    answers text,
    summary text,
    content text,
    expires bigint NOT NULL,
    needs text,
    decided_by text,
    created bigint DEFAULT 0 NOT NULL,
    client text,
    instance text,
    approver text,
    reason text,
    webhook_due bigint,
    webhook_tries bigint DEFAULT 0 NOT NULL
);
CREATE TABLE mcp_rates (
    connection text NOT NULL,
    bucket text NOT NULL,
    calls bigint NOT NULL,
    ends bigint NOT NULL
);
CREATE TABLE mcp_switches (
    server text NOT NULL,
    tenant text NOT NULL
);
CREATE TABLE mcp_tasks (
    id text NOT NULL,
    connection text NOT NULL,
    tool text NOT NULL,
    state text NOT NULL,
    stop bigint DEFAULT 0 NOT NULL,
    status text,
    outcome text,
    heard bigint NOT NULL,
    created bigint NOT NULL,
    updated bigint NOT NULL,
    expires bigint NOT NULL
);
CREATE TABLE mcp_unattended (
    connection text NOT NULL
);
ALTER TABLE ONLY mcp_audit ALTER COLUMN sequence SET DEFAULT nextval('mcp_audit_sequence_seq'::regclass);
INSERT INTO mcp_audit VALUES (1, 'op_0371b58b7e4c6276ae96f5ce946c8f8b', 'post', 3786912005696, 'mcp', 'local:post:first', 'local', 'local', NULL, 'send', 'ok', '[]', 'op_220d55bcaabc5876cd7a4c78b9f9090b', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO mcp_audit VALUES (3, 'op_0371b58b7e8776b31fd9c49cf7b9d6bc', 'post', 3786912005762, 'mcp', 'local:post:first', 'local', 'local', NULL, 'send_and_quit', 'outcome_unknown', '[]', 'op_0371b58b7e8776b31fd9c49cf7b9d6bc', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO mcp_audit VALUES (5, 'op_0371b58b7fb47d8023f1be0fee388aca', 'post', 3786912006066, 'operator', 'local:post:first', 'local', 'ada', NULL, 'pending.approve', 'ok', '["act_ecf22617fbaf330c5107f26a9b602969"]', NULL, NULL, 'operator_chose', 'ada', NULL, 'mail', 'mail with {"to":{"city":"first"}}', NULL, 0);
INSERT INTO mcp_audit VALUES (6, 'op_0371b58b80106ea1a1921fe260f3314f', 'post', 3786912006157, 'mcp', 'local:post:second', 'local', 'local', NULL, 'send', 'ok', '[]', 'op_a4d60a5565f6918a8492565ebeb1ba4d', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO mcp_audit VALUES (8, 'op_0371b58b8059f15c25398947900979f1', 'post', 3786912006231, 'mcp', 'local:post:second', 'local', 'local', NULL, 'send_and_quit', 'outcome_unknown', '[]', 'op_0371b58b8059f15c25398947900979f1', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO mcp_audit VALUES (10, 'op_0371b58b8152fe48a28c11cae9377aaa', 'post', 3786912006473, 'operator', 'local:post:second', 'local', 'ada', NULL, 'pending.approve', 'ok', '["act_846046c204ee3b7156b7d673b22a8e50"]', NULL, NULL, 'operator_chose', 'ada', NULL, 'mail', 'mail with {"to":{"city":"second"}}', NULL, 0);
INSERT INTO mcp_audit VALUES (11, 'op_0371b58b8210f8fed726e5b855e424eb', 'post', 3786912006670, 'operator', 'local:post:second', 'local', NULL, NULL, 'asking.off', 'ok', '[]', NULL, NULL, NULL, 'ada', NULL, NULL, NULL, NULL, 0);
INSERT INTO mcp_audit VALUES (12, 'op_0371b58b82be8bcfd4ff6bb2a8928a8a', 'post', 3786912006834, 'operator', NULL, 'local', 'sam', NULL, 'console_key.create', 'ok', '["key_029f403602716e98143d6d78e2692796"]', NULL, NULL, NULL, 'ada', NULL, NULL, NULL, NULL, 0);
INSERT INTO mcp_audit_records VALUES ('local', 'act_ecf22617fbaf330c5107f26a9b602969', 3786912006066, 5);
INSERT INTO mcp_audit_records VALUES ('local', 'act_846046c204ee3b7156b7d673b22a8e50', 3786912006473, 10);
INSERT INTO mcp_audit_records VALUES ('local', 'key_029f403602716e98143d6d78e2692796', 3786912006834, 12);
INSERT INTO mcp_console_keys VALUES ('key_029f403602716e98143d6d78e2692796', 'post', '662e23794b51bbd84d9b7d11dad1582b57c673db1832992d071fcf8b20641cc2', 'local', 'sam', 0, 3786912006834, 3794688006834, 0);
INSERT INTO mcp_ledger VALUES (3, 'ae1bbe67d656665991061d80472f66037878900afd7c0eedad01ef952289d431');
INSERT INTO mcp_operations VALUES ('op_0371b58b7e4c6276ae96f5ce946c8f8b', 'op_220d55bcaabc5876cd7a4c78b9f9090b', 'a6494868b8753989557a02692685108fe8711a2b69693067e61236c92d9f5b88', '220d55bcaabc5876cd7a4c78b9f9090b3965bda26800795bd71a12ec42056c42', 'done', 0, '{"text":"first"}', '[]', 3786912005739, 3786998405739);
INSERT INTO mcp_operations VALUES ('op_0371b58b7e8776b31fd9c49cf7b9d6bc', 'op_0371b58b7e8776b31fd9c49cf7b9d6bc', '6340d4c7aeaed80ce7c5a05e77b2d7b7d40e368d5c4c0077b6bff4d803eff7ac', '6340d4c7aeaed80ce7c5a05e77b2d7b7d40e368d5c4c0077b6bff4d803eff7ac', 'unknown', 0, '{"code":"outcome_unknown","message":"The server behind this tool was sent this, and may have done it: its connection ended before it answered."}', NULL, 3786912005768, 3786998405768);
INSERT INTO mcp_operations VALUES ('op_0371b58b80106ea1a1921fe260f3314f', 'op_a4d60a5565f6918a8492565ebeb1ba4d', '3732e89b921ad4f3ea95b7afbe2b5659c2453f132cfcfccde9ced1fae7353548', 'a4d60a5565f6918a8492565ebeb1ba4d10bbaeeb7a5c2d83b5567e754113aba6', 'done', 0, '{"text":"second"}', '[]', 3786912006196, 3786998406196);
INSERT INTO mcp_operations VALUES ('op_0371b58b8059f15c25398947900979f1', 'op_0371b58b8059f15c25398947900979f1', '6d123bf2e872fa3c8f98ec29fd1c19d865beb5b422461db0242cfd29e7382be6', '6d123bf2e872fa3c8f98ec29fd1c19d865beb5b422461db0242cfd29e7382be6', 'unknown', 0, '{"code":"outcome_unknown","message":"The server behind this tool was sent this, and may have done it: its connection ended before it answered."}', NULL, 3786912006234, 3786998406234);
INSERT INTO mcp_pending VALUES ('act_ecf22617fbaf330c5107f26a9b602969', 'post', 'dfa457a375b9d791d69b69aaad0af1af4764085438cb20da15252f702443fc50', 'local:post:first', 'local', 'local', 'mail', '162a1c260b1bf2d6c9829790846f07b8d830ae61cafe00a31e403ff147c92869', 'ccf026f88f859beaffda2d0fdf76a24373ab54caf3822de135e19a68dce50f69', 'open', 'given', NULL, NULL, '{"to":{"city":"first"}}', '{}', 'mail with {"to":{"city":"first"}}', '{"title":"mail","target":null,"request":{"upstream":"post","tool":"mail","arguments":{"to":{"city":"first"}}}}', 3786998405926, 'operator', 'operator', 3786912005926, NULL, 'first', 'ada', NULL, 3786912005926, 0);
INSERT INTO mcp_pending VALUES ('act_846046c204ee3b7156b7d673b22a8e50', 'post', 'c7326f1abe46ef24fc4b3c6f33775bd81c965d5b12368e1e10e7f933135b5447', 'local:post:second', 'local', 'local', 'mail', '9e4144aa5e1ab35a995a11f484c32ebabaef09c97e7bc0c45138854f0f1dab16', '426a36cec1d742bdc4204fc80304a8c9e3ea676a54f5bd04ac1784588bb128d9', 'open', 'given', NULL, NULL, '{"to":{"city":"second"}}', '{}', 'mail with {"to":{"city":"second"}}', '{"title":"mail","target":null,"request":{"upstream":"post","tool":"mail","arguments":{"to":{"city":"second"}}}}', 3786998406290, 'operator', 'operator', 3786912006290, NULL, 'second', 'ada', NULL, 3786912006290, 0);
INSERT INTO mcp_pending VALUES ('act_93a97d6cadf4568e403ba5fca78dc693', 'post', '7982d6a393a9e90e6e478b6131c24b6cc75d8f1c4b608a08758e2eaa3b832f6c', 'local:post:second', 'local', 'local', 'mail', 'ec9a291a22e1978704f350bed091e446435d22127f4982bbf51e5a1f0db9033f', '96742f743151f749f5af09d7699b1b8292fc68fd11d5ab8cf0c7bc7eeca611dd', 'open', 'required', NULL, NULL, '{"to":{"city":"Waiting"}}', '{}', 'mail with {"to":{"city":"Waiting"}}', '{"title":"mail","target":null,"request":{"upstream":"post","tool":"mail","arguments":{"to":{"city":"Waiting"}}}}', 3786998406506, 'operator', NULL, 3786912006506, NULL, 'second', NULL, NULL, 3786912006506, 0);
INSERT INTO mcp_rates VALUES ('local:post:first', 'Writes', 2, 3786912065683);
INSERT INTO mcp_rates VALUES ('local:post:first', 'Previews', 1, 3786912065924);
INSERT INTO mcp_rates VALUES ('local:post:second', 'Writes', 2, 3786912066154);
INSERT INTO mcp_rates VALUES ('local:post:second', 'Previews', 2, 3786912066288);
INSERT INTO mcp_tasks VALUES ('task_b2ea7eab826d9b2985ba72b28ccd4fb0', 'local:post:first', 'echo', 'completed', 0, NULL, '{"result":{"text":"first"},"blocks":[{"type":"text","text":"first"}]}', 3786912005795, 3786912005795, 3786912005815, 3786998405815);
INSERT INTO mcp_tasks VALUES ('task_e4318fe0d05d0cf417b0f95b5573b92d', 'local:post:second', 'echo', 'completed', 0, NULL, '{"result":{"text":"second"},"blocks":[{"type":"text","text":"second"}]}', 3786912006257, 3786912006257, 3786912006279, 3786998406279);
INSERT INTO mcp_unattended VALUES ('local:post:second');
SELECT pg_catalog.setval('mcp_audit_sequence_seq', 12, true);
ALTER TABLE ONLY mcp_audit
    ADD CONSTRAINT mcp_audit_id_key UNIQUE (id);
ALTER TABLE ONLY mcp_audit
    ADD CONSTRAINT mcp_audit_pkey PRIMARY KEY (sequence);
ALTER TABLE ONLY mcp_audit_records
    ADD CONSTRAINT mcp_audit_records_pkey PRIMARY KEY (tenant, handle, at, sequence);
ALTER TABLE ONLY mcp_connections
    ADD CONSTRAINT mcp_connections_pkey PRIMARY KEY (id);
ALTER TABLE ONLY mcp_connections
    ADD CONSTRAINT mcp_connections_token_hash_key UNIQUE (token_hash);
ALTER TABLE ONLY mcp_console_keys
    ADD CONSTRAINT mcp_console_keys_key_hash_key UNIQUE (key_hash);
ALTER TABLE ONLY mcp_console_keys
    ADD CONSTRAINT mcp_console_keys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY mcp_console_sessions
    ADD CONSTRAINT mcp_console_sessions_pkey PRIMARY KEY (cookie_hash);
ALTER TABLE ONLY mcp_consoles
    ADD CONSTRAINT mcp_consoles_pkey PRIMARY KEY (server);
ALTER TABLE ONLY mcp_first_instances
    ADD CONSTRAINT mcp_first_instances_pkey PRIMARY KEY (server);
ALTER TABLE ONLY mcp_operations
    ADD CONSTRAINT mcp_operations_claim_key UNIQUE (claim);
ALTER TABLE ONLY mcp_operations
    ADD CONSTRAINT mcp_operations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY mcp_pending
    ADD CONSTRAINT mcp_pending_pkey PRIMARY KEY (id);
ALTER TABLE ONLY mcp_pending
    ADD CONSTRAINT mcp_pending_token_hash_key UNIQUE (token_hash);
ALTER TABLE ONLY mcp_rates
    ADD CONSTRAINT mcp_rates_pkey PRIMARY KEY (connection, bucket);
ALTER TABLE ONLY mcp_switches
    ADD CONSTRAINT mcp_switches_pkey PRIMARY KEY (server, tenant);
ALTER TABLE ONLY mcp_tasks
    ADD CONSTRAINT mcp_tasks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY mcp_unattended
    ADD CONSTRAINT mcp_unattended_pkey PRIMARY KEY (connection);
CREATE INDEX mcp_audit_by_connection ON mcp_audit USING btree (connection, at, sequence);
CREATE INDEX mcp_audit_by_outcome ON mcp_audit USING btree (server, tenant, (
CASE
    WHEN (outcome = ANY (ARRAY['ok'::text, 'partly_done'::text, 'outcome_unknown'::text])) THEN outcome
    ELSE 'refused'::text
END), at, sequence) WHERE (outcome <> 'ok'::text);
CREATE INDEX mcp_audit_by_person ON mcp_audit USING btree (server, tenant, COALESCE(actor, person), at, sequence);
CREATE INDEX mcp_audit_by_time ON mcp_audit USING btree (server, tenant, at, sequence);
CREATE INDEX mcp_audit_by_tool ON mcp_audit USING btree (server, tenant, tool, at, sequence);
CREATE INDEX mcp_audit_connection ON mcp_audit USING btree (connection, sequence);
CREATE INDEX mcp_connections_revoked ON mcp_connections USING btree (server, revoked);
CREATE INDEX mcp_connections_tenant ON mcp_connections USING btree (server, tenant, created, id);
CREATE INDEX mcp_console_sessions_expires ON mcp_console_sessions USING btree (expires);
CREATE INDEX mcp_operations_expires ON mcp_operations USING btree (expires);
CREATE INDEX mcp_operations_fingerprint ON mcp_operations USING btree (fingerprint);
CREATE INDEX mcp_pending_connection ON mcp_pending USING btree (connection, created) WHERE (needs IS NOT NULL);
CREATE INDEX mcp_pending_expires ON mcp_pending USING btree (expires);
CREATE INDEX mcp_pending_fingerprint ON mcp_pending USING btree (fingerprint);
CREATE INDEX mcp_pending_inbox ON mcp_pending USING btree (server, tenant, expires, id) WHERE ((state = 'open'::text) AND (approval = 'required'::text));
CREATE INDEX mcp_pending_unerased ON mcp_pending USING btree (expires) WHERE (arguments IS NOT NULL);
CREATE INDEX mcp_pending_webhook ON mcp_pending USING btree (server, webhook_due) WHERE ((webhook_due IS NOT NULL) AND (state = 'open'::text) AND (approval = 'required'::text));
CREATE INDEX mcp_rates_ends ON mcp_rates USING btree (ends);
CREATE INDEX mcp_tasks_expires ON mcp_tasks USING btree (expires);
CREATE TRIGGER mcp_audit_changed AFTER INSERT OR DELETE OR UPDATE OF handles ON mcp_audit FOR EACH ROW EXECUTE FUNCTION mcp_audit_changed();
