// Imports whole APIs, calls every tool with made-up arguments, and has other people's code judge each request by the
// original document. Usage: node apis.mjs PATH_TO_MCP_CODEGEN DOCUMENT...
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import process from "node:process";
import { text } from "node:stream/consumers";
import { test } from "node:test";

import addFormats from "ajv-formats";
import busboy from "busboy";
import { generate } from "json-schema-faker";
import { OpenAPIBackend } from "openapi-backend";
import qs from "qs";
import swagger from "swagger2openapi";
import YAML from "yaml";

import { attended, clients, confirmation } from "./support.mjs";

const [codegen, ...sources] = process.argv.slice(2).map((path) => resolve(path));
const DEEP = { depth: 20, arrayLimit: 1000, parameterLimit: 10_000 };

/** Ajv refuses `nullable` without a `type`, which OpenAPI 3.0's generators often write. */
function withTypedNull(_, schema) {
  if (schema?.nullable !== true || schema.type) return schema;
  const others = Object.fromEntries(Object.entries(schema).filter(([keyword]) => keyword !== "nullable"));
  return Object.keys(others).length ? { anyOf: [others, { type: "null" }] } : { type: "null" };
}

/** Its validator looks only at JSON bodies. So a form is parsed by `qs` or `busboy`, and its schema is filed under JSON. */
async function judges(source) {
  const read = YAML.parse(readFileSync(source, "utf8"), withTypedNull, { maxAliasCount: -1 });
  const definition = read.swagger ? (await swagger.convertObj(read, { patch: true, anchors: true })).openapi : read;
  const mediaTypes = new Map();
  for (const operation of Object.values(definition.paths).flatMap(Object.values).filter((it) => it.responses)) {
    operation.responses = {};
    const { requestBody } = operation;
    const body = requestBody?.$ref ? definition.components.requestBodies[basename(requestBody.$ref)] : requestBody;
    mediaTypes.set(operation.operationId, Object.keys(body?.content ?? {}));
    const content = body?.content["application/json"] ?? Object.values(body?.content ?? {})[0];
    if (content) operation.requestBody = { required: body.required, content: { "application/json": content } };
  }
  const judge = (coerceTypes) => {
    const [ajvOpts, customizeAjv] = [{ strict: false, logger: false, coerceTypes }, (ajv) => addFormats(ajv)];
    return new OpenAPIBackend({ definition: globalThis.structuredClone(definition), quick: true, coerceTypes: true, ajvOpts, customizeAjv }).init();
  };
  return { ofJson: await judge(false), ofForms: await judge("array"), mediaTypes };
}

async function parsed(request, mediaType) {
  if (mediaType === "multipart/form-data") {
    const [parts, pairs] = [request.pipe(busboy({ headers: request.headers })), {}];
    parts.on("field", (name, value) => (pairs[name] = value));
    parts.on("file", (name, file) => file.on("end", () => (pairs[name] = "bytes")).resume());
    await once(parts, "close");
    return qs.parse(pairs, DEEP);
  }
  const body = await text(request);
  if (mediaType === "application/x-www-form-urlencoded") return qs.parse(body, DEEP);
  return mediaType?.endsWith("json") ? JSON.parse(body) : body ? JSON.stringify(body) : undefined;
}

function faults({ ofJson, ofForms, mediaTypes }, id, { mediaType, ...request }) {
  const judge = mediaType === "application/json" ? ofJson : ofForms;
  const operation = judge.router.getOperation(id);
  const route = new RegExp(`^${operation.path.replace(/\{[^}]+\}/g, "[^/]+")}$`);
  if (operation.method !== request.method.toLowerCase() || !route.test(request.path)) return `it went to ${request.method} ${request.path}`;
  if (mediaType && !mediaTypes.get(id).includes(mediaType)) return `its body is ${mediaType}`;
  const headers = { ...request.headers, "content-type": mediaType && "application/json" };
  const { errors } = judge.validator.validateRequest({ ...request, headers }, operation);
  return errors && JSON.stringify(errors.slice(0, 2));
}

/** Bytes and a path's segments have rules that no schema states, and a form cannot hold an empty object. */
function tamed(schema) {
  if (Array.isArray(schema)) return schema.map(tamed);
  if (schema === null || typeof schema !== "object") return schema;
  if (schema.contentEncoding === "base64") return { const: "aGVsbG8=" };
  const isFree = schema.type === "string" && ["pattern", "format", "enum", "const", "minLength"].every((key) => !(key in schema));
  const inner = Object.fromEntries(Object.entries(schema).map(([key, value]) => [key, tamed(value)]));
  if (schema.type === "object" && schema.properties && !schema.required?.length) inner.required = Object.keys(schema.properties).slice(0, 1);
  if (schema.type === "object" && !schema.properties) inner.minProperties = 1;
  if (JSON.stringify(schema.additionalProperties) === "{}") inner.additionalProperties = { const: "any" };
  return isFree ? { const: "a b&c=é".slice(0, schema.maxLength) } : inner;
}

/** A handle cannot be made up, so each delete takes the parameters of its path instead. */
function withoutTargets(path, operations) {
  const spec = YAML.parse(readFileSync(path, "utf8"));
  for (const tool of Object.values(spec.tools).filter((it) => it.target)) {
    const { http } = operations.get(tool.operation);
    tool.input = [...(http.call ?? http).match(/(?<=\{)[^}]+/g), ...(tool.input ?? [])];
    delete tool.target;
  }
  writeFileSync(path, YAML.stringify(spec));
}

for (const source of sources) {
  test(basename(source), async (context) => {
    const cwd = mkdtempSync(join(tmpdir(), "api-"));
    context.after(() => rmSync(cwd, { recursive: true }));
    const run = (...action) => JSON.parse(execFileSync(codegen, [...action, "--format", "json"], { cwd, maxBuffer: 1 << 26 }));
    const { notes } = run("import", source, "--name", "api", "--all");
    assert.deepEqual(run("generate").diagnostics, []);
    const folder = join(cwd, "specs/api/imported/operations");
    const read = (file) => Object.entries(YAML.parse(readFileSync(join(folder, file), "utf8")).imported_operations);
    const operations = new Map(readdirSync(folder).flatMap(read));
    withoutTargets(join(cwd, "specs/api/tools.yaml"), operations);
    run("generate");

    let seen;
    const api = createServer(async (request, response) => {
      const [[path, query = ""], mediaType] = [request.url.split("?"), request.headers["content-type"]?.split(";")[0]];
      const { method, headers } = request;
      seen = { method, path, query: qs.parse(query, DEEP), headers, mediaType, body: await parsed(request, mediaType) };
      response.writeHead(204).end();
    }).listen(0, "127.0.0.1");
    context.after(() => api.close().closeAllConnections());
    await once(api, "listening");

    const { Stdio } = clients[0];
    const client = attended("apis");
    context.after(() => client.close());
    const limits = "reads=1000000,writes=1000000,previews=1000000";
    const env = { API_URL: `http://127.0.0.1:${api.address().port}`, API_TOKEN: "a:b", MCP_LEDGER: "ledger.sqlite3", MCP_RATE_LIMITS: limits };
    await client.connect(new Stdio({ command: codegen, args: ["serve", "--allow-unreviewed"], cwd, env, stderr: "ignore" }));

    const [judge, failed] = [await judges(source), new Map()];
    for (const { name, id } of operations.values()) {
      const { tool: { inputSchema: schema }, http: { paging: paged } } = JSON.parse(readFileSync(join(cwd, `generated/api/tools/${name}.json`)));
      // One call has only what is required, and the other has every argument that can be made up and sent.
      const isEmpty = (it) => it.additionalProperties === false && !Object.keys(it.properties).length;
      const usable = Object.entries(schema.properties).filter(([name, it]) => (name !== "cursor" || !paged) && !isEmpty(it));
      for (const required of [schema.required ?? [], [...new Set([...usable.map(([name]) => name), ...(schema.required ?? [])])]]) {
        let answer;
        seen = undefined;
        // What is made up does not always fit the tool's own schema.
        for (let seed = 1; seed <= 10 && !seen; seed++) {
          const options = { seed, optionalsProbability: 0, maxDefaultItems: 1, minItems: 1 };
          answer = await client.callTool({ name, arguments: await generate({ ...tamed(schema), required }, options) });
          const result = answer.structuredContent;
          if (result.status === "PREVIEW") await client.callTool({ name: "confirm_action", arguments: confirmation(result) });
        }
        const fault = seen ? faults(judge, id, seen) : `nothing was sent: ${answer.content[0].text.slice(0, 400)}`;
        if (fault) failed.set(name, fault);
      }
    }
    assert.equal(operations.size, judge.mediaTypes.size);
    context.diagnostic(`${operations.size - failed.size} of ${operations.size} operations pass`);
    failed.forEach((fault, name) => context.diagnostic(`${name}: ${fault}`));
    assert.ok(failed.size <= 0.02 * operations.size);
    const unnamed = [...failed.keys()].filter((name) => !notes.some((note) => note.at.split(/[. ]/)[0] === name));
    assert.deepEqual(unnamed, []);
  });
}
