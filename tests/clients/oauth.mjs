// The official TypeScript clients, told only the server's URL, find an issuer on loopback and come back
// with a token. Usage: node oauth.mjs PATH_TO_BOOKING
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { generateKeyPairSync, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { URLSearchParams } from "node:url";

import { caller, clients, install } from "./support.mjs";

const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });

function jwt(claims) {
  const encode = (part) => Buffer.from(JSON.stringify(part)).toString("base64url");
  const signed = `${encode({ alg: "RS256", kid: "only" })}.${encode(claims)}`;
  return `${signed}.${sign("sha256", Buffer.from(signed), privateKey).toString("base64url")}`;
}

async function listen(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  return [server, server.address().port];
}

/** Its authorization code is the scope that was asked for, and its audience the resource that the client names. */
async function startIssuer(context) {
  const routes = {
    "/.well-known/oauth-authorization-server": () => ({
      issuer,
      authorization_endpoint: `${issuer}/authorize`,
      token_endpoint: `${issuer}/token`,
      jwks_uri: `${issuer}/keys`,
      response_types_supported: ["code"],
      code_challenge_methods_supported: ["S256"],
    }),
    "/keys": () => ({ keys: [{ ...publicKey.export({ format: "jwk" }), kid: "only" }] }),
    "/token": (form) => {
      const claims = { iss: issuer, aud: form.get("resource"), sub: "owner", tenant: "acme", scope: form.get("code") };
      return { token_type: "Bearer", access_token: jwt({ ...claims, exp: Math.floor(Date.now() / 1000) + 300 }) };
    },
  };
  const [server, port] = await listen(async (request, response) => {
    const body = routes[request.url]?.(new URLSearchParams(await text(request)));
    response.writeHead(body ? 200 : 404, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
  const issuer = `http://127.0.0.1:${port}`;
  context.after(() => server.close().closeAllConnections());
  return issuer;
}

function provider() {
  const kept = {};
  const redirectUrl = "http://127.0.0.1/callback";
  return {
    kept,
    redirectUrl,
    clientMetadata: { redirect_uris: [redirectUrl] },
    clientInformation: () => ({ client_id: "agent" }),
    tokens: () => kept.tokens,
    saveTokens: (tokens) => void (kept.tokens = tokens),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: (discovery) => void (kept.discovery = discovery),
    redirectToAuthorization: (url) => void (kept.sentTo = url),
  };
}

for (const kind of clients) {
  test(`${kind.name} through OAuth`, async (context) => {
    const fresh = () => new kind.Client({ name: kind.name, version: "1" }, kind.options);
    const client = fresh();
    context.after(() => client.close());
    const [issuer, [spare, port], booking] = [await startIssuer(context), await listen(), install(context)];
    spare.close();
    const url = await booking.listen(`${port}`, "--public-url", `http://127.0.0.1:${port}/mcp`, "--oauth-issuer", issuer);

    const authProvider = provider();
    const first = new kind.Http(url, { authProvider });
    await assert.rejects(fresh().connect(first));
    assert.equal(authProvider.kept.sentTo.origin, issuer);
    // The person grants only some of what was asked for.
    await first.finishAuth("bookings.read");
    const transport = new kind.Http(url, { authProvider });
    await client.connect(transport);
    const call = caller(client);
    const { handle } = (await call("find_bookings", {})).items[0];

    await assert.rejects(call("delete_booking", { booking: handle }));
    const wanted = authProvider.kept.sentTo.searchParams.get("scope");
    assert.match(wanted, /bookings\.delete/);
    await transport.finishAuth(wanted);
    assert.equal((await call("delete_booking", { booking: handle })).status, "PREVIEW");
  });
}
