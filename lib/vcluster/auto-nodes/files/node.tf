# One node. The vCluster Platform runs this with OpenTofu, and declares var.vcluster itself.
# The properties come from the cluster's entry in privateNodes.autoNodes: see ../launcher.ts.

terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "~> 6.25.0"
    }
  }
}

locals {
  cluster   = var.vcluster.properties
  node_type = var.vcluster.nodeType.spec.properties
  subnets   = split(" ", local.cluster["virtual-clusters/subnets"])
}

provider "aws" {
  region = local.cluster["region"]

  assume_role {
    role_arn = local.cluster["virtual-clusters/role"]
  }
}

resource "aws_instance" "node" {
  instance_type = local.node_type["instance-type"]
  # By the claim's name, which is random, so that nodes spread over the zones and each keeps its own.
  subnet_id = element(local.subnets, parseint(substr(sha1(var.vcluster.nodeClaim.metadata.name), 0, 6), 16))

  launch_template {
    id = local.cluster["virtual-clusters/launch-template-${local.node_type["kubernetes.io/arch"]}"]
  }

  # The Platform's part joins the node. Ours gives it the way to the API, and cloud-init runs scripts by name.
  user_data_base64 = base64gzip("#cloud-config-archive\n${jsonencode([
    { content = local.cluster["virtual-clusters/forwarder"], filename = "00-forwarder" },
    { content = var.vcluster.userData },
  ])}")

  # Karpenter replaces a node after draining it. Terraform would not drain it.
  lifecycle {
    ignore_changes = all
  }
}
