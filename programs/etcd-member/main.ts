/** The first container of each etcd pod. Its arguments are the pod's name, and `MemberSettings` as JSON. */
import type { MemberSettings } from "../../lib/contracts/etcd";
import { messageOf } from "../shared/failures";
import { prepare } from "./prepare";

const [name = "", settings = ""] = process.argv.slice(2);
prepare(name, JSON.parse(settings) as MemberSettings).then(
  // Calls to members that do not answer are still open.
  (outcome) => process.stdout.write(`${outcome}\n`, () => process.exit(0)),
  (error: unknown) => process.stderr.write(`${messageOf(error)}\n`, () => process.exit(1)),
);
