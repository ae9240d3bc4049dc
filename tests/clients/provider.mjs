// Signs in through `oidc-provider`, set up to refuse `resource` and dynamic registration as Entra does. Each request goes to
// another of two replicas. Usage: tests/with/postgres tests/with/node22 node provider.mjs PATH_TO_MCP_CODEGEN
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { cpSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { request } from "node:http";
import { createServer } from "node:https";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { URL } from "node:url";

import Provider from "oidc-provider";

import { actions, newPage } from "./chromium.mjs";
import { beginSignIn, listen } from "./signing-in.mjs";
import { caller, clients } from "./support.mjs";

async function startProvider(context, callback) {
  const [server, port] = await listen(context);
  const provider = new Provider(`http://127.0.0.1:${port}`, {
    clients: [{ client_id: "server", client_secret: "of the server", redirect_uris: [callback] }],
    jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
    cookies: { keys: ["only for this test"] },
    claims: { email: ["email", "email_verified"], groups: ["groups"] },
    ttl: { AccessToken: 300, Grant: 300, IdToken: 300, Interaction: 300, Session: 300 },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, email: `${sub}@example.com`, email_verified: true, groups: ["support"] }) }),
    // By default it knows no resource, and so refuses each.
    features: { devInteractions: { enabled: false }, registration: { enabled: false } },
  });
  server.on("request", async (incoming, response) => {
    if (!incoming.url.startsWith("/interaction/")) return provider.callback()(incoming, response);
    const { params } = await provider.interactionDetails(incoming, response);
    const grant = new provider.Grant({ accountId: "ann", clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    await provider.interactionFinished(incoming, response, { login: { accountId: "ann" }, consent: { grantId: await grant.save() } });
  });
  const query = `client_id=server&response_type=code&scope=openid&redirect_uri=${callback}&resource=https://mcp.example.com`;
  const refusal = await globalThis.fetch(`${provider.issuer}/auth?${query}`, { redirect: "manual" });
  assert.match(refusal.headers.get("location"), /invalid_target/);
  return provider.issuer;
}

/** Serves a client ID metadata document under a certificate of its own. */
async function publishDocument(context, folder) {
  const [key, cert] = ["key", "cert"].map((name) => join(folder, `${name}.pem`));
  const names = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost", "-addext", "basicConstraints=critical,CA:FALSE"];
  execFileSync("openssl", ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", cert, ...names], { stdio: "ignore" });
  const server = createServer({ key: readFileSync(key), cert: readFileSync(cert) }).listen(0, "127.0.0.1");
  await once(server, "listening");
  context.after(() => server.close().closeAllConnections());
  const document = { client_id: `https://localhost:${server.address().port}/client.json`, client_name: "A published host" };
  server.on("request", (_, response) => response.end(JSON.stringify({ ...document, redirect_uris: ["http://127.0.0.1/callback"] })));
  return { id: document.client_id, cert };
}

test("each kind of client signs in, and refreshes its token", async (context) => {
  const [folder, replicas] = [mkdtempSync(join(tmpdir(), "provider-")), []];
  context.after(() => rmSync(folder, { recursive: true }));
  cpSync(new URL("../cases/team.yaml", import.meta.url), join(folder, "specs/api.yaml"));
  let turn = 0;
  const [, port] = await listen(context, (incoming, outgoing) => {
    const { method, headers, url } = incoming;
    // A session of the older era lives in the replica that its id names.
    const replica = replicas[headers["mcp-session-id"]?.[0] ?? turn++ % 2];
    const passed = request(replica + url, { method, headers }, (answer) => answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)));
    incoming.pipe(passed.on("error", () => outgoing.destroy()));
  });
  const [origin, [, api]] = [`http://localhost:${port}`, await listen(context, (_, response) => response.end("{}"))];
  const document = await publishDocument(context, folder);
  const env = {
    API_URL: `http://127.0.0.1:${api}`,
    API_TOKEN: "of the API",
    SSL_CERT_FILE: document.cert,
    MCP_LEDGER: process.env.MCP_TEST_POSTGRES,
    MCP_PUBLIC_URL: `${origin}/mcp`,
    MCP_OIDC_ISSUER: await startProvider(context, `${origin}/console/oauth/callback`),
    MCP_OIDC_CLIENT_ID: "server",
    MCP_OIDC_CLIENT_SECRET: "of the server",
    MCP_OIDC_GROUPS: "support=reader",
    MCP_KNOWN_CLIENTS: "known=http://127.0.0.1/callback",
    MCP_PRIVATE_CLIENT_HOSTS: "localhost",
  };
  for (const name of ["0", "1"]) {
    const server = spawn(resolve(process.argv[2]), ["serve", "--log", "warn", "--http", "0", "--replica", name], { cwd: folder, env });
    context.after(() => server.kill());
    const [line] = await once(createInterface(server.stderr), "line");
    assert.match(line, /^Serving /);
    replicas.push(new URL(line.split(" ")[1]).origin);
  }

  const ways = [
    ["the app itself, and nobody has checked it", () => {}],
    ["A published host", (provider) => (provider.clientMetadataUrl = document.id)],
    ["this server's operator", (provider) => (provider.kept.client = { client_id: "known" })],
  ];
  for (const kind of clients) {
    for (const [shown, prepare] of ways) {
      const page = await newPage(context);
      const finish = await beginSignIn(context, kind, `${origin}/mcp`, page, prepare);
      await actions(page).sees(shown);
      const { client, kept } = await finish();
      assert.deepEqual((await client.listTools()).tools.map(({ name }) => name).filter((name) => ["look", "jot"].includes(name)), ["look"]);
      const first = kept.tokens.refresh_token;
      kept.tokens.access_token += "-lapsed";
      await caller(client)("look", {});
      assert.notEqual(kept.tokens.refresh_token, first, `${kind.name}: ${shown}`);
    }
  }
});
