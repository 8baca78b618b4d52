// The official conformance suite as a caller: straight at a server, and at the same server through the gateway.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { startFixture } from './conformance/server.mjs';
import { describeCheck, having, requiredScenarios, runSuite } from './conformance/suite.mjs';
import { startBalancer, startFleet } from './support/fleet.mjs';
import { lacks, nodeMajor, revisions, startGateway, toolset } from './support/index.mjs';

const pairs = [
  { caller: 'legacy', server: 'dual', required: 30 },
  { caller: 'modern', server: 'dual', required: 37 },
  // A server of 2026-07-28 cannot close a stream to be polled.
  { caller: 'legacy', server: 'modern', required: 30, absent: 'server-sse-disconnect-resume' },
  { caller: 'legacy', server: 'legacy', required: 30, fleet: true },
  { caller: 'modern', server: 'modern', required: 37, fleet: true },
];

async function startGatewayBefore(t, url, fleet) {
  const config = {
    mcp_servers: [{ type: 'url', name: 'fixture', url, relay: { roots: true } }],
    tools: [toolset('fixture', 'always_allow')],
    gateway: { auth: { anonymous: true } },
  };
  const gateway = await (fleet ? startBalancer(t, (await startFleet(t, config)).replicas) : startGateway(t, config));
  return `${gateway.url}/mcp/fixture`;
}

// A scenario can make one check several times, so each success is matched once.
function lostChecks(before, after) {
  const same = (one) => (other) => one.scenario === other.scenario && one.id === other.id;
  const kept = having('SUCCESS', after);
  return having('SUCCESS', before).flatMap((check) => {
    const index = kept.findIndex(same(check));
    if (index < 0) return describeCheck(after.findLast(same(check)) ?? check);
    kept.splice(index, 1);
    return [];
  });
}

describe('the conformance suite', { concurrency: true }, () => {
  for (const { caller, server, required, absent, fleet } of pairs) {
    const revision = revisions[caller];
    const gateway = fleet ? 'three replicas behind HAProxy' : 'the gateway';
    test(`passes ${revision} through ${gateway} before a ${server} server, and loses no check`, async (t) => {
      if (lacks(t, nodeMajor >= 22, 'Node.js 22 or later')) return;
      const run = async (url) => runSuite(t, 'server', ['--url', await url, '--requirements', revision]);
      const [direct, through] = await Promise.all([
        run(startFixture(t, caller)),
        run(startGatewayBefore(t, await startFixture(t, server), fleet)),
      ]);
      const count = ({ checks }) => having('SUCCESS', checks).length;
      t.diagnostic(`${count(through)} checks pass through the gateway, and ${count(direct)} without it`);

      assert.deepEqual(having('FAILURE', direct.checks).map(describeCheck), [], 'the fixture itself fails');
      assert.deepEqual(
        lostChecks(
          direct.checks.filter(({ id }) => id !== absent),
          through.checks,
        ),
        [],
      );
      assert.deepEqual(having('FAILURE', through.checks).map(describeCheck), []);
      const passed = new Set(having('SUCCESS', through.checks).map((check) => check.scenario));
      assert.equal(requiredScenarios(revision, 'server').filter((name) => passed.has(name)).length, required);
      assert.equal(through.status, 0, through.output);
    });
  }
});
