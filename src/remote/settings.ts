import { RemoteError } from './failure.ts';

/** The variables of the environment that say how object storage is reached. */
export type Settings = Readonly<Record<string, string | undefined>>;

const SETTING = /^(?:AWS|MILLRACE_S3|MILLRACE_STORAGE)_/;

export function currentSettings(): Settings {
  const names = Object.keys(process.env).filter((name) => SETTING.test(name));
  return Object.fromEntries(names.toSorted().map((name) => [name, process.env[name]]));
}

/** A pool thread copied the environment when it started, and would go on with an old endpoint or key. */
export function adoptSettings(settings: Settings): void {
  for (const name of Object.keys(currentSettings()))
    if (!(name in settings)) delete process.env[name];
  Object.assign(process.env, settings);
}

function setting(name: string, form: RegExp, expected: string): string | undefined {
  const text = process.env[name]?.trim();
  if (!text || form.test(text)) return text || undefined;
  const message = `${name} must be ${expected}, but is ${JSON.stringify(text)}.`;
  throw new RemoteError('ERR_INVALID_ARGUMENT', message, { reason: 'EINVAL' });
}

export function flagSetting(name: string): boolean | undefined {
  const text = setting(name, /^(?:0|1|true|false)$/i, 'true or false');
  return text === undefined ? undefined : /^(?:1|true)$/i.test(text);
}

export const countSetting = (name: string, byDefault: number): number =>
  Number(setting(name, /^[1-9]\d{0,7}$/, 'a whole number from 1 to 99999999') ?? byDefault);
