// What a host and its person do to sign in.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { URL } from "node:url";

import { attended } from "./support.mjs";

export async function listen(context, answer) {
  const server = createServer(answer).listen(0, "127.0.0.1");
  await once(server, "listening");
  context.after(() => server.close().closeAllConnections());
  return [server, server.address().port];
}

export async function freePort(context) {
  const [server, port] = await listen(context);
  server.close();
  return port;
}

/** What an official client keeps of its sign-in. */
export function storage(redirectUrl) {
  const kept = {};
  return {
    kept,
    redirectUrl,
    clientMetadata: { client_name: "A host", redirect_uris: [redirectUrl], token_endpoint_auth_method: "none", application_type: "native" },
    clientInformation: () => kept.client,
    saveClientInformation: (client) => void (kept.client = client),
    tokens: () => kept.tokens,
    saveTokens: (tokens) => void (kept.tokens = tokens),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: (discovery) => void (kept.discovery = discovery),
    redirectToAuthorization: (url) => void (kept.sentTo = url),
  };
}

/** A client that is told only `url` sends its person's browser away. `finish` connects once the browser is back. */
export async function beginSignIn(context, kind, url, page, prepare = () => {}) {
  const [, port] = await listen(context, (_, response) => response.end("You can close this page."));
  const authProvider = storage(`http://127.0.0.1:${port}/callback`);
  prepare(authProvider);
  const first = new kind.Http(new URL(url), { authProvider });
  await assert.rejects(attended(kind.name, kind).connect(first));
  await page.goto(authProvider.kept.sentTo.href);
  return async function finish() {
    await page.getByRole("button", { name: "Allow" }).click();
    await page.waitForURL((at) => at.href.startsWith(authProvider.redirectUrl));
    const answer = new URL(page.url()).searchParams;
    await first.finishAuth(answer.get("code"), answer.get("iss"));
    const client = attended(kind.name, kind);
    context.after(() => client.close());
    await client.connect(new kind.Http(new URL(url), { authProvider }));
    return { client, kept: authProvider.kept };
  };
}
