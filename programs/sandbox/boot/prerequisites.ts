import { run } from "../processes";

/** The Debian package of each thing that booting needs from this machine, by a command that finds it. */
const TO_BOOT = {
  "command -v mmdebstrap": "mmdebstrap",
  "command -v ip": "iproute2",
  "command -v nft": "nftables",
  "command -v setcap": "libcap2-bin",
};
const TO_BUILD = {
  "command -v gcc": "gcc",
  "command -v pkg-config": "pkg-config",
  "pkg-config libseccomp": "libseccomp-dev",
};

export async function checkPrerequisites(fromSource: boolean): Promise<void> {
  if (process.platform !== "linux" || process.getuid?.() !== 0)
    throw new Error("--boot needs Linux, and root. Without it, the sandbox needs neither.");
  const missing = [];
  for (const [command, debianPackage] of Object.entries({ ...TO_BOOT, ...(fromSource && TO_BUILD) }))
    if (await fails(command)) missing.push(debianPackage);
  if (missing.length > 0) throw new Error(`--boot needs more programs. Run: apt-get install ${missing.join(" ")}`);
  if (fromSource && (await fails("command -v go")))
    throw new Error("--from-source needs Go 1.27 on the PATH. Without it, --boot runs prebuilt programs.");
}

function fails(command: string): Promise<boolean> {
  return run(["sh", "-c", command]).then(
    () => false,
    () => true,
  );
}
