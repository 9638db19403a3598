/** How the sandbox's Auto Scaling cancels a refresh where instances boot. */
import { autoScaling } from "../../programs/sandbox/aws/auto-scaling/service";
import { DEFAULT_CALLER, element, query } from "../../programs/sandbox/aws/calls";
import type { Next } from "../../programs/sandbox/aws/handler";
import { until } from "../../programs/sandbox/processes";

const HOOK = `<member><LifecycleHookName>join</LifecycleHookName><HeartbeatTimeout>1800</HeartbeatTimeout>
  <LifecycleTransition>autoscaling:EC2_INSTANCE_LAUNCHING</LifecycleTransition></member>`;

/** A group whose refresh waits for the instance `new`, and has been told to cancel. */
async function cancelling() {
  const ids = new Set(["old"]);
  const moto: Next = async ({ action, params }) => {
    if (action === "SetDesiredCapacity") ids.add("new");
    if (action.startsWith("Terminate")) ids.delete(params.get("InstanceId") ?? params.get("InstanceId.1")!);
    const members = [...ids].map(
      (id) => `<member><InstanceId>${id}</InstanceId><LifecycleState></LifecycleState></member>`,
    );
    return { status: 200, headers: {}, body: action === "DescribeLifecycleHooks" ? HOOK : members.join("") };
  };
  const handler = autoScaling({ instancesBoot: true });
  const call = (action: string, values = {}, service: "autoscaling" | "ec2" = "autoscaling") =>
    query((request) => handler(request, moto), DEFAULT_CALLER, service, action, {
      AutoScalingGroupName: "group",
      ...values,
    });
  await call("StartInstanceRefresh");
  await until("the hook", async () => (await call("DescribeAutoScalingGroups")).includes("Pending:Wait"));
  await call("CancelInstanceRefresh");
  const status = async () => element(await call("DescribeInstanceRefreshes"), "Status");
  return { ids, call, status, cancelled: () => until("the cancel", async () => (await status()) === "Cancelled", 4) };
}

test("a cancel waits for the launch hook, even of an instance that has powered off", async () => {
  const { ids, call, status, cancelled } = await cancelling();
  await call("TerminateInstances", { "InstanceId.1": "new" }, "ec2");
  expect(await status()).toBe("Cancelling");
  await expect(call("StartInstanceRefresh")).rejects.toThrow("is in progress");

  await call("CompleteLifecycleAction", {
    InstanceId: "new",
    LifecycleHookName: "join",
    LifecycleActionResult: "ABANDON",
  });
  await cancelled();
  expect([...ids]).toEqual(["old"]);
});

test("it does not wait for an instance that has left the group", async () => {
  const { ids, cancelled } = await cancelling();
  ids.delete("new");
  expect(await cancelled()).toBe(true);
});
