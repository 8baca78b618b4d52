// The real Claude Code, headless, before a loopback mock of the model API that follows a script.
import { once } from 'node:events';
import { existsSync, mkdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { cleanUp, closeServer, launch, scratchFolder } from '../support/index.mjs';

// Install scripts are off, so the launcher that they would link is missing.
export const claudeProgram = fileURLToPath(
  new URL(`node_modules/@anthropic-ai/claude-code-linux-${process.arch}/claude`, import.meta.url),
);
export const hasClaudeCode = existsSync(claudeProgram);

export const use = (name, input) => ({ type: 'tool_use', name, input });
export const say = (text) => ({ type: 'text', text });

function streamReply(response, model, block) {
  const send = (type, fields) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
  const isUse = block.type === 'tool_use';
  const usage = { input_tokens: 1, output_tokens: 1 };
  const id = `msg_${crypto.randomUUID()}`;
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  send('message_start', { message: { id, type: 'message', role: 'assistant', model, content: [], usage } });
  send('content_block_start', { index: 0, content_block: isUse ? { ...block, input: {} } : say('') });
  const delta = isUse
    ? { type: 'input_json_delta', partial_json: JSON.stringify(block.input) }
    : { type: 'text_delta', text: block.text };
  send('content_block_delta', { index: 0, delta });
  send('content_block_stop', { index: 0 });
  send('message_delta', { delta: { stop_reason: isUse ? 'tool_use' : 'end_turn' }, usage });
  send('message_stop');
  response.end();
}

// `scripts` maps a phrase of a conversation's first prompt to its turns. A turn is a block, or an async function of
// the conversation's text that gives one. `results` collects what the model was told of each tool use, in order.
export async function startModel(t, scripts) {
  const results = new Map();
  const turns = new Map(Object.entries(scripts).map(([phrase, script]) => [phrase, [...script]]));
  let uses = 0;
  const server = createServer(async (request, response) => {
    if (request.method !== 'POST' || !/^\/v1\/messages(\?|$)/.test(request.url)) return response.writeHead(404).end();
    const { model, messages, tools = [] } = await json(request);
    for (const block of messages.flatMap(({ content }) => content))
      if (block.type === 'tool_result') results.set(block.tool_use_id, block);
    const phrase = [...turns.keys()].find((words) =>
      JSON.stringify(messages[0]).includes(JSON.stringify(words).slice(1, -1)),
    );
    const turn = (tools.length > 0 && turns.get(phrase)?.shift()) || say('Done.');
    const block = typeof turn === 'function' ? await turn(JSON.stringify(messages)) : turn;
    streamReply(response, model, block.type === 'tool_use' ? { ...block, id: `toolu_${++uses}` } : block);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  cleanUp(t, () => closeServer(server));
  return { url: `http://127.0.0.1:${server.address().port}`, results };
}

export const claudeEnvironment = (model) => ({
  ANTHROPIC_BASE_URL: model.url,
  ANTHROPIC_API_KEY: 'not-a-key',
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  DISABLE_TELEMETRY: '1',
  DISABLE_AUTOUPDATER: '1',
});

// Gives {status, stdout, stderr, results}, where each result is {text, isError}.
export async function runClaudeCode(t, { prompt, script, others = {}, mcpServers = {}, settings = {}, cwd, env }) {
  const home = scratchFolder(t);
  const project = cwd ?? join(home, 'project');
  mkdirSync(project, { recursive: true });
  const model = await startModel(t, { [prompt]: script, ...others });
  const options = ['--mcp-config', JSON.stringify({ mcpServers }), '--settings', JSON.stringify(settings)];
  const running = launch(claudeProgram, ['-p', prompt, '--permission-mode', 'default', '--strict-mcp-config', ...options], {
    cwd: project,
    env: {
      PATH: process.env.PATH,
      HOME: home,
      TMPDIR: home,
      ...claudeEnvironment(model),
      ...env,
    },
  });
  cleanUp(t, () => running.child.kill() && running.exited);
  running.child.stdin.end();
  const ended = await running.exited;
  const results = [...model.results.values()].map(({ content, is_error: isError = false }) => ({
    text: typeof content === 'string' ? content : content.map((block) => block.text ?? '').join(''),
    isError,
  }));
  return { ...ended, results };
}

export const overHttp = (gateway, path, key = gateway.keys.agent) => ({
  type: 'http',
  url: gateway.url + path,
  headers: { Authorization: `Bearer ${key}` },
});
