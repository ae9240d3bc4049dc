BEGIN TRANSACTION;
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
, approval TEXT, actor TEXT, approver TEXT, action_tool TEXT, summary TEXT, target TEXT, refusals BIGINT NOT NULL DEFAULT 0);
INSERT INTO "mcp_audit" VALUES(1,'op_0371b58b7865dedbb05b5d4c92159457','post',3786912004195,'mcp','local:post','local','local',NULL,'send','ok','[]','op_b4689e2df2caa6f8272aa08279c3b9c2',NULL,NULL,NULL,NULL,NULL,NULL,NULL,0);
INSERT INTO "mcp_audit" VALUES(2,'op_0371b58b788dd87bd2f438271fa9ad95','post',3786912004233,'mcp','local:post','local','local',NULL,'send_and_quit','outcome_unknown','[]','op_0371b58b788dd87bd2f438271fa9ad95',NULL,NULL,NULL,NULL,NULL,NULL,NULL,0);
INSERT INTO "mcp_audit" VALUES(3,'op_0371b58b79986c30b03eafb763733e1f','post',3786912004498,'operator','local:post','local','ada',NULL,'pending.approve','ok','["act_52f8a5a830b266e8c7b8493b20ba7fe8"]',NULL,NULL,'operator_chose','ada',NULL,'mail','mail with {"to":{"city":"first"}}',NULL,0);
INSERT INTO "mcp_audit" VALUES(4,'op_0371b58b79cf00f2305ef6a11af05cb6','post',3786912004558,'mcp','local:post:37e81a807a2ccc27','local','local',NULL,'send','ok','[]','op_5952374c3d9ce58ee6df347070212a49',NULL,NULL,NULL,NULL,NULL,NULL,NULL,0);
INSERT INTO "mcp_audit" VALUES(5,'op_0371b58b79f277e7f42d1866cac8ec1e','post',3786912004590,'mcp','local:post:37e81a807a2ccc27','local','local',NULL,'send_and_quit','outcome_unknown','[]','op_0371b58b79f277e7f42d1866cac8ec1e',NULL,NULL,NULL,NULL,NULL,NULL,NULL,0);
INSERT INTO "mcp_audit" VALUES(6,'op_0371b58b7ada47ea62e2ab18534f0b39','post',3786912004820,'operator','local:post:37e81a807a2ccc27','local','ada',NULL,'pending.approve','ok','["act_49ad22be509939d8bab36725c7bcfb19"]',NULL,NULL,'operator_chose','ada',NULL,'mail','mail with {"to":{"city":"second"}}',NULL,0);
INSERT INTO "mcp_audit" VALUES(7,'op_0371b58b7b5f11360a0a8b3ae2e26164','post',3786912004952,'operator','local:post:37e81a807a2ccc27','local',NULL,NULL,'asking.off','ok','[]',NULL,NULL,NULL,'ada',NULL,NULL,NULL,NULL,0);
INSERT INTO "mcp_audit" VALUES(8,'op_0371b58b7bd02505d2d0b3e4c30f92fe','post',3786912005066,'operator',NULL,'local','sam',NULL,'console_key.create','ok','["key_79e9b9e2aa5b6cb7b29f89150685df00"]',NULL,NULL,NULL,'ada',NULL,NULL,NULL,NULL,0);
CREATE TABLE mcp_audit_records (
    tenant TEXT NOT NULL,
    handle TEXT NOT NULL,
    at BIGINT NOT NULL,
    sequence BIGINT NOT NULL,
    PRIMARY KEY (tenant, handle, at, sequence)
) WITHOUT ROWID;
INSERT INTO "mcp_audit_records" VALUES('local','act_49ad22be509939d8bab36725c7bcfb19',3786912004820,6);
INSERT INTO "mcp_audit_records" VALUES('local','act_52f8a5a830b266e8c7b8493b20ba7fe8',3786912004498,3);
INSERT INTO "mcp_audit_records" VALUES('local','key_79e9b9e2aa5b6cb7b29f89150685df00',3786912005066,8);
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
, search BIGINT NOT NULL DEFAULT 0);
CREATE TABLE mcp_console_keys (
    id TEXT PRIMARY KEY,
    server TEXT NOT NULL,
    key_hash TEXT NOT NULL UNIQUE,
    tenant TEXT NOT NULL,
    person TEXT NOT NULL,
    admin BIGINT NOT NULL,
    created BIGINT NOT NULL,
    expires BIGINT NOT NULL,
    revoked BIGINT NOT NULL DEFAULT 0
);
INSERT INTO "mcp_console_keys" VALUES('key_79e9b9e2aa5b6cb7b29f89150685df00','post','5d6783d195f912074df6c11f3d8ddc5bc53ca3629b5d2898ebf62de5fc9948aa','local','sam',0,3786912005066,3794688005066,0);
CREATE TABLE mcp_console_sessions (
    cookie_hash TEXT PRIMARY KEY,
    console_key TEXT NOT NULL,
    expires BIGINT NOT NULL
);
CREATE TABLE mcp_consoles (
    server TEXT PRIMARY KEY,
    url TEXT NOT NULL,
    expires BIGINT NOT NULL
);
CREATE TABLE mcp_first_instances (
    server TEXT PRIMARY KEY,
    instance TEXT NOT NULL
);
INSERT INTO "mcp_first_instances" VALUES('post','aba2720febceffce');
CREATE TABLE mcp_ledger (
    version BIGINT NOT NULL,
    secret TEXT NOT NULL
);
INSERT INTO "mcp_ledger" VALUES(3,'6e826b6b2187c109b57cba70940553240ea1317f9b906e9d70b723d0ffd276c9');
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
INSERT INTO "mcp_operations" VALUES('op_0371b58b7865dedbb05b5d4c92159457','op_b4689e2df2caa6f8272aa08279c3b9c2','e694f9e7521575f0c0d8ddeb76388b7c0403b0eda93cb067abb152bcd4ef8aa5','b4689e2df2caa6f8272aa08279c3b9c2b71409d72fedab4aea8096cb67637e1d','done',0,'{"text":"first"}','[]',3786912004226,3786998404226);
INSERT INTO "mcp_operations" VALUES('op_0371b58b788dd87bd2f438271fa9ad95','op_0371b58b788dd87bd2f438271fa9ad95','ba83ac538c25d18e705ca52e7a3fca42787120eb5e18665adb055067792d6499','ba83ac538c25d18e705ca52e7a3fca42787120eb5e18665adb055067792d6499','unknown',0,'{"code":"outcome_unknown","message":"The server behind this tool was sent this, and may have done it: its connection ended before it answered."}',NULL,3786912004242,3786998404242);
INSERT INTO "mcp_operations" VALUES('op_0371b58b79cf00f2305ef6a11af05cb6','op_5952374c3d9ce58ee6df347070212a49','9cad1ae2f2643bb8f5332cf055a9a13f29864a689c5d5103a84890d4c7b2d375','5952374c3d9ce58ee6df347070212a497f905a3bff3510b9dcacbb57217bd096','done',0,'{"text":"second"}','[]',3786912004585,3786998404585);
INSERT INTO "mcp_operations" VALUES('op_0371b58b79f277e7f42d1866cac8ec1e','op_0371b58b79f277e7f42d1866cac8ec1e','d6fc84393f8fd0c1e7acedd6693dc5f2ed49d45f8470f9fc65ac6d958185484c','d6fc84393f8fd0c1e7acedd6693dc5f2ed49d45f8470f9fc65ac6d958185484c','unknown',0,'{"code":"outcome_unknown","message":"The server behind this tool was sent this, and may have done it: its connection ended before it answered."}',NULL,3786912004594,3786998404594);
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
, needs TEXT, decided_by TEXT, created BIGINT NOT NULL DEFAULT 0, client TEXT, instance TEXT, approver TEXT, reason TEXT, webhook_due BIGINT, webhook_tries BIGINT NOT NULL DEFAULT 0);
INSERT INTO "mcp_pending" VALUES('act_52f8a5a830b266e8c7b8493b20ba7fe8','post','fc69d3a94953c241172d5ddfd9b98533e2ed27c93b486d72016511301ce91e4a','local:post','local','local','mail','75a0ea1451d4ae3f15c43844721fe9883ec178f16a4b4e6821442d64ac55e0a4','ccf026f88f859beaffda2d0fdf76a24373ab54caf3822de135e19a68dce50f69','open','given',NULL,NULL,'{"to":{"city":"first"}}','{}','mail with {"to":{"city":"first"}}','{"title":"mail","target":null,"request":{"upstream":"post","tool":"mail","arguments":{"to":{"city":"first"}}}}',3786998404381,'operator','operator',3786912004381,NULL,'','ada',NULL,3786912004381,0);
INSERT INTO "mcp_pending" VALUES('act_49ad22be509939d8bab36725c7bcfb19','post','d6182a680b5d7ff6dd0f9526abac720c2a10586fb606a6b2f36b020da01bc6b6','local:post:37e81a807a2ccc27','local','local','mail','31a26390bca815ddf55579499633cb6151ed992b9e1adaa6e9b6175479994f8c','426a36cec1d742bdc4204fc80304a8c9e3ea676a54f5bd04ac1784588bb128d9','open','given',NULL,NULL,'{"to":{"city":"second"}}','{}','mail with {"to":{"city":"second"}}','{"title":"mail","target":null,"request":{"upstream":"post","tool":"mail","arguments":{"to":{"city":"second"}}}}',3786998404736,'operator','operator',3786912004736,NULL,'37e81a807a2ccc27','ada',NULL,3786912004736,0);
INSERT INTO "mcp_pending" VALUES('act_36e106238eb932c3fbe62aaaa1b1ed6d','post','3268535417409cbe7ecd1836a738d21bd434b42621f04b08ea4739b8a1575866','local:post:37e81a807a2ccc27','local','local','mail','c04e37d4b6d8e9a6cba511cd2e4ac84521b8cb1cff4fe716f9cfa56381bb7dc2','96742f743151f749f5af09d7699b1b8292fc68fd11d5ab8cf0c7bc7eeca611dd','open','required',NULL,NULL,'{"to":{"city":"Waiting"}}','{}','mail with {"to":{"city":"Waiting"}}','{"title":"mail","target":null,"request":{"upstream":"post","tool":"mail","arguments":{"to":{"city":"Waiting"}}}}',3786998404841,'operator',NULL,3786912004841,NULL,'37e81a807a2ccc27',NULL,NULL,3786912004841,0);
CREATE TABLE mcp_rates (
    connection TEXT NOT NULL,
    bucket TEXT NOT NULL,
    calls BIGINT NOT NULL,
    ends BIGINT NOT NULL,
    PRIMARY KEY (connection, bucket)
);
CREATE TABLE mcp_switches (
    server TEXT NOT NULL,
    tenant TEXT NOT NULL,
    PRIMARY KEY (server, tenant)
);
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
INSERT INTO "mcp_tasks" VALUES('task_cd232a089716c700fdadba35e23390bf','local:post','echo','completed',0,NULL,'{"result":{"text":"first"},"blocks":[{"type":"text","text":"first"}]}',3786912004259,3786912004258,3786912004283,3786998404283);
INSERT INTO "mcp_tasks" VALUES('task_5a83f552a86a5f9174d9b89fc8dd2a2a','local:post:37e81a807a2ccc27','echo','completed',0,NULL,'{"result":{"text":"second"},"blocks":[{"type":"text","text":"second"}]}',3786912004614,3786912004614,3786912004639,3786998404639);
CREATE TABLE mcp_unattended (
    connection TEXT PRIMARY KEY
);
INSERT INTO "mcp_unattended" VALUES('local:post:37e81a807a2ccc27');
CREATE INDEX mcp_operations_fingerprint ON mcp_operations (fingerprint);
CREATE INDEX mcp_operations_expires ON mcp_operations (expires);
CREATE INDEX mcp_pending_fingerprint ON mcp_pending (fingerprint);
CREATE INDEX mcp_pending_expires ON mcp_pending (expires);
CREATE INDEX mcp_tasks_expires ON mcp_tasks (expires);
CREATE INDEX mcp_audit_connection ON mcp_audit (connection, sequence);
CREATE INDEX mcp_connections_revoked ON mcp_connections (server, revoked);
CREATE INDEX mcp_pending_unerased ON mcp_pending (expires) WHERE arguments IS NOT NULL;
CREATE INDEX mcp_rates_ends ON mcp_rates (ends);
CREATE INDEX mcp_pending_inbox ON mcp_pending (server, tenant, expires, id) WHERE state = 'open' AND approval = 'required';
CREATE INDEX mcp_pending_connection ON mcp_pending (connection, created) WHERE needs IS NOT NULL;
CREATE INDEX mcp_pending_webhook ON mcp_pending (server, webhook_due)
    WHERE webhook_due IS NOT NULL AND state = 'open' AND approval = 'required';
CREATE INDEX mcp_audit_by_time ON mcp_audit (server, tenant, at, sequence);
CREATE INDEX mcp_audit_by_connection ON mcp_audit (connection, at, sequence);
CREATE INDEX mcp_audit_by_person ON mcp_audit (server, tenant, (COALESCE(actor, person)), at, sequence);
CREATE INDEX mcp_audit_by_tool ON mcp_audit (server, tenant, tool, at, sequence);
CREATE INDEX mcp_audit_by_outcome ON mcp_audit
    (server, tenant, (CASE WHEN outcome IN ('ok', 'partly_done', 'outcome_unknown') THEN outcome ELSE 'refused' END), at, sequence)
    WHERE outcome <> 'ok';
CREATE INDEX mcp_connections_tenant ON mcp_connections (server, tenant, created, id);
CREATE INDEX mcp_console_sessions_expires ON mcp_console_sessions (expires);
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
COMMIT;
