import assert from "node:assert";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { createServer, request } from "node:http";
import { connect, createServer as createTcpServer, type Socket } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { DescribeVpcsCommand, EC2Client } from "@aws-sdk/client-ec2";
import { connectToApi } from "../../programs/sandbox/boot/stand-ins/connection";
import { KubeClient } from "../../programs/sandbox/host/client";
import { run } from "../../programs/sandbox/processes";
import { readRecord } from "../../programs/sandbox/record";
import { contents, writeFiles } from "../support/folders";
import { CLI, TEAM_ACCOUNT, until, useSandbox } from "../support/sandbox";

const sandbox = useSandbox("--account", "audit=111122223333");

/** Plays everything real that the user has: account, cluster and state backend. It must never be called. */
const calls: string[] = [];
const real = createServer((incoming, outgoing) => {
  calls.push(`${incoming.method} ${incoming.url}`);
  outgoing.writeHead(400).end();
});
let realUrl: string;
beforeAll(async () => {
  await once(real.listen(0, "127.0.0.1"), "listening");
  realUrl = `http://127.0.0.1:${real.address().port}`;
});
afterEach(() => assert.deepEqual(calls, []));
afterAll(() => real.close());

function realHome() {
  const profile = `aws_access_key_id = REAL\naws_secret_access_key = REAL\nendpoint_url = ${realUrl}\n`;
  return writeFiles(sandbox.folder(), {
    ".aws/config": `[default]\n${profile}[profile prod]\n${profile}`,
    ".kube/config": {
      clusters: [{ name: "prod", cluster: { server: realUrl } }],
      contexts: [{ name: "prod", context: { cluster: "prod" } }],
      "current-context": "prod",
    },
  });
}

/** Runs a script in the sandbox from a shell that is set up for real work. */
function fromRealShell(script, cwd = sandbox.folder()) {
  const home = realHome();
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    AWS_PROFILE: "prod",
    AWS_CONFIG_FILE: join(home, ".aws/config"),
    AWS_ACCESS_KEY_ID: "REAL",
    AWS_SECRET_ACCESS_KEY: "REAL",
    AWS_ENDPOINT_URL_STS: realUrl,
    KUBECONFIG: join(home, ".kube/config"),
    KUBE_HOST: realUrl,
    TF_CLI_ARGS_apply: `-state-out=${join(cwd, "real.tfstate")}`,
    TF_TOKEN_app_terraform_io: "REAL",
    TF_VAR_kept: "yes",
  };
  return run([process.execPath, CLI, "sandbox", "--in", sandbox.record.folder, "--", "sh", "-ec", script], {
    env,
    cwd,
  });
}

const APPLY = "terraform init >&2; terraform apply -auto-approve >&2; terraform output -json";

describe("isolation", () => {
  test("commands see none of the user's credentials, profiles or clusters", async () => {
    const output = await fromRealShell(
      "env; cat ~/.aws/*; aws sts get-caller-identity; kubectl config current-context",
    );
    expect(output).not.toMatch(/REAL|prod\b/);
    expect(output).toContain('"Account": "123456789012"');
    expect(output).toContain("TF_VAR_kept=yes");
    expect(output).toMatch(/platform\n$/);
  });

  test("providers that name a real account or cluster end up in the sandbox, and real state is left alone", async () => {
    const home = realHome();
    const project = sandbox.folder();
    const stack = {
      terraform: { backend: { local: { path: join(project, "terraform.app.tfstate") } } },
      provider: {
        aws: [
          { alias: "keys", access_key: "REAL", secret_key: "REAL", endpoints: [{ sts: realUrl }] },
          { alias: "profile", profile: "prod", shared_config_files: [join(home, ".aws/config")] },
        ],
        kubernetes: [
          { alias: "file", config_path: join(home, ".kube/config"), config_context: "prod" },
          { alias: "address", host: realUrl, token: "REAL" },
        ],
        helm: [{ kubernetes: { config_path: join(home, ".kube/config") } }],
      },
      data: { aws_caller_identity: { keys: { provider: "aws.keys" }, profile: { provider: "aws.profile" } } },
      resource: {
        kubernetes_config_map_v1: {
          file: { provider: "kubernetes.file", metadata: { name: "from-file" } },
          address: { provider: "kubernetes.address", metadata: { name: "from-address" } },
        },
        helm_release: { chart: { name: "from-helm", chart: "./chart" } },
      },
      output: { accounts: { value: ["keys", "profile"].map((id) => `\${data.aws_caller_identity.${id}.account_id}`) } },
    };
    writeFiles(project, {
      "terraform.app.tfstate": "real state",
      "app/cdk.tf.json": stack,
      "app/chart/Chart.yaml": { apiVersion: "v2", name: "chart", version: "1.0.0" },
      "app/chart/templates/map.yaml": { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "from-helm" } },
      "app/.terraform.lock.hcl": "real lock file",
      "app/.terraform/terraform.tfstate": { version: 3, backend: { type: "http", config: { address: realUrl } } },
    });
    const before = contents(project);

    const outputs = JSON.parse(await fromRealShell(APPLY, join(project, "app")));
    expect(outputs.accounts.value).toEqual(["123456789012", "123456789012"]);
    expect(await sandbox.kubectl("get", "configmaps", "--output=name")).toMatch(/from-address.*from-file.*from-helm/s);
    expect(contents(project)).toEqual(before);
  });

  test.each([
    ["http", () => ({ address: realUrl })],
    [
      "s3",
      () => ({
        bucket: "real",
        key: "k",
        region: "us-east-1",
        profile: "prod",
        endpoints: { s3: realUrl },
        dynamodb_table: "locks",
      }),
    ],
    ["cloud", () => ({ hostname: new URL(realUrl).host, organization: "real", workspaces: { name: "app" } })],
  ])("state for the %s backend stays in the sandbox, where another stack can read it", async (type, settings) => {
    const writer = {
      terraform: type === "cloud" ? { cloud: settings() } : { backend: { [type]: settings() } },
      output: { written: { value: type } },
    };
    const reader = {
      data: { terraform_remote_state: { other: { backend: type.replace("cloud", "remote"), config: settings() } } },
      output: { read: { value: "${data.terraform_remote_state.other.outputs.written}" } },
    };
    await fromRealShell(APPLY, writeFiles(sandbox.folder(), { "cdk.tf.json": writer }));
    expect(
      JSON.parse(await fromRealShell(APPLY, writeFiles(sandbox.folder(), { "cdk.tf.json": reader }))).read.value,
    ).toBe(type);
  });

  test.each([
    ["terraform apply real.tfplan", { "real.tfplan": "made elsewhere" }, "was not planned in this sandbox"],
    ["terraform apply -state=real.tfstate", {}, "could reach real state"],
    ["terraform init -backend-config path=real.tfstate", {}, "could reach real state"],
    ["terraform init", { "main.tf": "" }, "can only confine .tf.json"],
    ["terraform init", { "cdk.tf.json": { provider: { google: {} } } }, "hashicorp/google"],
  ])("`%s` is refused with %j", async (command, files, message) => {
    await expect(fromRealShell(command, writeFiles(sandbox.folder(), files))).rejects.toThrow(message);
  });

  test("the proxy that commands are given forwards nothing", async () => {
    const { hostname, port } = new URL(sandbox.env.HTTPS_PROXY);
    const send = (method, path) => request({ hostname, port, method, path, agent: false }).end();
    const [tunnel, socket] = await once(send("CONNECT", new URL(realUrl).host), "connect");
    socket.destroy();
    const [plain] = await once(send("GET", realUrl), "response");
    expect([tunnel.statusCode, plain.resume().statusCode]).toEqual([403, 403]);
  });
});

describe("the emulated world", () => {
  test("profiles and keys select accounts that share nothing", async () => {
    expect((await sandbox.aws("sts", "get-caller-identity", "--profile=audit")).Account).toBe("111122223333");
    const { Vpcs } = await sandbox.client(EC2Client, { account: TEAM_ACCOUNT }).send(new DescribeVpcsCommand({}));
    expect(Vpcs.map(({ VpcId }) => VpcId)).not.toContain(sandbox.host.vpcId);
  });

  test("the host takes a token of its own account only", async () => {
    const signIn = async (profile) => {
      const { status } = await sandbox.aws("eks", "get-token", "--cluster-name=platform", `--profile=${profile}`);
      return sandbox.kubectl("auth", "whoami", `--token=${status.token}`);
    };
    expect(await signIn("default")).toContain("aws:123456789012");
    await expect(signIn("team")).rejects.toThrow("Unauthorized");
  });

  test("the host enforces Pod Security, and starts no pod whose Secret is missing", async () => {
    await sandbox.kubectl("create", "namespace", "strict");
    await sandbox.kubectl("label", "namespace", "strict", "pod-security.kubernetes.io/enforce=restricted");
    await until("the service account", async () => (await sandbox.get("serviceaccounts", "-n", "strict")).items.length);
    await expect(sandbox.kubectl("run", "root", "--image=any", "-n", "strict")).rejects.toThrow("violates PodSecurity");

    const overrides = { spec: { volumes: [{ name: "late", secret: { secretName: "late" } }] } };
    await sandbox.kubectl("run", "waits", "--image=any", `--overrides=${JSON.stringify(overrides)}`);
    await sandbox.kubectl("run", "starts", "--image=any");
    await sandbox.kubectl("wait", "--for=condition=Ready", "pod/starts");
    expect((await sandbox.get("pod/waits")).status.phase).toBe("Pending");
    await sandbox.kubectl("create", "secret", "generic", "late");
    await sandbox.kubectl("wait", "--for=condition=Ready", "pod/waits");
  });

  test("a watch of the host reports what was deleted while it was cut off", async () => {
    const { url, caCertificate, token } = connectToApi(sandbox.host.kubeconfig);
    const open = new Set<Socket>();
    let isCut = false;
    const relay = createTcpServer((socket) => {
      if (isCut) return socket.destroy();
      open.add(socket);
      pipeline(socket, connect(Number(new URL(url).port), "127.0.0.1"), socket, () => {});
    });
    await once(relay.listen(0, "127.0.0.1"), "listening");
    const cut = () => {
      isCut = true;
      for (const socket of open) socket.destroy();
    };
    const watching = new AbortController();
    try {
      await sandbox.kubectl("create", "configmap", "brief");
      const deleted: string[] = [];
      const client = new KubeClient(`https://127.0.0.1:${relay.address().port}`, caCertificate, token);
      const list = client.watch("/api/v1/namespaces/default/configmaps", watching.signal, ({ metadata }, isDeleted) => {
        if (isDeleted) deleted.push(metadata.name);
      });
      const isListed = () => list().some(({ metadata }) => metadata.name === "brief");
      await until("the list", isListed);

      cut();
      await sandbox.kubectl("delete", "configmap", "brief");
      expect(deleted).toEqual([]);
      isCut = false;
      await until("the deletion", () => deleted.includes("brief"), 60);
      expect(isListed()).toBe(false);
    } finally {
      watching.abort();
      cut();
      relay.close();
    }
  });
});

describe("ending", () => {
  test("the command's exit status is the sandbox's", async () => {
    await expect(fromRealShell("exit 7")).rejects.toMatchObject({ code: 7 });
  });

  async function processTable() {
    const lines = (await run(["ps", "-A", "-o", "pid=,ppid=,stat=,comm="])).trim().split("\n");
    const rows = lines.map((line) => line.trim().split(/\s+/));
    return rows.filter(([, , state]) => !state.startsWith("Z")).map(([pid, parent, , name]) => ({ pid, parent, name }));
  }

  // This also is a second sandbox beside the file's own.
  test.each([
    ["SIGINT", "once it is up", "sleeping", true],
    ["SIGINT", "while it starts", "Starting the host cluster", false],
    ["SIGKILL", "once it is up", "sleeping", false],
  ])("%s %s leaves nothing running", async (signal, _when, cue, windsDown) => {
    const TMPDIR = sandbox.folder();
    // Like Terraform, it is slow to end, and needs the host until it has.
    const windDown = "sleep 11; kubectl run last --image=any && kubectl wait --for=condition=Ready pod/last >&2; exit";
    const command = ["sh", "-c", `trap '${windDown}' INT; sleep 1000 & echo sleeping >&2; wait`];
    const child = spawn(process.execPath, [CLI, "sandbox", "--", ...command], { env: { ...process.env, TMPDIR } });
    const ended = once(child, "exit");
    let log = "";
    child.stderr.on("data", (chunk) => (log += chunk));
    await until(cue, () => log.includes(cue));

    const table = await processTable();
    const below = (pid) => table.filter(({ parent }) => parent === pid).flatMap((row) => [row, ...below(row.pid)]);
    const started = below(String(child.pid));
    expect(started.length).toBeGreaterThan(cue === "sleeping" ? 6 : 1);
    child.kill(signal);
    expect(await ended).toEqual(signal === "SIGINT" ? [130, null] : [null, "SIGKILL"]);
    expect(log.includes("condition met")).toBe(windsDown);

    const survivors = async () => (await processTable()).filter(({ pid }) => started.some((row) => row.pid === pid));
    await until("its processes to end", async () => (await survivors()).length === 0, 30);
    // A process that is killed cannot remove its folder.
    expect(readdirSync(TMPDIR)).toHaveLength(signal === "SIGINT" ? 0 : 1);
    for (const left of readdirSync(TMPDIR)) expect(() => readRecord(join(TMPDIR, left))).toThrow("No sandbox is up");
    expect(existsSync(sandbox.record.folder)).toBe(true);
  });
});
