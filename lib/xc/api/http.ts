import type { Dispatcher } from 'undici';
import { recordOf } from '../../core/collections';
import { CeError, messageOf, refuse } from '../../core/errors';
import { printable } from '../../core/text';
import { systemClock, type Clock } from '../clock';
import { tenantRoot, type XcConnection } from './credentials';
import { createDispatcher } from './transport';

export interface XcClientOptions extends XcConnection {
  /** @default 60 */
  readonly requestTimeoutSeconds?: number;
  /** @default 5 */
  readonly retries?: number;
  /** @default - the system's */
  readonly clock?: Clock;
}

/** A call that failed. Its message never holds the token. */
export class XcError extends CeError {
  constructor(
    message: string,
    /** The HTTP status, if there was an answer. */
    readonly status: number | undefined,
    /** Whether the same call may work later. */
    readonly transient: boolean,
    /** Whether the server may have acted on it all the same. */
    readonly mayHaveActed: boolean,
  ) {
    super(message);
  }
}

const FIRST_BACKOFF_MS = 250;
const LONGEST_BACKOFF_MS = 8000;
const LONGEST_RETRY_AFTER_MS = 15 * 60_000;
const NEVER_SENT = new Set([
  'ECONNREFUSED',
  'ENOTFOUND',
  'EAI_AGAIN',
  'EHOSTUNREACH',
  'ENETUNREACH',
  'UND_ERR_CONNECT_TIMEOUT',
]);

const ADVICE: Record<number, string> = {
  401: 'The credentials may belong to another tenant, or have expired. Check XC_API_URL.',
  403: 'These credentials lack the role for this call in the system namespace.',
};

/** F5 has been seen to put raw control characters inside strings. */
function parseLeniently(body: string): unknown {
  try {
    return JSON.parse(body.replace(/^\uFEFF/, '').replace(/\p{Cc}/gu, ' '));
  } catch {
    return undefined;
  }
}

type Attempt = { json: unknown } | { error: XcError; retryAfterMs?: number };

/** JSON over HTTP to one tenant. It follows no redirect, and repeats a POST only when the server cannot have acted. */
export class Http {
  readonly clock: Clock;
  readonly #options: XcClientOptions;
  readonly #root: string;
  #dispatcher?: Promise<Dispatcher>;

  constructor(options: XcClientOptions) {
    const { token, cert, key, p12 } = options;
    this.#root = tenantRoot(options.url);
    if (!token && !cert && !key && !p12)
      refuse('The client has no credentials. Give it a token or a client certificate.');
    if (token && !/^[!-~]+$/.test(token))
      refuse('The API token holds a space or a character that no token has. Copy it again.');
    this.#options = options;
    this.clock = options.clock ?? systemClock;
  }

  async request(method: 'GET' | 'POST', path: string, body?: object): Promise<unknown> {
    for (let retry = 0; ; retry++) {
      const attempt = await this.#attempt(method, path, body);
      if ('json' in attempt) return attempt.json;
      const { error, retryAfterMs = 0 } = attempt;
      const isSafe = error.transient && (method === 'GET' || !error.mayHaveActed);
      if (!isSafe || retry >= (this.#options.retries ?? 5) || retryAfterMs > LONGEST_RETRY_AFTER_MS) throw error;
      const backoffMs = Math.min(FIRST_BACKOFF_MS * 2 ** retry, LONGEST_BACKOFF_MS) * (0.8 + 0.4 * Math.random());
      await this.clock.sleep(Math.max(retryAfterMs, backoffMs));
    }
  }

  async close(): Promise<void> {
    await (await this.#dispatcher?.catch(() => undefined))?.destroy();
  }

  /** Servers and proxies sometimes quote the request back. */
  redact(text: string): string {
    const { token } = this.#options;
    // A placeholder of a letter or two is no secret, and would match inside every version.
    if (!token || token.length < 4) return text;
    const spellings = [
      token,
      encodeURIComponent(token),
      JSON.stringify(token).slice(1, -1),
      token.replaceAll('/', '\\/'),
    ];
    return spellings.reduce((clean, spelling) => clean.replaceAll(spelling, '[token]'), text);
  }

  async #attempt(method: 'GET' | 'POST', path: string, body?: object): Promise<Attempt> {
    const { token, requestTimeoutSeconds = 60 } = this.#options;
    const dispatcher = await (this.#dispatcher ??= createDispatcher(this.#options, this.#root));
    const url = new URL(this.#root + path);
    const call = `${method} ${url.origin}${url.pathname}`;
    let response: Dispatcher.ResponseData;
    let text: string;
    try {
      response = await dispatcher.request({
        origin: url.origin,
        path: url.pathname + url.search,
        method,
        headers: {
          accept: 'application/json',
          ...(token && { authorization: `APIToken ${token}` }),
          ...(body && { 'content-type': 'application/json' }),
        },
        body: body && JSON.stringify(body),
        signal: AbortSignal.timeout(Math.ceil(requestTimeoutSeconds * 1000)),
      });
      text = await response.body.text();
    } catch (error) {
      return { error: this.#unanswered(call, error) };
    }

    const { statusCode: status, headers } = response;
    const json = parseLeniently(text);
    if (status < 300 && (method === 'POST' || json !== undefined)) return { json };
    if (status < 300) {
      const message = `${call} did not answer with JSON. Check that XC_API_URL is the tenant, not a sign-in page.`;
      return { error: new XcError(message, status, true, true) };
    }
    const said = recordOf(json).message ?? json ?? (text.trimStart().startsWith('<') ? '' : text);
    const detail =
      typeof said === 'string' && said.trim() ? `: ${printable(this.redact(said).trim().slice(0, 300))}` : '';
    const advice =
      status < 400 ? 'Redirects are not followed. Set XC_API_URL to the tenant itself.' : (ADVICE[status] ?? '');
    const transient = status === 429 || status === 408 || (status >= 500 && status !== 501);
    const error = new XcError(
      `${call} answered ${status}${detail}. ${advice}`.trim(),
      status,
      transient,
      status >= 500,
    );
    return { error, retryAfterMs: this.#retryAfterMs(headers['retry-after']) };
  }

  #unanswered(call: string, error: unknown): XcError {
    const { code, name } = error as NodeJS.ErrnoException;
    const isTls = /CERT|SSL|TLS|SIGNATURE/.test(String(code));
    const cause =
      name === 'TimeoutError' ? 'no answer in time' : printable(this.redact(messageOf(error) || String(code)).trim());
    const advice = isTls
      ? 'Check the client certificate; for a private CA, set XC_API_CA_CERT.'
      : 'Check XC_API_URL and HTTPS_PROXY.';
    return new XcError(`${call} failed: ${cause}. ${advice}`, undefined, !isTls, !NEVER_SENT.has(String(code)));
  }

  #retryAfterMs(header: unknown): number | undefined {
    if (typeof header !== 'string') return undefined;
    const milliseconds = /^[\d.]+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - this.clock.now();
    return Number.isNaN(milliseconds) ? undefined : milliseconds;
  }
}
