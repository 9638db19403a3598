import { TerraformVariable } from "cdktf";
import { BackupStore, ControlPlane, HostCluster, VirtualCluster } from "cdktf-virtual-clusters";
import { resource, resources, synth, testStack } from "../support/synth";

const BACKUP = "old-1a2b3c4d/20270102T093000Z.jsonl.gz";

function cluster(props = {}, backupStore: any = { bucketName: "store" }) {
  const { stack } = testStack();
  const resolve = (it) => (typeof it === "function" ? it(stack) : it);
  const host = HostCluster.fromEks(stack, "backed-up", {
    clusterName: "platform",
    backupStore: resolve(backupStore) ?? undefined,
  });
  new VirtualCluster(stack, "payments", { host, ...resolve(props) });
  return synth(stack);
}

describe("what is refused", () => {
  test.each<[object, any, string]>([
    [
      { restoreFrom: BACKUP },
      null,
      "test/payments: restoreFrom is a backup of old-1a2b3c4d, and the host has no backupStore",
    ],
    [{ backupIntervalMinutes: 90 }, undefined, "backupIntervalMinutes is 90."],
    [{ backupIntervalMinutes: 0 }, undefined, "backupIntervalMinutes is 0."],
    [{ restoreFrom: "latest" }, undefined, 'restoreFrom is "latest".'],
    [{ restoreFrom: "old/*" }, undefined, 'restoreFrom is "old/*".'],
    [{ restoreFrom: BACKUP.replace("0102", "1302") }, undefined, "restoreFrom is"],
    [{ restoreFrom: BACKUP.replace("jsonl", "tar") }, undefined, "ends in .jsonl.gz"],
    [(stack) => ({ restoreFrom: new TerraformVariable(stack, "v", {}).stringValue }), undefined, "needed at synth"],
    [{ controlPlane: ControlPlane.vcluster(), restoreFrom: BACKUP }, undefined, "only into a running cluster"],
    [{}, (stack) => new BackupStore(stack, "store"), "Move it to a stack of its own."],
    [{}, { bucketName: "s3://store" }, 'bucketName is "s3://store".'],
    [{}, { bucketName: "store", kmsKeyArn: "alias/backups" }, "Give the key's ARN"],
    [{}, { bucketName: "" }, "backupStore has no bucketName"],
  ])("%j with %j", (props, store, message) => {
    expect(() => cluster(props, store)).toThrow(message);
  });

  test("a retention of no days", () => {
    expect(() => new BackupStore(testStack().stack, "store", { retentionDays: 0 })).toThrow("retentionDays is 0.");
  });
});

test("only without a store has a cluster a bucket of its own, and only with restoreFrom a restore", () => {
  expect(resource(cluster({}, null), "aws_s3_bucket").force_destroy).toBe(true);
  expect(resources(cluster(), "aws_s3_bucket")).toEqual([]);
  expect(resources(cluster(), "kubernetes_job_v1", "backups")).toEqual([]);
});

test.each([
  [undefined, /^[1-5]?\d 0-23\/1 \* \* \*$/],
  [10, /^\d-59\/10 \* \* \* \*$/],
  [360, /^[1-5]?\d [0-5]-23\/6 \* \* \*$/],
])("an interval of %s minutes has its schedule", (backupIntervalMinutes, schedule) => {
  expect(resource(cluster({ backupIntervalMinutes }), "kubernetes_cron_job_v1").spec.schedule).toMatch(schedule);
});

test("backup pods get no signing key, no CA key and no administrator's certificate", () => {
  const { volume } = resource(cluster(), "kubernetes_cron_job_v1").spec.job_template.spec.template.spec;
  const secrets = volume.flatMap(({ secret }) =>
    secret ? [[secret.secret_name, secret.items?.map(({ key }) => key)]] : [],
  );
  expect(Object.fromEntries(secrets)).toStrictEqual({
    "etcd-client": undefined,
    encryption: undefined,
    "service-account": ["tls.crt"],
  });
});

test("on vCluster the pod may file requests on the host", () => {
  const config = cluster({ controlPlane: ControlPlane.vcluster() });
  const { spec } = resource(config, "kubernetes_cron_job_v1").spec.job_template.spec.template;
  expect(spec.container[0].command).toContain("vcluster-snapshots");
  expect(spec.automount_service_account_token).toBe(true);
  expect(resource(config, "kubernetes_role_v1", "/backups/").rule).toMatchObject([
    { resources: ["secrets"], verbs: ["create"] },
    { resources: ["configmaps"], verbs: ["create", "get"] },
  ]);
});

test("a customer key is granted, for use through S3 in the store's region", () => {
  const kmsKeyArn = "arn:aws:kms:eu-west-1:123456789012:key/1234";
  const config = cluster({ restoreFrom: BACKUP }, { bucketName: "store", region: "eu-west-1", kmsKeyArn });
  const policyOf = (pod: string) => resource(config, "aws_iam_role_policy", `/backups/${pod}/`).policy;
  const scope = `"Resource":["${kmsKeyArn}"],"Condition":{"StringLike":{"kms:ViaService":"s3.eu-west-1.*"}}`;
  expect(policyOf("schedule")).toContain(`["kms:Decrypt","kms:GenerateDataKey"],${scope}`);
  expect(policyOf("restore")).toContain(`["kms:Decrypt"],${scope}`);
});

test("a store's options reach its bucket", () => {
  const { stack } = testStack();
  const kmsKeyArn = "arn:aws:kms:eu-west-1:123456789012:key/1234";
  new BackupStore(stack, "store", { bucketName: "ours", region: "eu-west-1", retentionDays: 9, kmsKeyArn });
  const config = synth(stack);
  expect(resource(config, "aws_s3_bucket")).toMatchObject({ bucket: "ours", region: "eu-west-1" });
  expect(resource(config, "aws_s3_bucket_lifecycle_configuration").rule[1].expiration).toEqual([{ days: 9 }]);
  expect(resource(config, "aws_s3_bucket_server_side_encryption_configuration").rule).toEqual([
    {
      apply_server_side_encryption_by_default: { sse_algorithm: "aws:kms", kms_master_key_id: kmsKeyArn },
      blocked_encryption_types: ["SSE-C"],
    },
  ]);
});
