import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { findProvider, leaveForProvider, signInWithKey } from '../data/credential';
import { useAction, useLoad } from '../data/hooks';
import { Fault, fieldText } from '../parts/common';

export function SignIn({ reason, onKey }: { reason: string; onKey: () => Promise<void> }): JSX.Element {
  const provider = useLoad('provider', findProvider).value;
  const action = useAction();
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => field.current?.focus(), []);
  const submit = (event: JSX.TargetedSubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const key = fieldText(new FormData(event.currentTarget), 'key');
    action.run(() => signInWithKey(key).then(onKey));
  };
  return (
    <main class="sign-in">
      <form onSubmit={submit}>
        <h1 class="brand">
          <img src="icon.svg" alt="" /> mcpgate
        </h1>
        <Fault error={action.error ?? reason} />
        {provider && (
          <button type="button" class="primary" onClick={() => action.run(() => leaveForProvider(provider))}>
            Use single sign-on
          </button>
        )}
        <label>
          Key
          <input ref={field} name="key" type="password" autocomplete="current-password" pattern="[ -~]+" required />
        </label>
        <button class={provider ? undefined : 'primary'} disabled={action.busy}>
          Sign in
        </button>
        <p class="quiet">
          On a new gateway, use the key in <code>admin.key</code> in its data folder, or run{' '}
          <code>mcpgate console</code>. This browser stays signed in for a day, and does not keep the key.
        </p>
      </form>
    </main>
  );
}
