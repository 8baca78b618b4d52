// Arguments for the console to show. They are only text: the tools that take them are mocks.
const lines = Array.from({ length: 200 }, (_, index) => `  line("${index}");`);
export const longEdit = {
  edits: [{ oldText: lines.map((line) => line.padEnd(50, '/')).join('\n'), newText: lines.map((line, index) => (index === 3 ? '  changed();' : line.padEnd(50, '/'))).join('\n') }],
  path: `/srv/${'folder/'.repeat(12)}invoice.ts`,
};
export const command = { command: 'git status && git push origin feature | cat' };
export const statements = { sql: "SELECT 'a;b' FROM orders; UPDATE orders SET paid = true WHERE id = 7" };

const taking = (name, description) => ({ description, inputSchema: { type: 'object', properties: { [name]: { type: 'string' } } } });
export const shownTools = {
  edit_file: { description: 'Replaces lines in a text file.' },
  run_command: taking('command', 'Runs a shell command.'),
  execute_sql: taking('sql', 'Executes SQL.'),
};
