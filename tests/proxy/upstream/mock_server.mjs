// A stdio MCP server whose tools misbehave on request. Its arguments are its quirks; LOG names a file that gets
// every line it receives, and "start" for each start.
import { spawn } from "node:child_process";
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

const has = (quirk) => process.argv.includes(quirk);
const log = (line) => appendFileSync(process.env.LOG, line + "\n");
const write = (line) => process.stdout.write(line + "\n");
const send = (message) => write(JSON.stringify({ jsonrpc: "2.0", ...message }));
const sleep = (ms) => new Promise((done) => setTimeout(done, ms));
const capabilities = { tools: { listChanged: true }, resources: { subscribe: true }, logging: {} };
const waiting = new Map();
const ask = (id, method) => new Promise((done) => (waiting.set(id, done), send({ id, method, params: { n: 1 } })));
let subscription;
let probed = false;
const announce = (method, params) =>
  send({ method, params: subscription ? { ...params, _meta: { "io.modelcontextprotocol/subscriptionId": subscription } } : params });

// Each gives its result, or nothing if it answers in its own way.
const tools = {
  echo: (_, { id }, line) => void write(`{"jsonrpc":"2.0","id":${id},"result":{"got":${line}}}`),
  pid: () => ({ pid: process.pid }),
  env: () => ({ names: Object.keys(process.env) }),
  hang: () => {},
  slow: async ({ ms }) => (await sleep(ms), {}),
  crash: () => (console.error("boom SECRET"), process.exit(3)),
  big: ({ size, idLast }, { id }) => {
    const result = { id: 999, text: '"}\\'.padEnd(size, "x") };
    write(JSON.stringify(idLast ? { result, jsonrpc: "2.0", id } : { jsonrpc: "2.0", id, result }));
  },
  raw: ({ line }, { id }) => void write(line.replace("ID", id)),
  progress: async ({ tag }, { params }) => {
    send({ method: "notifications/progress", params: { progressToken: params._meta.progressToken, message: tag } });
    send({ method: "notifications/message", params: { data: tag } });
    await sleep(20);
    return {};
  },
  ask: async ({ method }) => ({ answer: await ask("q", method) }),
  withdraw: () => (ask("w", "elicitation/create"), send({ method: "notifications/cancelled", params: { requestId: "w" } }), {}),
  rounds: ({ method, forever }, { params }, line) =>
    params.requestState && !forever
      ? { line }
      : { resultType: "input_required", inputRequests: { k: { method } }, requestState: "state-1" },
  change: () => (announce("notifications/tools/list_changed"), {}),
  update: ({ uri }) => (announce("notifications/resources/updated", { uri }), {}),
  orphan: async () => {
    const script = 'process.on("SIGTERM", () => {}); setInterval(() => {}, 1000); console.log("up")';
    const child = spawn(process.execPath, ["-e", script], { stdio: ["ignore", "pipe", "ignore"] });
    await new Promise((done) => child.stdout.once("data", done));
    return { pid: child.pid };
  },
};

function page(cursor = "0") {
  const first = has("ignores-cursor") ? 0 : Number(cursor);
  const nextCursor = first < 4 ? String(first + 2) : has("repeats-cursor") ? cursor : undefined;
  return { tools: ["a", "b", "c", "d", "e"].slice(first, first + 2), nextCursor };
}

async function handle(message, line) {
  const { id, method, params } = message;
  if (!method) return waiting.get(id)?.(message);
  if (id === undefined) return has("answers-notifications") && setTimeout(send, 100, { id: null, error: { code: -32600, message: "No id" } });
  const answer = (result) => result && send({ id, result });
  const refuse = () => send({ id, error: { code: -32601, message: "Method not found" } });
  switch (method) {
    case "server/discover":
      if (has("modern")) return answer({ supportedVersions: ["2026-07-28"], capabilities });
      probed = true;
      if (has("dies-of-probe")) process.exit(1);
      return has("ignores-probe") || refuse();
    case "initialize":
      if (has("ignores-initialize")) return;
      if ((has("modern") && !has("dual")) || (has("spoilt-by-probe") && probed)) return refuse();
      return answer({ protocolVersion: has("old") ? "2025-03-26" : params.protocolVersion, capabilities, serverInfo: { name: "mock" } });
    case "subscriptions/listen":
      subscription = id;
      return announce("notifications/subscriptions/acknowledged", params);
    case "tools/list":
      return answer(page(params?.cursor));
    case "tools/call":
      return answer(await tools[params.name](params.arguments, message, line));
    default:
      return answer({});
  }
}

log("start");
if (has("broken")) console.error("no database"), process.exit(2);
if (has("noisy")) {
  write('Welcome!\n\n{"level":"info","id":1}\nsending {"jsonrpc":"2.0","id":1,"result":{}}\n[1,2]');
  process.stderr.write(("e".repeat(1023) + "\n").repeat(1024));
}
if (has("slow")) await sleep(2500);
createInterface({ input: process.stdin }).on("line", (line) => (log(line), has("mute") || handle(JSON.parse(line), line)));
