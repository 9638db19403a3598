// oxlint-disable jest/no-export -- these checks share the servers of the test file that calls them
import { generateKeyPairSync, randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { restore } from "../../../programs/keeper/backup/restore";
import type { ClusterFacts } from "../../../programs/keeper/backup/save";
import { requestSnapshot } from "../../../programs/keeper/backup/vcluster-snapshots";
import { freePort } from "../../../programs/sandbox/processes";
import { KubeApi, secretData, secretValue } from "../../../programs/shared/kube-api";
import { writeFiles } from "../../support/folders";
import { toolPath, until } from "../../support/sandbox";
import { backUp, facts, from, newFolder, processes, startEtcd } from "./etcd";

/** Tests of what an API server makes of restored data, and of the requests for vCluster's snapshots. */
export function describeWithApiServer() {
  describe("with an API server", () => {
    async function startApi(etcdUrl: string, { encryptionKeys }: ClusterFacts) {
      const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
      const providers = [{ secretbox: { keys: [{ name: "first", secret: encryptionKeys.first }] } }];
      const token = randomBytes(16).toString("hex");
      const folder = writeFiles(newFolder(), {
        key: privateKey.export({ type: "sec1", format: "pem" }),
        tokens: `${token},test,test,system:masters\n`,
        encryption: {
          apiVersion: "apiserver.config.k8s.io/v1",
          kind: "EncryptionConfiguration",
          resources: [{ resources: ["secrets"], providers }],
        },
      });
      const port = await freePort();
      const ca = () => readFileSync(join(folder, "apiserver.crt"), "utf8");
      const api = new KubeApi(() => ({ server: `https://127.0.0.1:${port}`, ca: ca(), token }));
      const server = processes.start("api", [
        await toolPath("kubernetes", "kube-apiserver"),
        `--etcd-servers=${etcdUrl}`,
        `--secure-port=${port}`,
        `--cert-dir=${folder}`,
        `--token-auth-file=${folder}/tokens`,
        `--encryption-provider-config=${folder}/encryption`,
        `--service-account-key-file=${folder}/key`,
        `--service-account-signing-key-file=${folder}/key`,
        "--service-account-issuer=https://kubernetes.default.svc",
        "--service-cluster-ip-range=10.96.0.0/12",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
      ]);
      await server.ready(() => api.get("/api/v1/namespaces/default"));
      return { api, stop: server.stop };
    }

    const SECRETS = "/api/v1/namespaces/default/secrets";
    let api: KubeApi;
    let before: any[];

    beforeAll(async () => {
      const [source, target] = [facts(), facts()];
      const [old, fresh] = await Promise.all([startEtcd(), startEtcd()]);
      const first = await startApi(old.members[0].plainUrl, source);
      before = [
        await first.api.create(SECRETS, { metadata: { name: "plain" }, data: secretData({ token: "hunter2" }) }),
        await first.api.create(SECRETS, {
          metadata: { name: "signed", annotations: { "kubernetes.io/service-account.name": "robot" } },
          type: "kubernetes.io/service-account-token",
          immutable: false,
          data: secretData({ "ca.crt": "c".repeat(20_000), token: "of the old cluster", zone: "after" }),
        }),
      ];
      const file = await backUp(old.etcd, source);
      await first.stop();
      await restore(fresh.etcd, target, from(file));
      ({ api } = await startApi(fresh.members[0].plainUrl, target));
    });

    const apartFromRevision = (secret) => ({ ...secret, metadata: { ...secret.metadata, resourceVersion: undefined } });

    test("a cluster that has only its own key reads the restored Secrets", async () => {
      expect(apartFromRevision(await api.get(`${SECRETS}/plain`))).toEqual(apartFromRevision(before[0]));
    });

    test("a token that the old cluster signed is taken out, to be signed anew", async () => {
      const expected = { ...before[1], data: { ...before[1].data, token: undefined } };
      expect(apartFromRevision(await api.get(`${SECRETS}/signed`))).toEqual(apartFromRevision(expected));
    });

    describe("as the host of a vCluster, whose controller the test plays", () => {
      const CONFIG_MAPS = "/api/v1/namespaces/default/configmaps";
      const store = { bucketName: "store", region: "eu-west-1" };

      async function answer(status: object) {
        const settings = {
          version: 1,
          cluster: "default",
          store,
          extension: ".tar.gz",
          engine: { release: "r" },
        } as const;
        const outcome = requestSnapshot(api, settings, {
          accessKeyId: "id",
          secretAccessKey: "key",
          sessionToken: "t",
        });
        const { metadata, data } = await until("a request", async () => {
          const requests = await api.list<any>(CONFIG_MAPS, { labelSelector: "vcluster.loft.sh/snapshot-request" });
          return requests.find((it) => !JSON.parse(it.data.snapshotRequest).status);
        });
        const request = JSON.parse(data.snapshotRequest);
        const options = JSON.parse(secretValue(await api.get(`${SECRETS}/${metadata.name}`), "snapshotOptions")!);
        const snapshotRequest = JSON.stringify({ ...request, status });
        await api.merge(`${CONFIG_MAPS}/${metadata.name}`, { data: { snapshotRequest } });
        return { key: await outcome, request, options };
      }

      test("a snapshot is requested into the cluster's own prefix", async () => {
        const { key, request, options } = await answer({ phase: "Completed" });
        expect(key).toMatch(/^default\/\d{8}T\d{6}Z\.tar\.gz$/);
        expect(request.spec.url).toBe(`s3://store/${key}`);
        const credentials = { "access-key-id": "id", "secret-access-key": "key", "session-token": "t" };
        expect(options).toEqual({ type: "s3", s3: { bucket: "store", key, region: "eu-west-1", ...credentials } });
      });

      test("its failure is the backup's", async () => {
        await expect(answer({ phase: "Failed", error: { message: "no space" } })).rejects.toThrow("Failed. no space");
      });
    });
  });
}
