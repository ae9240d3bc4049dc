// The approval card. A model or a third party wrote what it shows, so all of that is set as text and never as markup.
/* global document, window, ResizeObserver */

const find = (selector) => document.querySelector(selector);
const post = (message) => window.parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
const waiting = new Map();
let lastId = 0;

function request(method, params) {
  post({ id: ++lastId, method, params });
  return new Promise((resolve) => waiting.set(lastId, resolve));
}

function element(name, text) {
  return Object.assign(document.createElement(name), { textContent: text, dir: "auto" });
}

function row({ depth, label, help, value, is_third_party: isTheirs }) {
  const [line, term] = [document.createElement("div"), element("dt", isTheirs ? `${label} (written by a third party)` : label)];
  if (help) term.append(element("small", help));
  line.style.paddingLeft = `${Math.min(depth, 4)}rem`;
  line.append(term, element("dd", value ?? ""));
  return line;
}

function show({ action, key, outline }) {
  find("h1").textContent = `${outline.headline}?`;
  find("#about").textContent = outline.about ?? "";
  find("#rejected").textContent = outline.rejected ?? "";
  find("#why").textContent = outline.not_routine ? `This is not routine, because ${outline.not_routine}.` : "";
  find("#final").textContent = outline.is_final ? "This cannot be undone." : "";
  const record = outline.record ? [{ depth: 0, label: "record", value: outline.record }] : [];
  find("main > dl").replaceChildren(...[...record, ...outline.target, ...outline.sent].map(row));
  find("details dl").replaceChildren(...outline.request.map(row));
  find("details").hidden = outline.request.length === 0;
  find("#approve").onclick = () => answer(action, key, true);
  find("#reject").onclick = () => answer(action, key, false);
  find("main").hidden = false;
}

async function answer(action, key, approve) {
  find("#choices").hidden = true;
  const { result } = await request("tools/call", { name: "answer_approval_card", arguments: { key, approve } });
  if (!result || result.isError) {
    const error = result?.structuredContent?.error;
    find("#status").textContent = error?.message ?? "Your answer did not reach the server. Try again.";
    find("#choices").hidden = error?.retry_allowed === false;
    return;
  }
  find("#status").textContent = approve ? "You approved it. If your agent has stopped, tell it to go on." : "You rejected it.";
  // This is sent in the user's name, so it repeats nothing that a model or a third party wrote.
  const text = approve ? `I approved the pending action ${action}. Confirm it now.` : `I rejected the pending action ${action}.`;
  await request("ui/message", { role: "user", content: [{ type: "text", text }] });
}

window.addEventListener("message", ({ source, data }) => {
  if (source !== window.parent || data?.jsonrpc !== "2.0") return;
  const card = data.method === "ui/notifications/tool-result" && data.params._meta?.["mcp-codegen/approval"];
  if (card) show(card);
  else if (!data.method) waiting.get(data.id)?.(data);
  else if (["ping", "ui/resource-teardown"].includes(data.method)) post({ id: data.id, result: {} });
  else if ("id" in data) post({ id: data.id, error: { code: -32601, message: "Method not found" } });
});

const greeting = { protocolVersion: "2026-01-26", appInfo: { name: "approval-card", version: "1" }, appCapabilities: {} };
request("ui/initialize", greeting).then(({ result }) => {
  document.documentElement.style.colorScheme = result?.hostContext?.theme ?? "";
  post({ method: "ui/notifications/initialized", params: {} });
  const report = () => post({ method: "ui/notifications/size-changed", params: { height: document.body.offsetHeight } });
  new ResizeObserver(report).observe(document.body);
});
