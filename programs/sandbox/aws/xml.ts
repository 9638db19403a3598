/** The answers of Query APIs. */
import type { AwsRequest, AwsResponse } from "./handler";

export function tags(values: Record<string, string>): string {
  return Object.entries(values)
    .map(([name, value]) => `<${name}>${value}</${name}>`)
    .join("");
}

export function result({ action }: AwsRequest, content: string): AwsResponse {
  return xml(200, tags({ [`${action}Response`]: tags({ [`${action}Result`]: content }) }));
}

export function failure(Code: string, Message: string): AwsResponse {
  return xml(400, tags({ ErrorResponse: tags({ Error: tags({ Type: "Sender", Code, Message }) }) }));
}

function xml(status: number, body: string): AwsResponse {
  return { status, headers: { "content-type": "text/xml" }, body };
}
