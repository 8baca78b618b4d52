// The real Codex and Gemini CLI, headless, each before a loopback mock of its model API that follows a script.
// A turn of a script is [tool, input]. Both give {status, stdout, stderr, results}, with what the model was told of each.
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { cleanUp, closeServer, launch } from '../support/index.mjs';

const inModules = (path) => fileURLToPath(new URL(`node_modules/${path}`, import.meta.url));
const target = `${process.arch === 'x64' ? 'x86_64' : 'aarch64'}-unknown-linux-musl`;
const codex = inModules(`@openai/codex-linux-${process.arch}/vendor/${target}/bin/codex`);
const gemini = inModules('@google/gemini-cli/bundle/gemini.js');
export const hasOtherHosts = existsSync(codex) && existsSync(gemini);

// `reply` gives the server-sent events for a request's body.
async function startModel(t, path, reply) {
  const server = createServer(async (request, response) => {
    if (request.method !== 'POST' || !request.url.includes(path)) return response.writeHead(404).end();
    const events = reply(await json(request));
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(''));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  cleanUp(t, () => closeServer(server));
  return `http://127.0.0.1:${server.address().port}`;
}

function runToEnd(t, command, args, options) {
  const running = launch(command, args, options);
  cleanUp(t, () => running.child.kill() && running.exited);
  running.child.stdin.end();
  return running.exited;
}

// A tool that takes text has a string as its input, and one of an MCP server is named "mcp__SERVER.TOOL".
function codexItem(turn, index) {
  if (!turn) return { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Done.' }] };
  const [[name, namespace], input] = [turn[0].split('.').reverse(), turn[1]];
  const call = { call_id: `call_${index}`, name, namespace };
  return typeof input === 'string' ? { type: 'custom_tool_call', ...call, input } : { type: 'function_call', ...call, arguments: JSON.stringify(input) };
}

export async function runCodex(t, { prompt, script, cwd, env }) {
  let results = [];
  const url = await startModel(t, '/responses', ({ input }) => {
    results = input.filter(({ type }) => type?.endsWith('_call_output')).map(({ output }) => JSON.stringify(output));
    return [
      { type: 'response.created', response: { id: 'resp' } },
      { type: 'response.output_item.done', item: codexItem(script[results.length], results.length) },
      { type: 'response.completed', response: { id: 'resp' } },
    ];
  });
  const settings = ['model_provider="mock"', `model_providers.mock={name="mock",base_url="${url}/v1",wire_api="responses"}`, 'features.plugins=false'];
  const args = ['exec', '--sandbox', 'danger-full-access', '--model', 'gpt-5.5', ...settings.flatMap((setting) => ['-c', setting]), prompt];
  return { ...(await runToEnd(t, codex, args, { cwd, env })), results };
}

export async function runGemini(t, { prompt, script, cwd, env }) {
  let results = [];
  const url = await startModel(t, ':streamGenerateContent', ({ contents }) => {
    results = contents.flatMap(({ parts }) => parts).filter((part) => part.functionResponse).map((part) => JSON.stringify(part.functionResponse.response));
    const turn = script[results.length];
    const part = turn ? { functionCall: { name: turn[0], args: turn[1] } } : { text: 'Done.' };
    return [{ candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP' }] }];
  });
  const own = { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: 'not-a-key', GEMINI_CLI_TRUST_WORKSPACE: 'true', GEMINI_CLI_NO_RELAUNCH: 'true' };
  const args = [gemini, '--yolo', '--model', 'gemini-2.5-flash', '--prompt', prompt];
  return { ...(await runToEnd(t, process.execPath, args, { cwd, env: { ...env, ...own } })), results };
}
