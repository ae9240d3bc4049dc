// The official TypeScript clients, told only the server's URL, register with a real provider, sign a person in, and come back
// with a token. Usage: node oauth.mjs PATH_TO_BOOKING
/* global fetch */
import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { test } from "node:test";
import { URL } from "node:url";

import Provider from "oidc-provider";

import { freePort, listen, storage } from "./signing-in.mjs";
import { attended, caller, clients, install } from "./support.mjs";

const SCOPES = ["bookings.read", "bookings.write", "bookings.notify", "bookings.delete", "operations"];
const CALLBACK = "http://127.0.0.1/callback";

const jwk = (...kind) => generateKeyPairSync(...kind).privateKey.export({ format: "jwk" });
const keys = [jwk("rsa", { modulusLength: 2048 }), jwk("ec", { namedCurve: "P-521" })];

/** The person is `owner`, and grants what is in `person.grants` when they are asked. */
async function startProvider(context, alg, claims) {
  const [server, port] = await listen(context);
  const person = { grants: [] };
  const provider = new Provider(`http://127.0.0.1:${port}`, {
    jwks: { keys },
    scopes: ["openid", "offline_access", ...SCOPES],
    cookies: { keys: ["only for this test"] },
    ttl: { AccessToken: 300, Grant: 300, Interaction: 300, Session: 300, RefreshToken: 300 },
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    extraTokenClaims: () => claims,
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: true },
      resourceIndicators: {
        getResourceServerInfo: () => ({ scope: SCOPES.join(" "), accessTokenFormat: "jwt", jwt: { sign: { alg } } }),
      },
    },
  });
  server.on("request", async (request, response) => {
    if (!request.url.startsWith("/interaction/")) return provider.callback()(request, response);
    const { params } = await provider.interactionDetails(request, response);
    const grant = new provider.Grant({ accountId: "owner", clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    for (const scope of params.scope.split(" ")) {
      grant[person.grants.includes(scope) ? "addResourceScope" : "rejectResourceScope"](params.resource, scope);
    }
    const consent = { grantId: await grant.save() };
    await provider.interactionFinished(request, response, { login: { accountId: "owner" }, consent });
  });
  return { issuer: provider.issuer, person };
}

/** Follows redirects as a browser would, and returns the parameters with which it comes back. */
async function browse(url) {
  const cookies = new Map();
  while (!url.href.startsWith(CALLBACK)) {
    const response = await fetch(url, { redirect: "manual", headers: { cookie: [...cookies.values()].join("; ") } });
    response.headers.getSetCookie().forEach((cookie) => cookies.set(cookie.split("=")[0], cookie.split(";")[0]));
    assert.ok(response.headers.has("location"), await response.text());
    url = new URL(response.headers.get("location"), url);
  }
  assert.ok(url.searchParams.has("code"), url.href);
  return url.searchParams;
}

for (const kind of clients) {
  for (const [path, alg, claims] of [["", "RS256", { tenant: "acme" }], ["/acme", "ES512", {}]]) {
    test(`${kind.name} at /mcp${path}, with ${alg}`, async (context) => {
      const fresh = () => attended(kind.name, kind);
      const client = fresh();
      context.after(() => client.close());
      const [{ issuer, person }, port] = [await startProvider(context, alg, claims), await freePort(context)];
      const flags = ["--public-url", `http://127.0.0.1:${port}/mcp`, "--oauth-issuer", issuer];
      const url = new URL((await install(context).listen(`${port}`, ...flags)) + path);
      const authProvider = storage(CALLBACK);
      const signIn = async (transport, ...grants) => {
        assert.equal(authProvider.kept.sentTo.searchParams.get("resource"), url.href);
        person.grants = grants;
        const answer = await browse(authProvider.kept.sentTo);
        await transport.finishAuth(answer.get("code"), answer.get("iss"));
      };

      const first = new kind.Http(url, { authProvider });
      await assert.rejects(fresh().connect(first));
      await signIn(first, "bookings.read");
      const transport = new kind.Http(url, { authProvider });
      await client.connect(transport);
      const call = caller(client);
      const { handle } = (await call("find_bookings", {})).items[0];

      await assert.rejects(call("delete_booking", { booking: handle }));
      await signIn(transport, "bookings.read", "bookings.delete");
      const preview = await call("delete_booking", { booking: handle });
      assert.equal((await call("confirm_action", preview.next_step.arguments)).result.deleted, handle);
    });
  }
}
