// A scripted model on loopback, which speaks OpenAI's Responses API and the Gemini API.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

/** Each says what a request offers and reports, and how to answer it with a call or with a last word. */
const apis = {
  responses: {
    tools: ({ tools = [] }) =>
      tools.flatMap((tool) => tool.tools?.map(({ name }) => ({ name, namespace: tool.name })) ?? [{ name: tool.name ?? "" }]),
    output: ({ input }) => input.findLast((item) => item.type === "function_call_output")?.output,
    events(call, turn) {
      const item = call
        ? { type: "function_call", call_id: `call_${turn}`, ...call.tool, arguments: JSON.stringify(call.input) }
        : { type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] };
      return [{ type: "response.output_item.done", item }, { type: "response.completed", response: { id: `reply_${turn}` } }];
    },
  },
  gemini: {
    tools: ({ tools = [] }) => tools.flatMap((tool) => tool.functionDeclarations ?? []),
    output: ({ contents }) => contents.at(-1).parts,
    events(call) {
      const part = call ? { functionCall: { name: call.tool.name, args: call.input } } : { text: "Done." };
      return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] }];
    },
  },
};

/**
 * `script` is a generator. It is given the names of the server's tools as the host offers them, yields `[tool, input]`, and
 * gets back all that the host shows the model of the result, as one text. `outcome` says whether it ran to its end.
 */
export async function startModel(context, script) {
  const outcome = { isDone: false, error: undefined };
  let [steps, turn] = [undefined, 0];
  const next = (api, request) => {
    const tools = api.tools(request).filter((tool) => `${tool.namespace}${tool.name}`.includes("lab"));
    steps ??= script(tools.map((tool) => tool.name));
    const { value, done } = steps.next(JSON.stringify(api.output(request) ?? "").replaceAll(/\\+"/g, '"'));
    outcome.isDone = done;
    return value && { tool: tools.find((tool) => tool.name.replace("mcp_lab_", "") === value[0]), input: value[1] };
  };
  const server = createServer(async (request, response) => {
    const api = request.url.endsWith("/responses") ? apis.responses : request.url.includes(":streamGenerate") && apis.gemini;
    if (!api) return response.writeHead(404).end();
    let call;
    try {
      call = next(api, JSON.parse(await text(request)));
    } catch (error) {
      outcome.error ??= error;
    }
    const events = api.events(call, ++turn).map((event) => `data: ${JSON.stringify(event)}\n\n`);
    response.writeHead(200, { "content-type": "text/event-stream" }).end(events.join(""));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  context.after(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, outcome };
}
