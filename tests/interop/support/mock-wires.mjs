// The transports of a mock. Each hands `mock.receive` a message's text and a wire to answer on.
import { randomUUID } from 'node:crypto';
import { createServer as createHttpServer } from 'node:http';
import { createServer } from 'node:net';

const written = (stream, text) => new Promise((resolve) => stream.write(text, resolve));

// Like many servers, this takes a lone CR for a line end too. Node 24's readline would also split at U+2028.
function eachLine(stream, take) {
  let unfinished = '';
  stream.setEncoding('utf8').on('data', (text) => {
    const lines = text.split(/[\r\n]/);
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop();
    for (const line of lines) take(line);
  });
}

export function stdioListener(mock) {
  return createServer((socket) => {
    const write = (text) => written(socket, `${text.replace(/[\r\n]/g, ' ')}\n`);
    const wire = { socket, write, end: write, drop: () => socket.destroy(), accept: () => {} };
    socket.on('close', () => mock.streams.delete(wire));
    let introduced = false;
    eachLine(socket, (line) => {
      if (introduced) return mock.receive(line, wire);
      introduced = true;
      mock.processes.push(JSON.parse(line));
      if (!mock.modern) mock.streams.add(wire);
    });
  });
}

function httpWire(request, response) {
  const frame = (text) =>
    `event: message\n${text
      .split(/\r\n|\r|\n/)
      .map((line) => `data: ${line}\n`)
      .join('')}\n`;
  const wire = {
    headers: request.headers,
    response,
    open: () => response.headersSent || response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders(),
    write(text) {
      wire.open();
      return written(response, frame(text));
    },
    end(text, status = 200) {
      if (response.headersSent) response.end(frame(text));
      else response.writeHead(status, { 'content-type': 'application/json' }).end(text);
    },
    accept: () => response.writeHead(202).end(),
    drop: () => request.socket.destroy(),
    openSession(sessions) {
      const id = randomUUID();
      sessions.add(id);
      response.setHeader('mcp-session-id', id);
    },
  };
  return wire;
}

export function httpListener(mock) {
  return createHttpServer({ keepAliveTimeout: 600_000 }, (request, response) => {
    const chunks = [];
    request.on('data', (chunk) => chunks.push(chunk));
    request.on('end', () => {
      const wire = httpWire(request, response);
      const session = request.headers['mcp-session-id'];
      response.on('close', () => {
        mock.streams.delete(wire);
        if (mock.modern && wire.call && !response.writableEnded) wire.call.cancelled = true;
      });
      const body = Buffer.concat(chunks).toString();
      if (mock.intercept?.(request, response, body)) return;
      if (session && !mock.sessions.has(session)) return response.writeHead(404).end();
      if (request.method === 'POST') return mock.receive(body, wire);
      if (mock.modern) return response.writeHead(405).end();
      if (request.method === 'DELETE') return mock.sessions.delete(session) && response.end();
      wire.open();
      mock.streams.add(wire);
    });
  });
}
