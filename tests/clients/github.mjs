// A stand-in on loopback for the parts of GitHub's REST API that the shipped workflows call.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { URL } from "node:url";

export const TOKEN = "token-of-the-job";

/** The test changes `reviews`, `comments`, `permissions`, `runs` and `isReadOnly` as it goes. */
export async function startGitHub(context) {
  const github = { reviews: [], comments: [], permissions: {}, runs: [], reruns: [], isReadOnly: false, requests: 0 };

  async function answer(request) {
    const url = new URL(request.url, "http://localhost");
    const [size, page] = [url.searchParams.get("per_page") ?? 30, url.searchParams.get("page") ?? 1].map(Number);
    const paged = (all) => [200, all.slice((page - 1) * size, page * size)];
    const route = `${request.method} ${url.pathname.replace("/repos/acme/shop/", "")}`;
    const part = url.pathname.split("/");
    if (request.headers.authorization !== `Bearer ${TOKEN}`) return [401, {}];
    if (request.method !== "GET" && github.isReadOnly) return [403, {}];
    if (route === "GET pulls/7/reviews") return paged(github.reviews);
    if (route === "GET issues/7/comments") return paged(github.comments);
    if (route.startsWith("GET collaborators/")) return [200, { permission: github.permissions[part.at(-2)] ?? "read" }];
    if (route === "GET actions/runs") {
      const runs = github.runs.filter((run) => ["event", "head_sha"].every((key) => run[key] === url.searchParams.get(key)));
      return [200, { total_count: runs.length, workflow_runs: runs }];
    }
    if (/^POST actions\/runs\/\d+\/rerun-failed-jobs$/.test(route)) return github.reruns.push(Number(part.at(-2))) && [201, {}];
    const { body } = await json(request);
    if (body.length > 65_536) return [422, {}];
    if (route === "POST issues/7/comments") {
      github.comments.push({ id: github.comments.length, user: { login: "github-actions[bot]" }, body });
      return [201, {}];
    }
    if (!route.startsWith("PATCH issues/comments/")) return [404, {}];
    github.comments[part.at(-1)].body = body;
    return [200, {}];
  }

  const server = createServer(async (request, response) => {
    github.requests += 1;
    const [status, body] = await answer(request);
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  context.after(() => server.close());
  return Object.assign(github, { url: `http://127.0.0.1:${server.address().port}` });
}
