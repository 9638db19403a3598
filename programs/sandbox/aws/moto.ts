import { type IncomingMessage, request } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { freePort, type Processes } from "../processes";
import { accountInKey } from "./accounts";
import { DEFAULT_CALLER, query } from "./calls";
import type { Next } from "./handler";

/**
 * `moto_server`, with the one mend that no handler can make: moto stores the user data of a launch template's later
 * versions in a form that it then refuses to launch from.
 */
const SERVER = `
from moto.ec2.models.launch_templates import LaunchTemplate
from moto.ec2.utils import parse_user_data
from moto.server import main

create_version = LaunchTemplate.create_version

def mended(template, data, description):
    if isinstance(data.get("UserData"), (str, bytes)):
        data["UserData"] = parse_user_data(data["UserData"])
    return create_version(template, data, description)

LaunchTemplate.create_version = mended
main()
`;

/** Starts moto on loopback, and gives the end of the handler chain. */
export async function startMoto(processes: Processes, tool: string): Promise<Next> {
  const port = await freePort();
  const command = [join(tool, "bin", "python"), "-P", "-c", SERVER, "--host", "127.0.0.1", "--port", String(port)];
  const server = processes.start("moto", command, {
    // Loading some thousand images would cost seconds in each account and region.
    MOTO_EC2_LOAD_DEFAULT_AMIS: "false",
    MOTO_IAM_LOAD_MANAGED_POLICIES: "true",
    PYTHONNOUSERSITE: "1",
  });

  const send: Next = async ({ method, path, headers, body, accessKeyId }) => {
    const { "transfer-encoding": _chunked, expect: _expect, ...kept } = headers;
    const account = accountInKey(accessKeyId);
    const sent = { ...kept, "content-length": body.length, ...(account && { "x-moto-account-id": account }) };
    const response = await new Promise<IncomingMessage>((resolve, reject) =>
      request({ host: "127.0.0.1", port, method, path, headers: sent, agent: false }, resolve)
        .on("error", reject)
        .end(body),
    );
    return { status: response.statusCode ?? 500, headers: response.headers, body: await buffer(response) };
  };

  await server.ready(() => query(send, DEFAULT_CALLER, "sts", "GetCallerIdentity"));
  return send;
}
