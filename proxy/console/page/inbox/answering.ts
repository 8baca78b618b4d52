import { ApiError, messageOf, send } from '../data/api';
import { type Call, fateOf, getCall } from '../data/calls';

export type Answer =
  | { result: 'allow'; gateway?: { for_seconds?: number; always?: true; same?: string[] } }
  | { result: 'deny'; deny_message?: string };

export interface Answering {
  me: string;
  answer: Answer;
  // No further answer is sent once this is aborted.
  signal?: AbortSignal;
  onProgress?: (done: number) => void;
}

export interface Outcome {
  answered: Call[];
  faults: string[];
}

function confirm(calls: Call[], answer: Answer): Promise<void> {
  const events = calls.map(({ id }) => ({ type: 'user.tool_confirmation', tool_use_id: id, ...answer }));
  return send('POST', `sessions/${encodeURIComponent(calls[0]?.session_id ?? '')}/events`, { events });
}

// Asks the log what a failed answer came to. Gives nothing if it was taken after all.
async function faultOf(call: Call, error: unknown, { me, answer }: Answering): Promise<string | undefined> {
  const isLost = error instanceof ApiError && (error.status === 0 || error.status >= 500);
  const now = await getCall(call.id, 5).catch(() => undefined);
  if (!now)
    return isLost ? 'The gateway did not say whether it took your answer. The ask will show it.' : messageOf(error);
  if (now.answers.some(({ by, result }) => by === me && result === answer.result)) return undefined;
  if (now.status !== 'waiting') return `Your answer came too late: ${fateOf(now)}`;
  return isLost ? 'Your answer has not reached the gateway, and the ask is still open.' : messageOf(error);
}

// Denials of one session go together. Allows go one by one, so that cancelling keeps the rest from running.
function batchesOf(calls: Call[], answer: Answer): Call[][] {
  const most = answer.result === 'deny' ? 100 : 1;
  const batches: Call[][] = [];
  const latest = new Map<string, Call[]>();
  for (const call of calls) {
    let batch = latest.get(call.session_id);
    if (!batch || batch.length === most) batches.push((batch = []));
    latest.set(call.session_id, batch);
    batch.push(call);
  }
  return batches;
}

export async function answerAll(calls: Call[], answering: Answering): Promise<Outcome> {
  const outcome: Outcome = { answered: [], faults: [] };
  const queue = batchesOf(calls, answering.answer);
  const settle = async (batch: Call[], error: unknown): Promise<void> => {
    const [call] = batch;
    // A batch is taken whole or not at all, so halving it finds the ask that has closed meanwhile.
    if (batch.length > 1) return void queue.unshift(batch.splice(0, batch.length / 2), batch);
    const fault = call && (await faultOf(call, error, answering));
    if (!fault) return void outcome.answered.push(...batch);
    outcome.faults.push(fault);
    if (error instanceof ApiError && error.status === 0) queue.length = 0;
  };
  const work = async (): Promise<void> => {
    for (let batch; !answering.signal?.aborted && (batch = queue.shift());) {
      const sent = batch;
      await confirm(sent, answering.answer).then(
        () => void outcome.answered.push(...sent),
        (error) => settle(sent, error),
      );
      answering.onProgress?.(outcome.answered.length + outcome.faults.length);
    }
  };
  await Promise.all(Array.from({ length: answering.answer.result === 'deny' ? 4 : 1 }, work));
  return outcome;
}
