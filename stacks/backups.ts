import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { TerraformOutput, TerraformStack } from "cdktf";
import { BackupStore } from "cdktf-virtual-clusters";
import type { Construct } from "constructs";

/** The store of every cluster's backups, apart from them so that it outlives them. */
export class BackupsStack extends TerraformStack {
  public readonly store: BackupStore;

  constructor(scope: Construct, id: string) {
    super(scope, id);
    new AwsProvider(this, "aws");
    this.store = new BackupStore(this, "backups");
    new TerraformOutput(this, "bucket", { value: this.store.bucketName });
  }
}
