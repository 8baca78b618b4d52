// The official TypeScript clients, connected to a gateway.
import * as v2 from '@modelcontextprotocol/client';
import * as v2Stdio from '@modelcontextprotocol/client/stdio';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { spawnSync } from 'node:child_process';
import { binary, cleanUp } from '../support/index.mjs';

export const python = process.env.MCPGATE_PYTHON ?? 'python3';
export const hasPython = (module) =>
  spawnSync(python, ['-I', '-c', `import importlib.util as u; assert u.find_spec('${module}')`]).status === 0;

export const agentAccess = (gateway) => ({ MCPGATE_URL: gateway.url, MCPGATE_API_KEY: gateway.keys.agent });

export const sdks = {
  'SDK 1': { Client, StreamableHTTPClientTransport, StdioClientTransport },
  'SDK 2': { ...v2, ...v2Stdio },
  'SDK 2 at 2026-07-28': { ...v2, ...v2Stdio, options: { versionNegotiation: { mode: { pin: '2026-07-28' } } } },
};

// `prepare(client)` sets handlers before it connects. Without `server` it uses /mcp.
export async function connectSdk(t, gateway, sdk, { server, bridged = false, capabilities = {}, prepare } = {}) {
  const client = new sdk.Client({ name: 'peer', version: '1' }, { capabilities, ...sdk.options });
  prepare?.(client);
  const transport = bridged
    ? new sdk.StdioClientTransport({
        command: binary,
        args: server ? ['stdio', '--server', server] : ['stdio'],
        env: agentAccess(gateway),
      })
    : new sdk.StreamableHTTPClientTransport(new URL(`${gateway.url}/mcp${server ? `/${server}` : ''}`), {
        requestInit: { headers: { authorization: `Bearer ${gateway.keys.agent}` } },
      });
  cleanUp(t, () => client.close());
  await client.connect(transport);
  return client;
}

// Without the gateway, to an entry of `mcp_servers`.
export async function connectDirectly(t, sdk, { url, command, args }, { capabilities = {} } = {}) {
  const client = new sdk.Client({ name: 'peer', version: '1' }, { capabilities, ...sdk.options });
  cleanUp(t, () => client.close());
  await client.connect(url ? new sdk.StreamableHTTPClientTransport(new URL(url)) : new sdk.StdioClientTransport({ command, args }));
  return client;
}
