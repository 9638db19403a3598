import { readdirSync } from "node:fs";

/** Enough to run systemd and containers. Nothing that loads modules, sets the clock or lifts resource limits. */
const CAPABILITIES = [
  ["AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "DAC_READ_SEARCH", "FOWNER", "FSETID", "IPC_LOCK", "IPC_OWNER", "KILL"],
  ["MKNOD", "NET_ADMIN", "NET_BIND_SERVICE", "NET_BROADCAST", "NET_RAW", "SETFCAP", "SETGID", "SETPCAP", "SETUID"],
  ["SYS_ADMIN", "SYS_CHROOT", "SYS_NICE", "SYS_PTRACE", "SYS_TTY_CONFIG"],
  // In a process namespace, a reboot only ends that namespace, with a status that tells it from a power-off.
  ["SYS_BOOT"],
]
  .flat()
  .map((name) => `CAP_${name}`);

export interface RuncSettings {
  readonly cgroup: string;
  readonly networkNamespace: string;
  /** Folders of the enclosure's, by their place in the machine. */
  readonly writable: Readonly<Record<string, string>>;
  readonly readOnly: Readonly<Record<string, string>>;
}

/** The OCI runtime configuration of a machine whose root file system is the folder `root` beside it. */
export function runcConfig({ cgroup, networkNamespace, writable, readOnly }: RuncSettings): object {
  const special = (type: string, destination: string, ...options: string[]): object => ({
    type,
    source: type,
    destination,
    options,
  });
  const binds = (folders: Readonly<Record<string, string>>, access: string): object[] =>
    Object.entries(folders).map(([destination, source]) => ({ destination, source, options: ["bind", access] }));
  const kernelSettings = readdirSync("/proc/sys").filter((name) => name !== "net");
  return {
    ociVersion: "1.0.2",
    hostname: "localhost",
    root: { path: "root" },
    process: {
      terminal: true,
      consoleSize: { width: 200, height: 50 },
      user: { uid: 0, gid: 0 },
      cwd: "/",
      args: ["/bin/sh", "/usr/lib/sandbox/init.sh"],
      env: ["PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin", "container=runc", "TERM=dumb"],
      capabilities: { bounding: CAPABILITIES, effective: CAPABILITIES, permitted: CAPABILITIES },
    },
    mounts: [
      special("proc", "/proc"),
      special("tmpfs", "/dev", "mode=755"),
      special("devpts", "/dev/pts", "newinstance", "ptmxmode=0666", "mode=0620", "gid=5"),
      special("tmpfs", "/dev/shm", "mode=1777"),
      special("tmpfs", "/run", "mode=755"),
      special("sysfs", "/sys", "ro"),
      special("cgroup", "/sys/fs/cgroup", "rw"),
      ...binds(writable, "rw"),
      ...binds(readOnly, "ro"),
    ],
    linux: {
      cgroupsPath: cgroup,
      namespaces: [
        ...["pid", "mount", "uts", "ipc", "cgroup"].map((type) => ({ type })),
        { type: "network", path: networkNamespace },
      ],
      resources: {
        // A privileged pod asks for every device, and a control group cannot allow more than its parent does.
        devices: [{ allow: true, access: "rwm" }],
        // By default all of a machine would weigh as much as one thread of Terraform's, and its probes would time out.
        cpu: { shares: 4096 },
      },
      readonlyPaths: [...kernelSettings.map((name) => `/proc/sys/${name}`), "/proc/irq", "/proc/sysrq-trigger"],
    },
  };
}
