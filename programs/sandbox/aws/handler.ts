import type { IncomingHttpHeaders } from "node:http";

export interface AwsRequest {
  readonly method: string;
  /** The path with its query string. */
  readonly path: string;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
  /** The signing name, such as `ec2`, `elasticloadbalancing` or `eks`. Empty if the request is not signed. */
  readonly service: string;
  readonly region: string;
  readonly accessKeyId: string;
  /** The operation of a Query or JSON API, such as `CreateVpc`. Empty for a REST API. */
  readonly action: string;
  /** The parameters of a Query API. */
  readonly params: URLSearchParams;
}

export interface AwsResponse {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer | string;
}

/** Passes a request on, through the handlers after this one, to moto. */
export type Next = (request: AwsRequest) => Promise<AwsResponse>;

/** One thing that moto lacks or gets wrong. A handler passes on whatever is not its business. */
export type Handler = (request: AwsRequest, next: Next) => Promise<AwsResponse>;

export function json(value: unknown, status = 200): AwsResponse {
  return { status, headers: { "content-type": "application/json" }, body: JSON.stringify(value) };
}

export function jsonError(status: number, type: string, message: string): AwsResponse {
  const response = json({ __type: type, message }, status);
  return { ...response, headers: { ...response.headers, "x-amzn-errortype": type } };
}

export function parseJson<T>({ body }: AwsRequest | AwsResponse): T {
  return JSON.parse(body.toString() || "{}") as T;
}

/** The same request of a Query API, with other parameters. */
export function withParams(request: AwsRequest, entries: Iterable<[string, string]>): AwsRequest {
  const params = new URLSearchParams([...entries]);
  return { ...request, params, body: Buffer.from(params.toString()) };
}

export function replaceInBody(
  response: AwsResponse,
  pattern: RegExp,
  replacer: (found: string, ...groups: string[]) => string,
): AwsResponse {
  return { ...response, body: response.body.toString().replace(pattern, replacer) };
}
